"""A whole reply becomes findings, and the findings of many chunks become one."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from structsense.documents.document import Chunk, Document
from structsense.facts.findings import Entity, Findings, Item, Node, Record, Value, first_span
from structsense.facts.mentions import NOT_IN_TEXT, entities_at, ground_mentions, merge_entities
from structsense.facts.merging import Merger
from structsense.facts.records import field_schema, ground_record, ground_records, output_name
from structsense.facts.support import Passage
from structsense.llm.replies import as_list, unnumbered, unwrap
from structsense.llm.request import InvalidReply, JsonSchema
from structsense.schemas.marks import ENTITY, IDENTITY
from structsense.schemas.reply import holds_records
from structsense.schemas.schema import MENTION_KEYS, TEXT_KEYS, Example, Schema, element, properties


def shape_reply(value: Any, schema: Schema) -> dict[str, Any]:
    """Return a reply under the schema's own top-level keys."""
    keys = list(schema.fields)
    if not keys:
        return value if isinstance(value, dict) else {"items": value}
    first = schema.fields[keys[0]]
    names = [name for name, field in properties(element(first)).items() if IDENTITY in field]
    if isinstance(value, dict) and not value.keys() & keys and value.keys() & (names or TEXT_KEYS[:1]):
        value = [value]  # a lone record
    if value == {}:
        return {}  # nothing found
    reply = unwrap(value, keys)
    for key in keys:
        if schema.fields[key].get("type") == "array" and isinstance(reply.get(key), dict):
            reply[key] = _ungrouped(reply[key], by_label=key == "entities")
    if "entities" in keys and not reply.keys() & keys and all(isinstance(v, list) for v in reply.values()):
        return {"entities": _ungrouped(reply, by_label=True)}
    if not reply.keys() & keys and len(reply) == 1 and isinstance(lone := next(iter(reply.values())), dict):
        return shape_reply(lone, schema)
    if not reply.keys() & keys:
        raise InvalidReply(f"it has none of the keys {', '.join(keys)}")
    return reply


def _ungrouped(groups: dict[str, Any], *, by_label: bool) -> list[Any]:
    """Return the items of an object that numbers them, or that groups entities by label. Any other is one item."""
    if (items := unnumbered(groups)) is not None:
        return items
    if by_label and all(isinstance(members, list) for members in groups.values()):
        return [
            {"label": label} | (item if isinstance(item, dict) else {"entity": item})
            for label, members in groups.items()
            for item in members
        ]
    return [groups]


def ground_reply(
    document: Document,
    chunk: Chunk,
    reply: Mapping[str, Any],
    schema: Schema,
    stage: str,
    examples: Sequence[Example] = (),
) -> Findings:
    findings = Findings()

    def reject(reason: str, item: Any) -> None:
        is_copy = reason.endswith(NOT_IN_TEXT) and _is_in_examples(item, examples)
        findings.reject(stage, f"{reason}: copied from an example" if is_copy else reason, item)

    passage = Passage(document, chunk)
    loose = {}
    records: list[Record | None] = []
    for key, value in _with_shared_options(reply).items():
        node = schema.fields.get(key) or _guessed(value)
        if key in MENTION_KEYS:
            mentions = ground_mentions(
                document, chunk, as_list(value), element(node), reject, labelled=key == "entities"
            )
            getattr(findings, key).extend(mentions)
        elif holds_records(key, node):
            name, members = output_name(key, is_top_level=True), as_list(value)
            if node.get("type") == "array":
                records += ground_records(passage, name, members, element(node), reject)
            else:
                records += [
                    ground_record(passage, name, one, node, reject, is_listed=False) for one in members
                ]
        else:
            loose[key] = value
    records.append(ground_record(passage, "", loose, schema.root, reject, is_listed=False))
    findings.records = [record for record in records if record]
    return findings


def absorb(whole: Findings, parts: Iterable[Findings]) -> Findings:
    """Add to `whole` what the parts found, without merging anything."""
    for part in parts:
        for name in ("entities", "key_terms", "records", "rejected", "errors", "trajectory"):
            getattr(whole, name).extend(getattr(part, name))
    return whole


