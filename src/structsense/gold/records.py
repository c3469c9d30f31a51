"""Gold as every reader returns it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GoldMention:
    text: str
    label: str
    start: int | None = None
    """None where the format has no offsets. The mention then stands for every use of its text."""
    end: int | None = None
    curies: tuple[str, ...] = ()
    """Several where one mention names several concepts. Any of them is a right answer."""


@dataclass(frozen=True)
class GoldRelation:
    head: str
    relation: str
    tail: str
    head_aliases: tuple[str, ...] = ()
    """The head's other spellings in the document, where the format relates concepts and not mentions."""
    tail_aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class GoldDocument:
    """A text with everything in it that should be extracted."""

    name: str
    text: str
    mentions: tuple[GoldMention, ...] = ()
    relations: tuple[GoldRelation, ...] = ()
