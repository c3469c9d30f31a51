"""How an extraction is put to a small model, which needs examples and plain words, and may never stop."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from structsense.crew.question import as_json
from structsense.llm.request import JsonSchema, estimate_tokens
from structsense.schemas.marks import IDENTITY, MOST, TYPES
from structsense.schemas.reply import QUOTE, quote_key, reply_schema
from structsense.schemas.schema import Example, Schema, element, must_be_quoted, properties, walk

OTHER = "other"
_TOKENS_A_MENTION = 14
_TOKENS_A_RECORD = 40
_LONGEST_QUOTE = 100


@dataclass(frozen=True)
class Wording:
    schema: JsonSchema | None
    type_names: Mapping[str, str] = field(default_factory=dict)
    """How each label or other type is spelled to the model, where that differs from the config."""
    unquoted: Mapping[str, str] = field(default_factory=dict)
    """The keys whose records are not asked for a quote, each with the name of that field."""

    def shown(self, example: Example) -> Example:
        reply = {
            key: _respelled(_without(value, self.unquoted.get(key)), self.type_names)
            for key, value in example.reply.items()
        }
        return Example(example.text, reply)


def simplified(schema: Schema) -> Wording:
    # A name that must stand in the text anchors its record, so a quote would only double the reply.
    unquoted = {
        key: quote_key(element(node)) for key, node in schema.fields.items() if _is_named(element(node))
    }
    names = _plain_words(
        [name for _, node in walk(schema.root) if TYPES in node for name in node.get("enum", ())]
    )
    asked = copy.deepcopy(reply_schema(schema, unquoted))
    for _, node in walk(asked or {}):
        if "enum" in node and all(name in names for name in node["enum"]):
            # Grounding rejects the extra type. Without it, whatever fits no type is forced into one.
            node["enum"] = list(dict.fromkeys([*_respelled(node["enum"], names), OTHER]))
    return Wording(asked, names, unquoted)


def _is_named(record: JsonSchema) -> bool:
    return any(IDENTITY in node and must_be_quoted(node) for node in properties(record).values())


def _plain_words(names: Sequence[str]) -> dict[str, str]:
    """Spell `CELL_TYPE` as "cell type". Grounding reads either spelling."""
    words = {name: name.replace("_", " ").lower() for name in names}
    return words if len(set(words.values())) == len(words) else {name: name for name in words}


def _respelled(value: Any, words: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _respelled(inner, words) for key, inner in value.items()}
    if isinstance(value, list):
        return [_respelled(inner, words) for inner in value]
    return words.get(value, value) if isinstance(value, str) else value


def _without(records: Any, name: str | None) -> Any:
    if isinstance(records, list):
        return [_without(record, name) for record in records]
    return {key: v for key, v in records.items() if key != name} if isinstance(records, dict) else records


def bounded(schema: JsonSchema, text: str) -> JsonSchema:
    """Bound every list by the length of the text, since a small model may repeat itself for ever."""
    schema = copy.deepcopy(schema)
    tokens = estimate_tokens(text)
    for path, node in walk(schema):
        if node.get("type") == "array" and MOST not in node:
            node["maxItems"] = 4 + tokens // (_TOKENS_A_MENTION if path == "entities" else _TOKENS_A_RECORD)
        elif path.rpartition(".")[2] == QUOTE and node.get("type") == "string":
            node["maxLength"] = _LONGEST_QUOTE
    return schema


def full_lists(reply: dict[str, Any], schema: JsonSchema) -> list[list[Any]]:
    """Return the lists that reached their bound: the model had more to say, or went round in a circle."""
    fields = properties(schema)
    main = [key for key in fields if key != "key_terms"] or list(fields)
    return [
        reply[key]
        for key in main
        if MOST not in fields[key]
        and isinstance(reply.get(key), list)
        and len(reply[key]) == fields[key].get("maxItems")
    ]


def repeats_itself(members: list[Any]) -> bool:
    return len(set(map(as_json, _without(members, QUOTE)))) < len(members)
