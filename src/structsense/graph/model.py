"""What a graph is made of. Ids are unique across all kinds of record, and never used again.

Offsets count characters in the source's text, end exclusive.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

GRAPH_VERSION = 1
PARTIAL = "partial"
SOURCE_KINDS = ("document", "result", "dataset", "upload", "wikipedia", "web")


@dataclass(frozen=True, slots=True)
class Source:
    id: int
    key: str
    """What names it for good: a path, a URL or a row of a data set. A new text under this key replaces it."""
    kind: str
    title: str | None
    sha256: str
    """Of the text."""
    recipe: str = ""
    """A hash of the settings that gave its facts, or "partial"; then a colon and a hash of the facts."""
    subject: int | None = None
    """The node that its title names."""

    @property
    def is_partial(self) -> bool:
        return self.recipe.startswith(PARTIAL)

    @property
    def url(self) -> str | None:
        return self.key if self.key.startswith(("http://", "https://")) else None


@dataclass(frozen=True, slots=True)
class SourceText:
    """Kept apart from the source, which is read far more often."""

    id: int
    source: int
    text: str
    pages: str = "[]"
    """JSON: a pair of offset and page number for each place where the page changes."""


@dataclass(frozen=True, slots=True)
class Passage:
    id: int
    source: int
    title: str | None
    """The source's."""
    text: str
    start: int
    end: int
    page: int | None = None
    section: str | None = None
    vector: bytes = field(default=b"", repr=False)
    """The embedding of title and text, one signed byte a dimension."""


@dataclass(frozen=True, slots=True)
class Entity:
    """A thing as one source names it. A node is the entities that were found to be the same thing."""

    id: int
    source: int
    node: int
    name: str
    type: str
    """Empty if unknown."""
    passage: int
    """Where it first occurs: its context."""
    aliases: tuple[str, ...] = ()
    concept: str | None = None
    """A CURIE."""
    concept_label: str | None = None
    reason: str = ""
    """Why it joined its node: concept, name, abbreviation or embedding. Empty if it founded the node."""
    is_subject: bool = False
    """Whether it is what the source's title names."""
    concept_iri: str | None = None


@dataclass(frozen=True, slots=True)
class Node:
    id: int
    name: str
    type: str
    aliases: tuple[str, ...] = ()
    concept: str | None = None
    concept_label: str | None = None
    keys: tuple[str, ...] = field(default=(), repr=False)
    """What it is looked up by. `graph.names` makes them."""
    concept_iri: str | None = None


@dataclass(frozen=True, slots=True)
class Mention:
    """The first place in a passage that names a node."""

    id: int
    source: int
    passage: int
    node: int
    quote: str
    start: int
    end: int
    entity: int | None = None
    """None if no model listed it, and code found a name that the graph knows."""


@dataclass(frozen=True, slots=True)
class Statement:
    """One quote that states a relation between two nodes."""

    id: int
    source: int
    passage: int
    head: int
    relation: str
    tail: int
    quote: str
    start: int
    end: int
    page: int | None
    head_entity: int
    tail_entity: int


@dataclass(frozen=True, slots=True)
class Edge:
    """A relation between two nodes, with the statements of it. Edges are not stored, but read off those."""

    head: int
    relation: str
    tail: int
    evidence: tuple[Statement, ...]


class Degree(NamedTuple):
    statements: int
    mentions: int


class Hit(NamedTuple):
    passage: int
    score: float


class NodePassage(NamedTuple):
    passage: int
    is_about: bool
    """Whether the title of the passage's source names the node."""
