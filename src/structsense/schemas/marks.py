"""What a schema can say about a field beyond its type. Each mark is an `x-` keyword in JSON Schema."""

from dataclasses import dataclass
from typing import Any

IDENTITY = "x-identity"
"""Records that agree on these fields are one. With the value "occurrence", it must be the same place too."""
QUOTED = "x-quoted"
"""The value must stand in the text. Identity fields of free text are quoted unless this is false."""
ALIGN = "x-align"
"""Map the value to a concept: true, or the names of the ontologies to search."""
ENTITY = "x-entity"
"""The value is an entity of the result. The keyword names the sibling field that holds its label."""
TYPES = "x-types"
"""The option, such as `labels` or `relation_types`, whose values this field is held to."""
MOST = "x-most"
"""On a top-level list of records: ask each chunk for only this many items, the most important, to save time."""


@dataclass(frozen=True)
class Mark:
    """For `Annotated[str, ...]` in a Pydantic class."""

    keyword: str
    value: Any

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: Any) -> dict[str, Any]:
        return {**handler(core_schema), self.keyword: self.value}


Identity = Mark(IDENTITY, True)
Quoted = Mark(QUOTED, True)
Inferred = Mark(QUOTED, False)


def Align(*ontologies: str) -> Mark:
    return Mark(ALIGN, ontologies or True)


def EntityOf(label_field: str) -> Mark:
    return Mark(ENTITY, label_field)
