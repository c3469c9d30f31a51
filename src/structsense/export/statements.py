"""Tell which records state a relation between two entities."""

from dataclasses import dataclass

from structsense.export.contents import Entry, Leaf, as_text
from structsense.llm.request import JsonSchema
from structsense.schemas.marks import ENTITY, TYPES
from structsense.schemas.schema import element, properties

_RELATION_KEYS = ("relation", "predicate", "relation_type", "relationship", "type")
_TAIL_KEYS = ("tail", "object", "target", "to")


@dataclass(frozen=True)
class Statement:
    head: int
    relation: str
    tail: int
    is_qualified: bool
    """Whether the record has further values. One may be `negated`, so the bare statement could be false."""


def statement_of(entry: Entry, schema: JsonSchema) -> Statement | None:
    declared = properties(element(properties(schema).get(entry.key, {})))
    values = {name: tree for name, tree in entry.fields.items() if isinstance(tree, Leaf)}
    ends = {
        name: leaf.evidence.entity_id
        for name, leaf in values.items()
        if leaf.evidence and leaf.evidence.entity_id is not None
    }
    marked = [name for name, node in declared.items() if node.get(TYPES) == "relation_types"]
    relation = next((name for name in (*marked, *_RELATION_KEYS) if name in values), None)
    if len(ends) != 2 or relation is None:
        return None
    head, tail = sorted(ends, key=lambda name: name.lower().split("_")[0] in _TAIL_KEYS)
    said = {head, relation, tail, *(declared.get(end, {}).get(ENTITY) for end in ends)}
    is_qualified = any(tree and name not in said for name, tree in entry.fields.items())
    return Statement(ends[head], as_text(values[relation].value), ends[tail], is_qualified)
