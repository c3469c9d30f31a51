"""Read a task's type and schema from its description and `expected_output`, without a model."""

import copy
import re
from dataclasses import replace
from typing import Any

from structsense.errors import ModelError
from structsense.llm.replies import read_json
from structsense.llm.request import JsonSchema
from structsense.schemas.json_schema import from_json_schema
from structsense.schemas.marks import ALIGN, ENTITY, IDENTITY
from structsense.schemas.schema import LABEL_KEYS, TEXT_KEYS, Schema, element, properties

SCHEMA_OF_TYPE = {
    "ner": "entities",
    "keyphrase_extraction": "key_phrases",
    "relation_extraction": "relations",
    "event_extraction": "events",
    "resource": "resources",
}
TASK_TYPES = (*SCHEMA_OF_TYPE, "structured_extraction", "extraction")

COMPUTED = frozenset(
    {
        "start",
        "end",
        "sentence",
        "context",
        "occurrences",
        "source_model",
        "paper_location",
        "paper_title",
        "doi",
    }
    | {"ontology", "ontology_id", "ontology_label", "judge_score", "remarks"}
)
"""Fields of an entity that code fills in, so that no model is asked for them."""

# The more specific task comes first: relations between entities are not `ner`.
_BY_KEY = {
    "relation_extraction": r"relations|relationships|triples",
    "event_extraction": r"events",
    "resource": r"(?:extracted_)?resources?",
    "ner": r"entities|entity",
}
_BY_WORD = {
    "relation_extraction": r"\b(?:relation(?:ship)?s?|triples?|triplets?)\b",
    "event_extraction": r"\bevents? extraction\b|\A(?!.*\b(?:entity|entities|ner)\b).*\bevents?\b",
    "resource": r"\A(?!.*\b(?:named entit|ner\b))(?=.*\bresources?\b).*\b(?:extract\w*|datasets?|tools?|models?)\b",
    "ner": r"\b(?:entity|entities|ner)\b",
    "keyphrase_extraction": r"\bkey ?(?:phrase|word|term)s?\b",
    "structured_extraction": r"\bstructured extractions?\b",
}
_ENDS = (("head", "tail"), ("subject", "object"), ("source", "target"), ("entity1", "entity2"))
_ELLIPSIS = re.compile(r'("(?:[^"\\]|\\.)*")|,?\s*(?:\.\.\.|…)')


def detect_task_type(description: str, expected_output: str = "") -> str:
    """Go by the keys that `expected_output` asks for, then by whole words of the description."""
    example = example_in(expected_output)
    keys = [*example, *(key for value in example.values() for key in _first_object(value) if key == "entity")]
    for task_type, pattern in _BY_KEY.items():
        if any(re.fullmatch(pattern, key) for key in keys):
            return task_type
    words = re.sub(r"[\s_-]+", " ", description.lower())
    return next(
        (task_type for task_type, pattern in _BY_WORD.items() if re.search(pattern, words)), "extraction"
    )


def example_in(expected_output: str) -> dict[str, Any]:
    """Return the JSON object that the text shows, or an empty one."""
    text = _ELLIPSIS.sub(lambda match: match[1] or "", expected_output)
    if "{{" in text:  # braces doubled for str.format
        text = text.replace("{{", "{").replace("}}", "}")
    try:
        example = read_json(text)
    except ModelError:
        return {}
    return example if isinstance(example, dict) else {"items": example} if example else {}


def derive_schema(expected_output: str, task_type: str, builtin: Schema | None) -> Schema | None:
    """Return the schema that `expected_output` shows, or `builtin` if it shows no fields of its own."""
    example = example_in(expected_output)
    if builtin and task_type in ("ner", "resource"):
        return _extended(builtin, example)
    if builtin and not any(map(_first_object, example.values())):
        return builtin
    if not example:
        return None
    shape = _shape_of(example)
    if task_type == "relation_extraction":
        for node in properties(shape).values():
            _mark_ends(properties(element(node)))
    return replace(from_json_schema(shape, "expected_output"), task_type=task_type)


def _mark_ends(fields: dict[str, JsonSchema]) -> None:
    """Make a relation's ends entities, under whichever usual names the example gives them."""
    for ends in _ENDS:
        if all(fields.get(end, {}).get("type") == "string" for end in ends):
            for end in ends:
                fields[end][ENTITY] = f"{end}_type" if f"{end}_type" in fields else True
            return


def _extended(builtin: Schema, example: dict[str, Any]) -> Schema:
    """Add the example's own fields to the built-in entity or resource."""
    root = copy.deepcopy(builtin.root)
    main = next(iter(properties(root)))
    fields = properties(element(properties(root)[main]))
    known = {*fields, *COMPUTED, *TEXT_KEYS, *LABEL_KEYS, "resource_name"}
    is_wrapped = main not in example and any(map(_first_object, example.values()))
    shown = (
        next(filter(None, map(_first_object, example.values())))
        if is_wrapped
        else _first_object(example.get(main))
    )
    extra = {k: _shape_of(v) for k, v in shown.items() if k not in known and not k.startswith("mapped_")}
    beside = {k: _shape_of(v) for k, v in example.items() if main in example and k not in properties(root)}
    fields.update(extra)
    properties(root).update(beside)
    return replace(builtin, root=root, examples=() if extra or beside else builtin.examples)


def _first_object(value: Any) -> dict[str, Any]:
    """Look through lists, and through objects whose keys only number their values."""
    if isinstance(value, dict) and value and all(key.isdigit() for key in value):
        value = list(value.values())
    if isinstance(value, list):
        return _first_object(value[0]) if value else {}
    return value if isinstance(value, dict) else {}


def _shape_of(value: Any, *, is_listed: bool = False) -> JsonSchema:
    if isinstance(value, list):
        objects = [item for item in value if isinstance(item, dict)]
        sample = (
            {key: inner for item in objects for key, inner in item.items()}
            if objects
            else next(iter(value), None)
        )
        return {"type": "array", "items": _shape_of(sample, is_listed=True)}
    if isinstance(value, dict):
        fields = {key: _shape_of(inner) for key, inner in value.items()}
        name = next((key for key in ("question", "name") if key in fields), None)
        # A name identifies a thing, but not one of several measurements of it.
        is_measurement = name == "name" and any(field.get("type") == "number" for field in fields.values())
        if is_listed and name and not is_measurement:
            fields[name] |= {IDENTITY: True, ALIGN: name == "name"}
        return {"type": "object", "properties": fields} if fields else {"type": "object"}
    if isinstance(value, str):
        named = {
            "int": "number",
            "integer": "number",
            "float": "number",
            "number": "number",
            "boolean": "boolean",
        }
        return {"type": named.get(value.strip("<> ").lower(), "string")}
    return {} if value is None else {"type": "boolean" if isinstance(value, bool) else "number"}
