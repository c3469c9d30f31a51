"""The short YAML way to write a schema, turned into JSON Schema."""

from collections.abc import Mapping
from typing import Any

from structsense.errors import ConfigError
from structsense.llm.request import JsonSchema
from structsense.schemas import marks
from structsense.suggestions import suggest

TYPES = {
    "string": "string",
    "str": "string",
    "text": "string",
    "integer": "integer",
    "int": "integer",
    "number": "number",
    "float": "number",
    "boolean": "boolean",
    "bool": "boolean",
}
_KEYWORDS = {
    "description": "description",
    "enum": "enum",
    "identity": marks.IDENTITY,
    "quoted": marks.QUOTED,
    "align": marks.ALIGN,
    "entity": marks.ENTITY,
    "types": marks.TYPES,
}
_OTHER_KEYS = ("type", "many", "required", "fields")
_TOP_KEYWORDS = {"task_type": "x-task-type", "examples": "x-examples"}


def expand(source: Mapping[str, Any]) -> JsonSchema:
    body = {key: value for key, value in source.items() if key != "name" and key not in _TOP_KEYWORDS}
    return _field(body, "") | {
        keyword: source[key] for key, keyword in _TOP_KEYWORDS.items() if key in source
    }


def _field(spec: Any, path: str) -> JsonSchema:
    """A field is a type's name, a list of allowed values, or a mapping."""
    if not isinstance(spec, Mapping):
        spec = {"enum": spec} if isinstance(spec, list) else {"type": spec or "string"}
    for key in spec.keys() - {*_KEYWORDS, *_OTHER_KEYS}:
        raise ConfigError(
            f"unknown key '{key}' in {path or 'the schema'}. {suggest(str(key), [*_KEYWORDS, *_OTHER_KEYS])}"
        )
    node = {keyword: spec[key] for key, keyword in _KEYWORDS.items() if key in spec}
    if node.get(marks.IDENTITY) is False:
        del node[marks.IDENTITY]
    if "fields" in spec:
        node |= _object(spec["fields"], path)
    elif "type" in spec or "enum" not in spec:
        kind = str(spec.get("type", "string")).lower()
        if kind not in TYPES:
            raise ConfigError(
                f"{path} has the unknown type '{kind}' (a list is `many: true`). {suggest(kind, TYPES)}"
            )
        node["type"] = TYPES[kind]
    return {"type": "array", "items": node} if spec.get("many") else node


def _object(fields: Any, path: str) -> JsonSchema:
    if not isinstance(fields, Mapping) or not fields:
        raise ConfigError(f"`fields` in {path or 'the schema'} must map each field's name to its type.")
    return {
        "type": "object",
        "properties": {
            str(name): _field(spec, f"{path}.{name}".lstrip(".")) for name, spec in fields.items()
        },
        "required": [
            str(name) for name, spec in fields.items() if isinstance(spec, Mapping) and spec.get("required")
        ],
    }
