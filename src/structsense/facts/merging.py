"""Join the records that describe one thing, keeping every value and every quote."""

from collections.abc import Hashable, Iterable, Mapping

from structsense.facts.findings import Node, Record, Value, lower_agreement
from structsense.facts.records import field_schema
from structsense.llm.request import JsonSchema
from structsense.schemas.marks import IDENTITY
from structsense.schemas.schema import element, properties


class Merger:
    def __init__(self, abbreviations: Mapping[str, str]) -> None:
        self._abbreviations = abbreviations

    def records(self, records: Iterable[Record]) -> list[Record]:
        merged: dict[Hashable, Record] = {}
        for record in records:
            first = merged.setdefault(self.identity(record), record)
            if first is not record:
                self._join(first.fields, record.fields, first.schema)
                lower_agreement(first, record)
        return list(merged.values())

    def identity(self, record: Record) -> Hashable:
        return record.key, self._identity(record.fields, record.schema) if record.is_listed else None

    def _identity(self, node: Node, schema: JsonSchema) -> Hashable:
        """An object's identity fields, or all of it where the schema declares none."""
        if isinstance(node, Value):
            return (
                self._spelling(node),
                node.spans[0] if node.schema.get(IDENTITY) == "occurrence" else None,
            )
        if isinstance(node, list):
            return tuple(self._identity(inner, element(schema)) for inner in node)
        names = [name for name in node if IDENTITY in field_schema(schema, name)] or node
        return frozenset((name, self._identity(node[name], field_schema(schema, name))) for name in names)

    def _spelling(self, value: Value) -> Hashable:
        if not isinstance(value.value, str):
            return repr(value.value)
        text = self._abbreviations.get(value.value, value.value).casefold().strip()
        # A dash or space between letters is style. Beside a digit it may be a sign or a range.
        return "".join(
            character
            for index, character in enumerate(text)
            if character not in " -_\n"
            or not text[index - 1 : index].isalpha()
            or not text[index + 1 : index + 2].isalnum()
        ).rstrip(".")

    def _join(self, first: Node, other: Node, schema: JsonSchema) -> Node:
        if isinstance(first, Value) and isinstance(other, Value):
            return self._join_values(first, other)
        if isinstance(first, dict) and isinstance(other, dict):
            for name, inner in other.items():
                first[name] = (
                    self._join(first[name], inner, field_schema(schema, name)) if name in first else inner
                )
            for name in dict.fromkeys([*properties(schema), *first]):  # back into the schema's order
                if name in first:
                    first[name] = first.pop(name)
            return first
        # Lists, or a field with no schema that came once as a list and once alone.
        members: list[Node] = first if isinstance(first, list) else [first]
        known = {self._identity(member, element(schema)): index for index, member in enumerate(members)}
        for member in other if isinstance(other, list) else [other]:
            index = known.get(self._identity(member, element(schema)))
            if index is None:
                members.append(member)
            else:
                members[index] = self._join(members[index], member, element(schema))
        return members

    def _join_values(self, first: Value, other: Value) -> Value:
        """The earliest quoted value leads, or the earliest of all if none is quoted."""
        distinct: dict[Hashable, Value] = {}
        for value in (first, *first.rivals, other, *other.rivals):
            value.rivals = []
            kept = distinct.setdefault(self._spelling(value), value)
            if kept.is_inferred == value.is_inferred:
                kept.spans = list(dict.fromkeys([*kept.spans, *value.spans]))
            elif kept.is_inferred:
                distinct[self._spelling(value)] = value
        leader, *rivals = sorted(distinct.values(), key=lambda value: value.is_inferred)
        leader.rivals = rivals
        return leader
