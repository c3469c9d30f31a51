"""From the schema of a result to the schema of a model's reply, which also asks for quotes."""

from collections.abc import Container

from structsense.llm.reply_schemas import STRING, array_of, object_of
from structsense.llm.request import JsonSchema
from structsense.schemas.marks import IDENTITY, MOST
from structsense.schemas.schema import MENTION_KEYS, Schema, element, properties, walk

QUOTE = "quote"


def holds_records(key: str, node: JsonSchema) -> bool:
    """A top-level object, or list of objects, is records. Other top-level values form one record together."""
    return key not in MENTION_KEYS and element(node).get("type") == "object"


def quote_key(node: JsonSchema) -> str:
    return f"supporting_{QUOTE}" if QUOTE in properties(node) else QUOTE


def reply_schema(schema: Schema, unquoted: Container[str] = ()) -> JsonSchema | None:
    """Return None for a schema that takes any reply. The records under the `unquoted` keys get no quote."""
    fields = {}
    has_loose_fields = False
    for key, node in schema.fields.items():
        if key in MENTION_KEYS:
            fields[key] = _asked(node)
        elif holds_records(key, node):
            record = _asked(element(node))
            record = record if key in unquoted else _with_quote(record, quote_key(element(node)))
            limit = {"maxItems": node[MOST], MOST: True} if MOST in node else {}
            fields[key] = array_of(record, **limit) if node.get("type") == "array" else _or_null(record)
        else:
            # One chunk may not hold even a required field.
            fields[key] = _or_null(_asked(node))
            has_loose_fields = has_loose_fields or bool(element(node))
    if not fields:
        return None
    return (
        _with_quote(object_of(**fields), quote_key(schema.root)) if has_loose_fields else object_of(**fields)
    )


def field_notes(schema: Schema) -> list[str]:
    notes = [
        f"{path}: {node['description']}" for path, node in walk(schema.root) if path and "description" in node
    ]
    limits = {key: node[MOST] for key, node in schema.fields.items() if MOST in node}
    return notes + [f"{key}: only the {most} most important" for key, most in limits.items()]


def _asked(node: JsonSchema) -> JsonSchema:
    if "anyOf" in node:
        return {"anyOf": [_asked(option) for option in node["anyOf"]]}
    if node.get("type") == "array":
        return array_of(_asked(element(node)))
    if fields := properties(node):
        needed = {*node.get("required", ()), *(name for name, field in fields.items() if IDENTITY in field)}
        return object_of(**{n: _asked(f) if n in needed else _or_null(_asked(f)) for n, f in fields.items()})
    return {key: node[key] for key in ("type", "enum") if key in node}


def _or_null(node: JsonSchema) -> JsonSchema:
    if not node or node.get("type") == "array":
        return node
    return {"anyOf": [*node.get("anyOf", [node]), {"type": "null"}]}


def _with_quote(node: JsonSchema, key: str) -> JsonSchema:
    return object_of(**node["properties"], **{key: dict(STRING)}) if "properties" in node else node
