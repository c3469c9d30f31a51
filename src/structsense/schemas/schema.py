"""A schema as the pipeline uses it: plain JSON Schema with its references filled in."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from structsense.errors import ConfigError
from structsense.llm.request import JsonSchema
from structsense.schemas.marks import ALIGN, ENTITY, IDENTITY, QUOTED, TYPES

FORMAT_VERSION = 1
MENTION_KEYS = ("entities", "key_terms")
"""Top-level keys whose items are mentions, found at every place they occur. Any other key holds records."""
TEXT_KEYS = ("entity", "text", "term", "mention", "name", "entity_text", "entity_name")
LABEL_KEYS = ("label", "type", "entity_type", "category")


@dataclass(frozen=True)
class Example:
    text: str
    reply: Any


@dataclass(frozen=True)
class Schema:
    name: str
    root: JsonSchema
    """An object. With no properties it takes whatever the model gives."""
    task_type: str = "structured_extraction"
    examples: tuple[Example, ...] = ()

    @property
    def description(self) -> str:
        return str(self.root.get("description", ""))

    @property
    def fields(self) -> dict[str, JsonSchema]:
        return properties(self.root)

    @property
    def lists_mentions(self) -> bool:
        """Whether the reply grows with every sentence, so that a model must read a little at a time."""
        return any(key in self.fields for key in MENTION_KEYS) or any(ENTITY in n for _, n in walk(self.root))

    @property
    def is_only_lists(self) -> bool:
        """Whether nothing in it is said of the document as a whole."""
        return all(node.get("type") == "array" for node in self.fields.values())

    @property
    def is_aligned(self) -> bool:
        return self.lists_mentions or any(node.get(ALIGN) for _, node in walk(self.root))

    def constrained(self, types: Mapping[str, Sequence[str]]) -> "Schema":
        """Hold the fields marked with each option, such as `labels`, to that option's values."""
        root = copy.deepcopy(self.root)
        for option, values in types.items():
            nodes = [node for _, node in walk(root) if node.get(TYPES) == option]
            if not nodes:
                raise ConfigError(
                    f"The schema '{self.name}' has no field that `{option}` applies to. Remove it."
                )
            for node in nodes:
                node["enum"] = list(values)
        return replace(self, root=root)

    def to_json(self) -> JsonSchema:
        examples = [{"text": example.text, "reply": example.reply} for example in self.examples]
        own = {"title": self.name, "x-format-version": FORMAT_VERSION, "x-task-type": self.task_type}
        return own | self.root | ({"x-examples": examples} if examples else {})


def properties(node: JsonSchema) -> dict[str, JsonSchema]:
    found: dict[str, JsonSchema] = node.get("properties", {})
    return found


def element(node: JsonSchema) -> JsonSchema:
    """Return the schema of a list's items, or the node itself if it is no list."""
    return node.get("items", {}) if node.get("type") == "array" else node


def walk(node: JsonSchema, path: str = "") -> Iterator[tuple[str, JsonSchema]]:
    yield path, node
    for name, inner in properties(node).items():
        yield from walk(inner, f"{path}.{name}" if path else name)
    for inner in [node["items"]] if "items" in node else node.get("anyOf", ()):
        yield from walk(inner, path)


def must_be_quoted(node: JsonSchema) -> bool:
    is_free_text = node.get("type") == "string" and "enum" not in node
    return bool(node.get(QUOTED, ENTITY in node or (is_free_text and IDENTITY in node)))
