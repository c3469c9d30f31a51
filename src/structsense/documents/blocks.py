"""What every reader produces, headings, paragraphs and rows, and how those become one text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from structsense.documents.document import Aside, Document, Table
from structsense.documents.outline import make_sections

_RAISED_NUMBERS = re.compile(r"[-−–]?\d+(?:\s?[,–-]\s?\d+)*[,*†‡]*")
_SUPERSCRIPTS = str.maketrans("0123456789-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻")


@dataclass(frozen=True)
class Paragraph:
    text: str
    page: int = 0
    """From 1; 0 in a format without pages."""
    turns: tuple[tuple[int, int], ...] = ()
    """The offset in `text` and the number of each later page that the paragraph runs on to."""


@dataclass(frozen=True)
class Heading:
    """The start of a section. One without text only ends the section before it."""

    text: str
    page: int = 0
    is_references: bool = False
    """Set where the format itself marks the reference list."""


@dataclass(frozen=True)
class Rows:
    """A table. Its first row is taken for its header unless `has_header` is off."""

    rows: Sequence[Sequence[str]]
    page: int = 0
    has_header: bool = True

    @property
    def text(self) -> str:
        lines = (" | ".join(map(one_line, row)).rstrip(" |").lstrip() for row in self.rows)
        return "\n".join(filter(None, lines))


Block = Paragraph | Heading | Rows


def one_line(text: str) -> str:
    return " ".join(text.split())


def raised(text: str) -> str:
    """Write raised numbers as such, or 10⁵ would read 105 and a citation would join the word before it."""
    return text.translate(_SUPERSCRIPTS) if _RAISED_NUMBERS.fullmatch(text.strip()) else text


def assemble(
    blocks: Iterable[Block], *, title: str | None = None, doi: str | None = None, pages: int = 0
) -> Document:
    """Join blocks with an empty line between them, and note where the pages, sections and tables lie."""
    texts, headings, references, tables, asides = [], [], set(), [], []
    page_starts: list[int] = []
    start = 0
    for block in blocks:
        if not (text := block.text):
            if isinstance(block, Heading):
                headings.append((start, ""))
            continue
        end = start + len(text)
        turns = [(0, block.page), *(block.turns if isinstance(block, Paragraph) else ())]
        for (offset, page), (until, _) in zip(turns, [*turns[1:], (len(text), 0)], strict=True):
            if page < len(page_starts):
                asides.append(Aside(start + offset, start + until, page))
            page_starts += [start + offset] * (page - len(page_starts))
        if isinstance(block, Heading):
            headings.append((start, text))
            if block.is_references:
                references.add(start)
        elif isinstance(block, Rows):
            tables.append(Table(start, end, text.partition("\n")[0] if block.has_header else ""))
        texts.append(text)
        start = end + 2
    text = "\n\n".join(texts) + "\n"
    return Document(
        text,
        page_starts=(*page_starts, *[len(text)] * (pages - len(page_starts))),
        sections=make_sections(text, headings, references),
        tables=tuple(tables),
        asides=tuple(asides),
        title=title or None,
        doi=doi,
    )
