"""What a review shows: items as they stand, and what a decision changed."""

from dataclasses import dataclass
from typing import Any, Literal

from structsense.documents.document import Span
from structsense.ontology.records import Match

Kind = Literal["entity", "key_term", "relation", "record"]
Status = Literal["pending", "accepted", "changed", "added", "rejected"]


@dataclass(frozen=True)
class Concept:
    match: Match | None
    """None if no concept fits."""
    alternatives: tuple[Match, ...]
    provenance: str


@dataclass(frozen=True)
class Field:
    """One value of a record, or a further field of an entity. A field with no value has None and no spans."""

    path: str
    value: Any
    spans: tuple[Span, ...] = ()
    is_inferred: bool = False
    rivals: tuple[Any, ...] = ()
    """Other values that other passages give."""
    choices: tuple[Any, ...] = ()
    """The values that the schema allows, if it lists them."""
    concept: Concept | None = None


@dataclass(frozen=True)
class ReviewItem:
    id: str
    """The same through every decision and undo, and when the file is opened again."""
    kind: Kind
    status: Status
    is_agents: bool
    """The feedback agent gave it this status. It enters no correct case and no gold until it is accepted."""
    text: str
    """A mention as it is written, or a record's values on one line."""
    label: str
    """An entity's label, or the key that holds a record."""
    spans: tuple[Span, ...]
    """Every occurrence, or all of a record's evidence, in the order of the text."""
    sentence: Span
    """Around the first span."""
    page: int | None
    score: float | None
    """The judge's, unless the result says that it tells nothing."""
    remark: str | None
    concept: Concept | None
    """None where alignment did not run, and for a record, whose fields have their own."""
    fields: tuple[Field, ...]
    doubts: tuple[str, ...]
    """Why the item is worth a look, in words for the reviewer."""
    doubt: float
    """The queue puts the highest first. It is an order, not a probability."""


@dataclass(frozen=True)
class Changes:
    """What one call changed, along with whatever another review of the document has decided meanwhile."""

    items: tuple[ReviewItem, ...] = ()
    """New items, and those that are to be shown anew. A rejected item is among them."""
    gone: tuple[str, ...] = ()
    """The IDs of items that have been merged into another, or whose addition was undone."""
    summary: str = ""
    refusals: tuple[str, ...] = ()
    """The feedback agent's edits that could not be made."""
