"""Read a task's type and schema from its description and `expected_output`, without a model."""

import copy
import re
from dataclasses import replace
from typing import Any

from structsense.errors import ModelError
from structsense.llm.replies import json_values, unnumbered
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
_ASKS_FOR = r"\b(?:extract|identify|find|list|get|give|detect|annotate|return)\w*"
# A word in passing ("keep its relationship to the sentence", "adverse events") does not make the task.
_BY_WORD = (
    ("event_extraction", r"\bevents? extraction\b"),
    (
        "relation_extraction",
        r"\b(?:relation(?:ship)?|triple|triplet)s? (?:extraction|(?:between|among) (?:\w+ ){0,3}entit)"
        rf"|{_ASKS_FOR}(?: \w+,?){{0,5}} (?:relation(?:ship)?|triple|triplet)s?\b(?! to\b)",
    ),
    ("ner", r"\b(?:named entit(?:y|ies)|ner)\b"),
    ("resource", r"\A(?=.*\bresources?\b).*\b(?:extract\w*|datasets?|tools?|models?)\b"),
    ("ner", r"\b(?:entity|entities)\b"),
    ("keyphrase_extraction", r"\bkey ?(?:phrase|word|term)s?\b"),
    ("structured_extraction", r"\bstructured extractions?\b"),
    ("event_extraction", rf"{_ASKS_FOR}(?: \w+){{0,3}} events?\b"),
)
_ENDS = (("head", "tail"), ("subject", "object"), ("source", "target"), ("entity1", "entity2"))
_ELLIPSIS = re.compile(r'("(?:[^"\\]|\\.)*")|,?\s*(?:\.\.\.|…)')


def detect_task_type(description: str, expected_output: str = "") -> str:
    """Go by the keys that `expected_output` asks for, then by whole words of the description."""
    example = _unwrapped(example_in(expected_output))
    keys = [*example, *(key for value in example.values() for key in _first_object(value) if key == "entity")]
    for task_type, pattern in _BY_KEY.items():
        if any(re.fullmatch(pattern, key) for key in keys):
            return task_type
    words = re.sub(r"[\s_-]+", " ", description.lower())
    return next((task_type for task_type, pattern in _BY_WORD if re.search(pattern, words)), "extraction")


def example_in(expected_output: str) -> dict[str, Any]:
    """Return the JSON object that the text shows, or an empty one."""
    text = _ELLIPSIS.sub(lambda match: match[1] or "", expected_output)
    if "{{" in text:  # braces doubled for str.format
        text = text.replace("{{", "{").replace("}}", "}")
    try:
        example = next(filter(None, json_values(text)), None)
    except ModelError:
        return {}
    return example if isinstance(example, dict) else {"items": example} if example else {}


def derive_schema(expected_output: str, task_type: str, builtin: Schema | None) -> Schema | None:
    """Return the schema that `expected_output` shows, or `builtin` if it shows no fields of its own."""
    example = example_in(expected_output)
    if example.get("type") == "object" and isinstance(example.get("properties"), dict):
        return replace(from_json_schema(example, "expected_output"), task_type=task_type)
    if builtin and task_type in ("ner", "resource"):
        return _extended(builtin, _unwrapped(example))
    if builtin and (not example or task_type == "keyphrase_extraction"):
        return builtin
    if not example:
        return None
    shape = _shape_of(example)
    for key, value in example.items():  # a list that is named but not shown
        if value == [] and key == "entities":
            properties(shape)[key] = _shape_of([{"entity": "", "label": ""}])
        elif value == [] and builtin and re.fullmatch(_BY_KEY.get(task_type, "key_terms"), key):
            properties(shape)[key] = next(iter(builtin.fields.values()))
    if task_type == "relation_extraction":
        for node in properties(shape).values():
            _mark_ends(properties(element(node)))
    return replace(from_json_schema(shape, "expected_output"), task_type=task_type)


def _unwrapped(example: dict[str, Any]) -> dict[str, Any]:
    inner = next(iter(example.values())) if len(example) == 1 else None
    return inner if isinstance(inner, dict) and inner.keys() & {"entities", "resources"} else example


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
    objects = [_first_object(example[main])] if main in example else map(_first_object, example.values())
    # Not any object will do: one of lists is entities grouped by label, and another may be about the paper.
    shown = next((found for found in objects if found.keys() & {*TEXT_KEYS, "resource_name"}), {})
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
    if isinstance(value, dict) and value and (items := unnumbered(value)) is not None:
        value = items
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
            is_code = "text" in fields or "_" in str(value[name])  # such as phq9_1, which the model makes up
            marks = {IDENTITY: "occurrence"} if name == "question" else {IDENTITY: True, ALIGN: True}
            fields[name] |= {} if is_code else marks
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
