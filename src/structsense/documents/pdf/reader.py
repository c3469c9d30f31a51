"""A PDF's bytes to a Document."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from structsense.documents.blocks import assemble
from structsense.documents.document import Document
from structsense.documents.folding import Folded
from structsense.documents.identifiers import find_doi, own_doi
from structsense.documents.outline import is_usual_heading
from structsense.documents.pdf import ocr
from structsense.documents.pdf.columns import columns_of
from structsense.documents.pdf.flow import Item, PageTable, blocks_of, mark_headings
from structsense.documents.pdf.geometry import Box, Cells, Line, Page, commonest, usual_size
from structsense.documents.pdf.hyphens import Joiner
from structsense.documents.pdf.margins import clear_margins
from structsense.documents.pdf.pages import load
from structsense.documents.pdf.paragraphs import Body, Passage, passages_of
from structsense.documents.pdf.tables import with_tables
from structsense.errors import SourceError


def read(data: bytes) -> Document:
    pdf = load(data)
    unread = tuple(page.number for page in pdf.pages if page.is_scan)
    if not any((page.lines or page.tables) and not page.is_scan for page in pdf.pages):
        if not unread:
            raise SourceError("The PDF is empty: its pages hold no text. Check that it is the right file.")
        advice = "OCR found no words in them. Scan it again." if ocr.is_installed() else ocr.INSTALL_HINT
        raise SourceError(f"The PDF is scanned: it holds pictures of pages and no text. {advice}")
    doi = find_doi(" ".join(pdf.metadata.values())) or own_doi(line.text for line in pdf.pages[0].lines)
    body = _body(pdf.pages)
    clear_margins(pdf.pages, body.size)
    items = [item for page in pdf.pages for item in _items(page, body)]
    title = _title(items, body)
    mark_headings(items, body, pdf.bookmarks, title)
    joiner = Joiner(line.text for item in items if isinstance(item, Passage) for line in item.lines)
    document = assemble(blocks_of(items, body, joiner), doi=doi, pages=len(pdf.pages))
    printed = title and joiner.join([line.text for line in title.lines])
    return replace(document, unread_pages=unread, title=printed or _stated_title(pdf.metadata, document))


def _body(pages: list[Page]) -> Body:
    """Find the style of the running text. Only the first pages count, as the last are often references."""
    lines = [line for page in pages[: max(len(pages) // 2, 2)] for line in page.lines]
    if not (lines := lines or [line for page in pages for line in page.lines]):
        return Body(10.0, "", 1.2)
    size = usual_size(lines)
    lines = [line for line in lines if line.size == size]
    steps = [(below.bottom - above.bottom) / size for above, below in pairwise(lines)]
    leading = commonest([(1.2, 1), *((round(step, 1), 1) for step in steps if 0.9 < step < 2.7)])
    return Body(size, commonest((line.font, len(line.text)) for line in lines), leading)


def _items(page: Page, body: Body) -> Iterator[Item]:
    yield from _in_order([*page.lines, *page.tables, *page.dividers], page.number, body)
    for lines in (page.margins, *page.sideways):
        for item in _in_order(lines, page.number, body):
            if isinstance(item, Passage):
                item.is_aside = True
            yield item


def _in_order(boxes: Sequence[Box], page: int, body: Body) -> Iterator[Item]:
    for column in columns_of(boxes):
        parts = [*with_tables([box for box in column if isinstance(box, Line)])]
        parts += [box for box in column if isinstance(box, Cells)]
        parts.sort(key=lambda part: part.bottom)
        for _, run in groupby(parts, key=type):
            boxes = list(run)
            if lines := [box for box in boxes if isinstance(box, Line)]:
                yield from passages_of(lines, page, body)
            yield from (PageTable(box.rows, page) for box in boxes if isinstance(box, Cells))


def _title(items: list[Item], body: Body) -> Passage | None:
    """Return the first page's largest words, preferring a phrase to a journal's name or logo."""
    large = [
        item
        for item in items[:60]
        if isinstance(item, Passage)
        and item.page == items[0].page
        and not item.is_aside
        and item.lines[0].size > 1.15 * body.size
        and 3 < len(item.text) < 400
        and not is_usual_heading(item.text)
    ]
    if not large:
        return None
    largest = max(item.lines[0].size for item in large)
    phrases = [item for item in large if len(item.text) > 35 and item.lines[0].size > 0.8 * largest]
    return max(phrases or large, key=lambda item: item.lines[0].size)


def _stated_title(metadata: dict[str, str], document: Document) -> str | None:
    """Return the metadata's title if the first page bears it out: often it is a file name."""
    title = metadata.get("Title", "").strip()
    return title if len(title) > 10 and Folded(title).text in Folded(document.text[:3000]).text else None
