"""What one source would add to a graph. Making a draft changes nothing, so it serves as a preview."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from structsense.documents.document import Document, Span
from structsense.graph.model import PARTIAL


@dataclass(frozen=True)
class Thing:
    """An entity of the document."""

    name: str
    type: str = ""
    spans: Sequence[Span] = ()
    concept: str | None = None
    concept_label: str | None = None
    aliases: tuple[str, ...] = ()
    concept_iri: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "spans", tuple(self.spans))


@dataclass(frozen=True)
class Fact:
    head: Thing
    relation: str
    tail: Thing
    span: Span
    quote: str
    page: int | None = None


@dataclass(frozen=True)
class Draft:
    """With no things and no facts it adds the passages, the title and links to the names already known."""

    key: str
    kind: str
    document: Document
    things: Sequence[Thing] = ()
    facts: Sequence[Fact] = ()
    errors: Sequence[str] = ()
    """Why some facts may be missing."""
    method: str = ""
    """A hash of the settings that gave the facts."""
    refused: Sequence[str] = ()
    """Names that a reviewer rejected, which code must not link again."""

    @cached_property
    def digest(self) -> str:
        content = (self.document.title, list(self.things), list(self.facts), sorted(self.refused))
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:16]

    @property
    def recipe(self) -> str:
        return f"{PARTIAL if self.errors else self.method}:{self.digest}"
