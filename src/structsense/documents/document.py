"""A document as every stage sees it: one text, and where its pages, sections and sentences lie."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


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
class Document:
    """The text that all offsets refer to."""

    text: str
    name: str | None = None
    page_starts: tuple[int, ...] = ()
    sections: tuple[Section, ...] = ()
    unread_pages: tuple[int, ...] = ()
    """Numbers of the pages that hold a picture of text and no text."""

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def page_at(self, offset: int) -> int | None:
        """Return the page number, from 1, or None for a format without pages."""
        return bisect_right(self.page_starts, offset) or None

    def section_at(self, offset: int) -> str | None:
        index = bisect_right(self.sections, offset, key=lambda section: section.start)
        return self.sections[index - 1].title if index else None


@dataclass(frozen=True)
class Chunk:
    """A run of whole sentences or table rows, sent to a model in one call."""

    start: int
    end: int
    header: str = ""
    """A table's header row, when the chunk begins below it. Shown to the model, not searched."""
