"""A case, and the task that it belongs to."""

from dataclasses import dataclass
from typing import Any, Literal

from structsense.schemas.schema import Schema

REVIEW = "review:"
"""How the origin of a case from a review begins."""

Kind = Literal["correct", "bad"]
Answer = dict[str, Any]
"""Items under the schema's top-level keys, as a model would reply."""


@dataclass(frozen=True)
class Case:
    task: str
    text: str
    answer: Answer
    """All that the text holds or, in a bad case, what should have stood in the mistake's place."""
    notes: tuple[str, ...]
    """The reasoning steps, or a bad case's reflection."""
    mistake: Answer | None = None
    id: int = 0
    origin: str = ""

    @property
    def kind(self) -> Kind:
        return "correct" if self.mistake is None else "bad"


def task_of(schema: Schema) -> str:
    """Name a task by what it extracts, so that a reworded config keeps its cases."""
    return "+".join(sorted(schema.fields.keys() - {"key_terms"}) or schema.fields) or schema.name
