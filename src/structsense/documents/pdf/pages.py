"""All use of pdfium: a file's pages as lines, rules and pictures."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
import pypdfium2.raw as pdfium  # type: ignore[import-untyped]

from structsense import progress
from structsense.documents import limits
from structsense.documents.outline import is_caption
from structsense.documents.pdf import ocr
from structsense.documents.pdf.forms import field_lines
from structsense.documents.pdf.geometry import Box, Line, Page, upright
from structsense.documents.pdf.glyphs import Glyphs
from structsense.documents.pdf.grids import fill_grids, find_grids
from structsense.documents.pdf.symbols import UNKNOWN, Symbols
from structsense.errors import SourceError

_LOCK = threading.Lock()
"""pdfium may be entered by one thread at a time, even for different files."""
_MOST_SHAPES = 3000
"""A page with more is a drawing, and is not searched for tables."""
_RULE_THICKNESS = 3.5
_STAMP_LENGTH = 200
"""A scanned page may carry this many characters of real text, such as a download notice."""
_OUTLINED_LETTERS = 200


@dataclass(frozen=True)
class Pdf:
    pages: list[Page]
    metadata: dict[str, str]
    bookmarks: list[str]


def load(data: bytes) -> Pdf:
    pdf = _open(data)
    try:
        pages = _pages(pdf, Symbols(data))
        if ocr.is_installed():
            _recognise_scans(pdf, pages)
        with _LOCK:
            return _with_metadata(pdf, pages)
    finally:
        with _LOCK:
            pdf.close()


def _open(data: bytes) -> Any:
    with _LOCK:
        try:
            pdf = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
                raise SourceError("The PDF is encrypted. Save a copy without the password.") from error
            raise SourceError("The file is damaged or is not a PDF. Download or export it again.") from error
        pdf.init_forms()
        return pdf


def _pages(pdf: Any, symbols: Symbols) -> list[Page]:
    with _LOCK:
        count = len(pdf)
    if count > limits.MAX_PAGES:
        raise SourceError(f"The PDF has {count:,} pages, and the limit is {limits.MAX_PAGES:,}. Split it.")
    pages = []
    for index in range(count):
        symbols.page_index = index
        try:
            with _LOCK, closing(pdf[index]) as page:
                pages.append(_page(page, index + 1, symbols))
        except pypdfium2.PdfiumError as error:
            raise SourceError(f"Page {index + 1} is damaged. Download or export the PDF again.") from error
    return pages


def _recognise_scans(pdf: Any, pages: list[Page]) -> None:
    if not (scans := [index for index, page in enumerate(pages) if page.is_scan]):
        return
    with progress.step("Reading scanned pages", len(scans)) as advance:
        for index in scans:
            with _LOCK, closing(pdf[index]) as page:
                scale = ocr.LONGEST_SIDE / max(page.get_size())
                with closing(page.render(scale=scale)) as bitmap:
                    picture = bitmap.to_numpy().copy()
            if (recognised := ocr.recognise(picture, scale, index + 1)).lines:
                pages[index] = recognised
            advance(1)


def _with_metadata(pdf: Any, pages: list[Page]) -> Pdf:
    try:
        return Pdf(pages, pdf.get_metadata_dict(), [bookmark.get_title() for bookmark in pdf.get_toc()])
    except UnicodeError:
        return Pdf(pages, {}, [])


def _page(page: Any, number: int, symbols: Symbols) -> Page:
    text_page = page.get_textpage()  # held here, so that it is closed with its page and under the lock
    glyphs = Glyphs(text_page, symbols)
    turn, *other_turns = glyphs.turns() or [0]
    left, bottom, right, top = page.get_bbox()
    area = Box(*upright(left, bottom, right, top, turn))
    pictures, rules, drawings = _shapes(page, turn)
    grids = find_grids(rules) if len(rules) < _MOST_SHAPES else []
    walls = [wall for grid in grids for wall in grid.walls]
    lines = glyphs.lines(turn, walls) if glyphs.turns() else []
    is_scan = _is_scan(lines, area, pictures, drawings)
    if page.formenv:
        lines += list(field_lines(page.formenv.raw, page, turn, lines))
    lines, tables = fill_grids(grids, lines)
    dividers = pictures + [rule for rule in rules[:_MOST_SHAPES] if rule.width > 40]
    sideways = [glyphs.lines(other, []) for other in other_turns]
    return Page(number, area, lines, tables, dividers, sideways, is_scan=is_scan)


def _is_scan(lines: list[Line], area: Box, pictures: list[Box], drawings: int) -> bool:
    text = "".join(line.text for line in lines)
    covered = sum(picture.width * picture.height for picture in pictures) / (area.width * area.height or 1)
    if not text:
        return covered > 0.1 or drawings > _OUTLINED_LETTERS
    is_figure = any(is_caption(line.text) for line in lines[:10])
    return (len(text) < _STAMP_LENGTH and covered > 0.5 and not is_figure) or text.count(UNKNOWN) > 0.3 * len(
        text
    )


def _shapes(page: Any, turn: int) -> tuple[list[Box], list[Box], int]:
    """Return a page's pictures, its straight lines, and the number of its other paths."""
    pictures: list[Box] = []
    rules: list[Box] = []
    drawings = 0
    edges = [ctypes.c_float() for _ in range(4)]
    for index in range(pdfium.FPDFPage_CountObjects(page.raw)):
        shape = pdfium.FPDFPage_GetObject(page.raw, index)
        kind = pdfium.FPDFPageObj_GetType(shape)
        if kind == pdfium.FPDF_PAGEOBJ_TEXT or not pdfium.FPDFPageObj_GetBounds(shape, *edges):
            continue
        left, bottom, right, top = (edge.value for edge in edges)
        box = Box(*upright(left, bottom, right, top, turn))
        if kind == pdfium.FPDF_PAGEOBJ_PATH:
            drawings += 1
            rules += _rules(shape, box)
        elif _has_image(shape):
            pictures.append(box)
    return pictures, rules, drawings


def _has_image(shape: Any, depth: int = 0) -> bool:
    if pdfium.FPDFPageObj_GetType(shape) == pdfium.FPDF_PAGEOBJ_FORM and depth < 5:
        parts = (
            pdfium.FPDFFormObj_GetObject(shape, i) for i in range(pdfium.FPDFFormObj_CountObjects(shape))
        )
        return any(_has_image(part, depth + 1) for part in parts)
    return bool(pdfium.FPDFPageObj_GetType(shape) == pdfium.FPDF_PAGEOBJ_IMAGE)


def _rules(path: Any, box: Box) -> Iterator[Box]:
    if box.height <= _RULE_THICKNESS < box.width:
        y = (box.top + box.bottom) / 2
        yield Box(box.left, y, box.right, y)
    elif box.width <= _RULE_THICKNESS < box.height:
        x = (box.left + box.right) / 2
        yield Box(x, box.top, x, box.bottom)
    elif box.width > _RULE_THICKNESS and pdfium.FPDFPath_CountSegments(path) == 5:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        if pdfium.FPDFPath_GetDrawMode(path, fill, stroke) and stroke.value:
            yield from (Box(box.left, y, box.right, y) for y in (box.top, box.bottom))
            yield from (Box(x, box.top, x, box.bottom) for x in (box.left, box.right))