def combine(document: Document, parts: Iterable[Findings], stage: str) -> Findings:
    """Merge into the first part what the others found."""
    first, *others = parts
    whole = absorb(first, others)
    if whole.records:
        whole.records = Merger(document.abbreviations).records(whole.records)
        keys = list(dict.fromkeys(record.key for record in whole.records))
        whole.records.sort(key=lambda record: (keys.index(record.key), first_span(record)))
    incomplete: dict[Item, str] = {}
    for record in whole.records:
        if missing := missing_fields(record):
            if record.is_listed:
                incomplete[record] = f"it lacks the required {missing}"
            elif (warning := f"The document gives no {missing}.") not in whole.warnings:
                whole.warnings.append(warning)
    whole.remove(stage, incomplete)
    whole.key_terms = merge_entities(whole.key_terms)
    link_entities(document, whole)
    return whole


def link_entities(document: Document, findings: Findings) -> None:
    """Make each value that the schema marks as an entity, such as a relation's end, an entity of the result."""
    ends: list[tuple[Value, Entity]] = []
    new = []
    labels = {entity.text: entity.label for entity in reversed(findings.entities)}
    for record in findings.records:
        for value, label in ends_in(record.fields):
            made = entities_at(
                document, value.spans, str(label.value) if label else labels.get(value.value, "entity")
            )
            ends.append((value, made[0]))
            new += made
    findings.entities = merge_entities([*findings.entities, *new])
    by_name = {(entity.text, entity.label.casefold()): entity for entity in findings.entities}
    for value, entity in ends:
        value.entity = by_name[entity.text, entity.label.casefold()]


def ends_in(node: Node) -> Iterator[tuple[Value, Value | None]]:
    """Yield each value that is an entity, with the value that holds its label."""
    if isinstance(node, list):
        for member in node:
            yield from ends_in(member)
    elif isinstance(node, dict):
        for inner in node.values():
            yield from ends_in(inner)
            for value in inner if isinstance(inner, list) else [inner]:
                if isinstance(value, Value) and value.schema.get(ENTITY) and not value.is_inferred:
                    label = node.get(value.schema[ENTITY])
                    yield value, label if isinstance(label, Value) else None


def missing_fields(record: Record) -> str:
    return ", ".join(dict.fromkeys(_missing(record.fields, record.schema, record.key)))


def _missing(node: Node, schema: JsonSchema, path: str) -> Iterator[str]:
    if isinstance(node, list):
        for member in node:
            yield from _missing(member, element(schema), path)
    elif isinstance(node, dict):
        for name in schema.get("required", ()):
            field = field_schema(schema, name)
            is_elsewhere = not path and (name in MENTION_KEYS or holds_records(name, field))
            if not (name in node or f"{name}_" in node or field.get("type") == "array" or is_elsewhere):
                yield f"{path}.{name}".lstrip(".")
        for name, inner in node.items():
            yield from _missing(inner, field_schema(schema, name), f"{path}.{name}".lstrip("."))


def _with_shared_options(reply: Mapping[str, Any]) -> Mapping[str, Any]:
    """The model writes a questionnaire's scale once, and each item of choice with no options of its own gets it."""
    activity = reply.get("activity")
    if not (isinstance(activity, dict) and activity.get("sharedOptions")):
        return reply
    items = [
        item | {"responseOptions": item.get("responseOptions") or activity["sharedOptions"]}
        if isinstance(item, dict) and item.get("inputType") in ("radio", "checkbox", None)
        else item
        for item in as_list(reply.get("items"))
    ]
    return {**reply, "items": items}


def _guessed(value: Any) -> JsonSchema:
    """The schema of a key that the schema does not have."""
    if isinstance(value, list) and value and all(isinstance(member, dict) for member in value):
        return {"type": "array", "items": {"type": "object"}}
    return {"type": "object"} if isinstance(value, dict) else {}


def _is_in_examples(item: Any, examples: Sequence[Example]) -> bool:
    name = next(iter(item.values()), None) if isinstance(item, dict) else item
    if isinstance(item, dict) and item.keys() == {"field", "value"}:
        name = item["value"]
    return any(json.dumps(name) in json.dumps(example.reply) for example in examples)
