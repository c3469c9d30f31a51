"""A document as every stage sees it: one text, and where its pages, sections and sentences lie."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeVar

from structsense.documents.abbreviations import find_abbreviations
from structsense.documents.folding import Folded
from structsense.documents.sentences import split_sentences


class Span(NamedTuple):
    """Character offsets into a document's text, end exclusive."""

    start: int
    end: int


@dataclass(frozen=True)
class Section:
    """A heading and the text under it, up to the next heading."""

    title: str
    start: int
    end: int
    is_references: bool = False


@dataclass(frozen=True)
class Table:
    """A run of lines that are one row each."""

    start: int
    end: int
    header: str = ""
    """The first row, if it names the columns."""


@dataclass(frozen=True)
class Aside:
    """A caption or footnote that was moved out of a sentence, and so past the start of a later page."""

    start: int
    end: int
    page: int


@dataclass(frozen=True)
class Document:
    """The text that all offsets refer to."""

    text: str
    name: str | None = None
    page_starts: tuple[int, ...] = ()
    sections: tuple[Section, ...] = ()
    unread_pages: tuple[int, ...] = ()
    """Numbers of the pages that hold a picture of text and no text."""
    tables: tuple[Table, ...] = ()
    asides: tuple[Aside, ...] = ()
    title: str | None = None
    doi: str | None = None

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @cached_property
    def abbreviations(self) -> dict[str, str]:
        return find_abbreviations(self.text)

    @cached_property
    def folded(self) -> Folded:
        return Folded(self.text)

    @cached_property
    def sentences(self) -> list[Span]:
        """Every sentence, heading and table row in order. Only white space lies between them."""
        cuts = {0, len(self.text)}
        for section in self.sections:
            cuts.update((section.start, section.end))
        for table in self.tables:
            cuts.update((table.start, table.end))
        return [
            Span(*sentence)
            for start, end in pairwise(sorted(cuts))
            for sentence in split_sentences(self.text, start, end, rows=self.table_at(start) is not None)
        ]

    def sentence_at(self, offset: int) -> Span:
        """Return the sentence that holds the offset; between two sentences, the earlier one."""
        index = bisect_right(self.sentences, offset, key=lambda sentence: sentence.start)
        return self.sentences[max(index - 1, 0)]

    def table_at(self, offset: int) -> Table | None:
        return _holding(self.tables, offset)

    def page_at(self, offset: int) -> int | None:
        """Return the page number, from 1, or None for a format without pages."""
        aside = _holding(self.asides, offset)
        return aside.page if aside else bisect_right(self.page_starts, offset) or None

    def section_at(self, offset: int) -> str | None:
        section = _holding(self.sections, offset)
        return section.title if section else None


Part = TypeVar("Part", Section, Table, Aside)


def _holding(parts: tuple[Part, ...], offset: int) -> Part | None:
    index = bisect_right(parts, offset, key=lambda part: part.start)
    return parts[index - 1] if index and offset < parts[index - 1].end else None


@dataclass(frozen=True)
class Chunk:
    """A run of whole sentences or table rows, sent to a model in one call."""

    start: int
    end: int
    header: str = ""
    """A table's header row, when the chunk begins below it. Shown to the model, not searched."""
