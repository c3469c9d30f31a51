"""From a tree of HTML elements to blocks. Markdown and JATS are brought into this form too."""

from collections.abc import Iterator
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from structsense.documents.blocks import Block, Heading, Paragraph, Rows, one_line, raised
from structsense.documents.limits import MAX_CELLS, MAX_NESTING, too_deep
from structsense.errors import SourceError

REFERENCES = "data-references"
"""The attribute of a heading under which the format itself says a reference list stands."""

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl"),
    *("dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main"),
    *("nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_UNSEEN = ("script", "style", "template", "noscript", "svg", "iframe", "annotation", "annotation-xml")
_BREAK = "\0"

_WIDEST_SPAN = 50


def parse_html(html: str) -> Any:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(html.encode(), parser)
    if root is None:
        return etree.Element("html")
    check_depth(root)
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    return root


def check_depth(root: Any) -> None:
    if root.xpath("/".join("*" * MAX_NESTING)):
        raise too_deep()


def blocks_in(element: Any) -> Iterator[Block]:
    """Yield the headings, paragraphs and tables inside an element."""
    pieces: list[str] = []
    marker = ""
    for part in (*_parts(element), None):
        if isinstance(part, str):
            pieces.append(part)
            continue
        if text := _tidy("".join(pieces)):
            yield Paragraph(marker + text)
            marker = ""
        pieces = []
        if isinstance(part, _Marker):
            marker = part.text
        elif part is not None:
            marker = ""
            yield part


def text_in(element: Any) -> str:
    """Return all the text inside an element as one line."""
    parts = (part if isinstance(part, str) else f" {part.text if part else ''} " for part in _parts(element))
    return one_line("".join(parts).replace(_BREAK, " "))


class _Marker:
    """The bullet or number that the next paragraph begins with."""

    def __init__(self, text: str) -> None:
        self.text = text


def _parts(element: Any) -> Iterator[str | Block | _Marker | None]:
    """Yield running text, finished blocks, and None wherever a paragraph ends."""
    yield element.text or ""
    start = element.get("start", "")
    number = int(start) if start.isdecimal() and len(start) < 9 else 1
    for child in element:
        if child.tag == "li":
            yield _Marker(f"{number}. " if element.tag == "ol" else "- ")
            number += 1
        if (whole := _whole(child)) is not None:
            yield from whole
        elif child.tag in _BLOCKS:
            yield None
            yield from _parts(child)
            yield _Marker("") if child.tag == "li" else None
        else:
            yield from _parts(child)
        yield child.tail or ""


def _whole(element: Any) -> list[str | Block] | None:
    """Return what an element stands for, if it is not simply its content."""
    if element.tag in _HEADINGS:
        return [Heading(text_in(element), is_references=element.get(REFERENCES) is not None)]
    if element.tag == "pre":
        return [Paragraph("".join(_code(element)).strip("\n").rstrip())]
    if element.tag == "sup":
        return [raised(text_in(element))]
    if element.tag in ("br", "option"):
        return [_BREAK, text_in(element)]
    # A table that holds headings or other tables lays out a page.
    if element.tag == "table" and next(element.iterdescendants("table", "h1", "h2"), None) is None:
        return [*(Paragraph(text_in(caption)) for caption in element.iter("caption")), *_table(element)]
    return None


def _code(element: Any) -> Iterator[str]:
    yield "\n" if element.tag == "br" else element.text or ""
    for child in element:
        yield from (*_code(child), child.tail or "")


def _table(table: Any) -> list[Block]:
    """Return a table's rows, with a cell that spans rows repeated in each, so that every row stands alone."""
    rows: list[list[str]] = []
    spanning: dict[int, tuple[str, int]] = {}
    count = 0
    for element in table.iter("tr"):
        row: list[str] = []
        for cell in (*element.iter("td", "th"), None):
            while spanning.get(len(row), ("", 0))[1] > len(rows):
                row.append(spanning[len(row)][0])
            if cell is not None:
                text = text_in(cell)
                for written in (text, *[""] * (_span(cell, "colspan") - 1)):
                    spanning[len(row)] = written, len(rows) + _span(cell, "rowspan")
                    row.append(written)
        rows.append(row)
        if (count := count + len(row)) > MAX_CELLS:
            raise SourceError(f"A table has more than {MAX_CELLS:,} cells, the limit. Split it.")
    return (
        [Rows(rows)]
        if len(rows) > 1
        else [block for cell in table.iter("td", "th") for block in blocks_in(cell)]
    )


def _span(cell: Any, attribute: str) -> int:
    value = cell.get(attribute, "")[:4]
    return min(max(int(value), 1), _WIDEST_SPAN) if value.isdecimal() else 1


def _tidy(text: str) -> str:
    lines = (one_line(line) for line in text.split(_BREAK))
    return "\n".join(lines).strip()
