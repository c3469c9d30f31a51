"""Write reply schemas, show them to a model, and cut them down to what hosted providers accept."""

import json
from typing import Any

from structsense.llm.request import JsonSchema

STRING: JsonSchema = {"type": "string"}
INTEGER: JsonSchema = {"type": "integer"}

# OpenAI's strict mode and Claude refuse various others. Replies are validated here in any case.
_PORTABLE = {"type", "properties", "required", "additionalProperties", "items", "anyOf", "enum"}
_MAX_ENUM = 250


def object_of(**properties: JsonSchema) -> JsonSchema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def array_of(items: JsonSchema, **limits: Any) -> JsonSchema:
    return {"type": "array", "items": items, **limits}


def one_of(values: list[str]) -> JsonSchema:
    """A string among `values`, or any string if there are none."""
    return {"type": "string", "enum": values} if values else STRING


def portable(schema: JsonSchema) -> JsonSchema:
    kept = {key: value for key, value in schema.items() if key in _PORTABLE}
    if len(kept.get("enum", ())) > _MAX_ENUM:
        del kept["enum"]
    if "properties" in kept:
        kept["properties"] = {name: portable(inner) for name, inner in kept["properties"].items()}
    if "items" in kept:
        kept["items"] = portable(kept["items"])
    if "anyOf" in kept:
        kept["anyOf"] = [portable(option) for option in kept["anyOf"]]
    return kept


def is_strict(schema: JsonSchema) -> bool:
    """Whether every value is typed, and every object closed with all its properties required."""
    if "anyOf" in schema:
        return all(map(is_strict, schema["anyOf"]))
    kind = schema.get("type")
    if kind == "array":
        return is_strict(schema.get("items", {}))
    if kind == "object":
        properties = schema.get("properties", {})
        closed = schema.get("additionalProperties") is False and set(schema.get("required", ())) == set(
            properties
        )
        return closed and all(map(is_strict, properties.values()))
    return kind is not None


def outline(schema: JsonSchema) -> str:
    """Show a schema as a line of JSON, since a provider may silently ignore the schema itself."""
    if "anyOf" in schema:
        return " or ".join(map(outline, schema["anyOf"]))
    if "properties" in schema:
        fields = (f"{_quoted(name)}: {outline(inner)}" for name, inner in schema["properties"].items())
        return "{" + ", ".join(fields) + "}"
    if "items" in schema:
        return f"[{outline(schema['items'])}]"
    if "enum" in schema:
        return "|".join(map(_quoted, schema["enum"]))
    kind = schema.get("type", "any")
    return kind if isinstance(kind, str) else " or ".join(kind)


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
