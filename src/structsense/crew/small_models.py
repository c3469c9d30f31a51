"""What a small model's reply schema needs beyond a large one's."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from structsense.crew.question import as_json
from structsense.llm.request import JsonSchema, TooBig, estimate_tokens
from structsense.schemas.schema import properties, walk

OTHER = "other"
_TOKENS_AN_ITEM = 12


def plain_words(names: Iterable[str]) -> dict[str, str]:
    """Spell `CELL_TYPE` as "cell type", which a small model knows. Grounding reads either spelling."""
    words = {name: name.replace("_", " ").lower() for name in names}
    return words if len(set(words.values())) == len(words) else {name: name for name in words}


def respelled(value: Any, words: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: respelled(inner, words) for key, inner in value.items()}
    if isinstance(value, list):
        return [respelled(inner, words) for inner in value]
    return words.get(value, value) if isinstance(value, str) else value


def with_way_out(schema: JsonSchema, words: Mapping[str, str]) -> JsonSchema:
    """Offer the types in plain words, and one more that grounding rejects, so that none is forced on a misfit."""
    schema = copy.deepcopy(schema)
    for _, node in walk(schema):
        if "enum" in node and all(name in words for name in node["enum"]):
            node["enum"] = list(dict.fromkeys([*respelled(node["enum"], words), OTHER]))
    return schema


def bounded(schema: JsonSchema, text: str) -> JsonSchema:
    """Bound every list by the length of the text, since a small model may repeat itself for ever."""
    schema = copy.deepcopy(schema)
    most = 4 + estimate_tokens(text) // _TOKENS_AN_ITEM
    for _, node in walk(schema):
        if node.get("type") == "array":
            node["maxItems"] = most
    if key_terms := len(properties(schema)) > 1 and properties(schema).get("key_terms"):
        key_terms["maxItems"] = most // 3
    return schema


def refuse_full_lists(reply: dict[str, Any], schema: JsonSchema, *, may_repeat: bool) -> None:
    """A list that reached its bound had more to say, or went round in a circle before the end of the text."""
    for key, node in properties(schema).items():
        members = reply.get(key)
        is_main = key != "key_terms" or len(properties(schema)) == 1
        if is_main and isinstance(members, list):
            count = len(set(map(as_json, members))) if may_repeat else len(members)
            if count == node.get("maxItems"):
                raise TooBig("the reply reached the limit on its length", as_json(reply))
