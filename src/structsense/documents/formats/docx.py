"""Word documents: headings, lists, tables, text boxes and notes, with tracked changes accepted."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from structsense.documents.blocks import Block, Heading, Paragraph, Rows, assemble, one_line, raised
from structsense.documents.document import Document
from structsense.documents.formats.packages import open_package
from structsense.documents.identifiers import own_doi
from structsense.documents.outline import is_references_heading, is_usual_heading
from structsense.documents.pdf.symbols import respell_symbol_font

_VALUE, _ID = qn("w:val"), qn("w:id")
_HEADING_STYLE = re.compile(r"heading \d")
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_LEFT_OUT = frozenset({"del", "moveFrom", "Fallback", "txbxContent", "pPr", "rPr"})
_NOTE_MARKS = {"footnoteReference": "", "endnoteReference": "e"}
_FIRST_BLOCKS = 12


def read(data: bytes) -> Document:
    with open_package(data, "DOCX") as package:
        try:
            word = docx.Document(package)
        except OpcError as error:
            raise ValueError("not a Word package") from error
        reader = _Reader(word)
        blocks = list(reader.blocks(word.element.body))
        notes = list(reader.notes())
        stated = word.core_properties.title
    doi = own_doi(block.text for block in blocks[:_FIRST_BLOCKS])
    is_printed = any(block.text == stated for block in blocks[:_FIRST_BLOCKS])
    title = reader.title or (stated if is_printed else None)
    return assemble([*blocks, Heading("Notes"), *notes] if notes else blocks, title=title, doi=doi)


class _Reader:
    def __init__(self, word: Any) -> None:
        self.title: str | None = None
        self._styles = {
            style.get(qn("w:styleId")): style for style in word.styles.element.iter(qn("w:style"))
        }
        self._parts = {
            relation.reltype.rpartition("/")[2]: relation.target_part
            for relation in word.part.rels.values()
            if not relation.is_external
        }
        self._first_numbers = (
            _first_numbers(self._parts["numbering"].element) if "numbering" in self._parts else {}
        )
        self._counts: Counter[tuple[str, int]] = Counter()

    def blocks(self, container: Any) -> Iterator[Block]:
        for element in container:
            if _name(element) == "p":
                yield self._paragraph(element)
                for box in _descendants(element, "txbxContent"):
                    yield from self.blocks(box)
            elif _name(element) == "tbl":
                yield self._table(element)
            elif _name(element) not in _LEFT_OUT:
                yield from self.blocks(element)

    def notes(self) -> Iterator[Paragraph]:
        for kind, prefix in (("footnotes", ""), ("endnotes", "e")):
            for note in parse_xml(self._parts[kind].blob) if kind in self._parts else ():
                if text := self._all_text(note):
                    yield Paragraph(f"[^{prefix}{note.get(_ID)}] {text}")

    def _paragraph(self, element: Any) -> Block:
        text = "\n".join(filter(None, map(one_line, "".join(_characters(element)).split("\n"))))
        style = self._styles.get(_setting(element, "pPr/pStyle"))
        name = (_setting(style, "name") or "").lower()
        if not text:
            return Paragraph("")
        if name == "title":
            self.title = self.title or one_line(text)
            return Paragraph(one_line(text))
        level = _setting(element, "pPr/outlineLvl") or _setting(style, "pPr/outlineLvl") or "9"
        if _HEADING_STYLE.fullmatch(name) or level != "9" or is_usual_heading(text):
            return Heading(one_line(text).rstrip(":") if is_references_heading(text) else one_line(text))
        return Paragraph(self._marker(element, style) + text)

    def _marker(self, element: Any, style: Any) -> str:
        """Return the number or bullet that Word puts before a list's item."""
        listing = _setting(element, "pPr/numPr/numId") or _setting(style, "pPr/numPr/numId") or "0"
        if listing == "0":
            return ""
        level = int(_setting(element, "pPr/numPr/ilvl") or 0)
        self._counts[listing, level] += 1
        self._counts[listing, level + 1] = 0
        first = self._first_numbers.get((listing, level))
        return "- " if first is None else f"{first + self._counts[listing, level] - 1}. "

    def _table(self, table: Any) -> Rows:
        rows: list[list[str]] = []
        for element in _descendants(table, "tr"):
            row: list[str] = []
            for cell in _descendants(element, "tc"):
                merge = cell.find(f"{qn('w:tcPr')}/{qn('w:vMerge')}")
                is_continued = (
                    merge is not None and merge.get(_VALUE) != "restart" and rows and len(row) < len(rows[-1])
                )
                row.append(rows[-1][len(row)] if is_continued else self._all_text(cell))
                row += [""] * (min(int(_setting(cell, "tcPr/gridSpan") or 1), 63) - 1)
            rows.append(row)
        return Rows(rows)

    def _all_text(self, container: Any) -> str:
        return one_line(" ".join(block.text for block in self.blocks(container)))


def _first_numbers(numbering: Any) -> dict[tuple[str, int], int]:
    """Return the number that each level of each list starts at, leaving out those with bullets."""
    patterns = {
        pattern.get(qn("w:abstractNumId")): pattern for pattern in numbering.iter(qn("w:abstractNum"))
    }
    return {
        (listing.get(qn("w:numId")), int(level.get(qn("w:ilvl"), 0))): int(_setting(level, "start") or 1)
        for listing in numbering.iter(qn("w:num"))
        for level in patterns.get(_setting(listing, "abstractNumId"), ())
        if _setting(level, "numFmt") not in (None, "bullet", "none")
    }


def _characters(element: Any) -> Iterator[str]:
    for child in element:
        name = _name(child)
        if name == "t":
            yield child.text or ""
        elif name == "sym":
            yield respell_symbol_font(chr(int(child.get(qn("w:char"), "fffd"), 16)))
        elif name in _NOTE_MARKS:
            yield f"[^{_NOTE_MARKS[name]}{child.get(_ID)}]"
        elif name == "r":
            yield _run(child)
        elif name in _CHARACTERS:
            yield _CHARACTERS[name]
        elif name not in _LEFT_OUT:
            yield from _characters(child)


def _run(run: Any) -> str:
    text = "".join(_characters(run))
    font = run.find(f"{qn('w:rPr')}/{qn('w:rFonts')}")
    if font is not None and font.get(qn("w:ascii")) == "Symbol":
        text = respell_symbol_font(text)
    return raised(text) if _setting(run, "rPr/vertAlign") == "superscript" else text


def _descendants(element: Any, name: str) -> Iterator[Any]:
    """Yield the outermost elements of a name, looking through content controls and revisions."""
    for child in element:
        if _name(child) == name:
            yield child
        elif len(child) and _name(child) not in _LEFT_OUT:
            yield from _descendants(child, name)


def _setting(element: Any, path: str) -> str | None:
    found = None if element is None else element.find("/".join(qn(f"w:{step}") for step in path.split("/")))
    return None if found is None else str(found.get(_VALUE, ""))


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
