"""Find a questionnaire in a result, under the built-in schema's keys or the like keys of a user's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from structsense.errors import ConfigError
from structsense.export.contents import Contents, Leaf, Tree, as_text, leaves, plain

Fields = dict[str, Tree]

_QUESTION = ("question", "questiontext")
_OPTIONS = ("responseoptions", "options", "choices")
_SCORES = ("scores", "scoring", "compute")
_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d+)?")
_PRINTED_NUMBER = re.compile(r"(?:\A|\n)[ (|]*(?:Q ?)?(\d{1,3})(?:[.):]\s*\|?| \|) *\Z")


@dataclass(frozen=True)
class Choice:
    name: str
    value: float | str | None


@dataclass(frozen=True)
class Question:
    text: str
    input_type: str | None
    choices: tuple[Choice, ...]
    is_multiple: bool
    own_id: str | None
    printed_number: int | None
    """The number that stands before it in the document."""
    fields: Fields

    @property
    def scores(self) -> list[float]:
        """The values of its choices, if each has a number."""
        numbers = [choice.value for choice in self.choices if isinstance(choice.value, int | float)]
        return numbers if len(numbers) == len(self.choices) else []


@dataclass(frozen=True)
class Questionnaire:
    title: str | None
    preamble: str | None
    description: str | None
    questions: list[Question]
    rules: list[Fields]
    """The scoring, as it was extracted."""
    rest: list[Leaf]
    """Every value outside the questions and the rules."""


def read_questionnaire(contents: Contents) -> Questionnaire:
    objects = [found for entry in contents.entries for found in _objects(entry.key, entry.fields)]
    questions = [
        _question(fields, contents.document.text) for _, fields in objects if text_at(fields, *_QUESTION)
    ]
    if not questions:
        raise ConfigError(
            "This result has no items with a `question`, so it is no questionnaire. "
            "Extract with --schema questionnaire, or choose another format."
        )
    rules = [fields for key, fields in objects if _spelling(key) in _SCORES and not pick(fields, *_SCORES)]
    placed = {id(leaf) for fields in (*rules, *(q.fields for q in questions)) for leaf in leaves(fields)}
    heads = [
        fields
        for key, fields in sorted(objects, key=lambda pair: _spelling(pair[0]) != "activity")
        if any(id(leaf) not in placed for leaf in leaves(fields))
    ]

    def first(*names: str) -> str | None:
        return next(filter(None, (text_at(fields, *names) for fields in heads)), None)

    return Questionnaire(
        title=first("preflabel", "title", "name") or contents.document.title,
        preamble=first("preamble", "instructions", "instruction"),
        description=first("description"),
        questions=questions,
        rules=rules,
        rest=[leaf for entry in contents.entries for leaf in leaves(entry.fields) if id(leaf) not in placed],
    )


def pick(tree: Tree, *names: str) -> Tree:
    """Return the first of these fields that is filled, however its name is cased or parted."""
    fields = {_spelling(key): inner for key, inner in tree.items()} if isinstance(tree, dict) else {}
    return next((fields[name] for name in names if fields.get(name)), None)


def text_at(tree: Tree, *names: str) -> str | None:
    value = plain(pick(tree, *names))
    if isinstance(value, dict):  # a language map
        value = value.get("en") or next(filter(None, value.values()), None)
    return None if value is None or isinstance(value, list | dict) else as_text(value)


def as_number(value: Any) -> Any:
    """Return "2" and 2.0 as 2, and anything that is no number as it is."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _objects(key: str, tree: Tree) -> Iterator[tuple[str, Fields]]:
    if isinstance(tree, list):
        for member in tree:
            yield from _objects(key, member)
    elif isinstance(tree, dict):
        yield key, tree
        for name, inner in tree.items():
            yield from _objects(name, inner)


def _question(fields: Fields, document: str) -> Question:
    options = pick(fields, *_OPTIONS)
    listed = pick(options, *_OPTIONS) or options
    input_type = text_at(fields, "inputtype", "type") or text_at(pick(fields, "ui"), "inputtype")
    input_type = input_type and _spelling(input_type)
    asked = [leaf.evidence for leaf in leaves(pick(fields, *_QUESTION)) if leaf.evidence]
    start = next((quote.start for proof in asked for quote in proof.quotes), 0)
    number = _PRINTED_NUMBER.search(document[max(start - 16, 0) : start])
    choices = filter(None, map(_choice, listed if isinstance(listed, list) else ()))
    return Question(
        text=text_at(fields, *_QUESTION) or "",
        input_type=input_type,
        choices=tuple(choices),
        is_multiple=input_type == "checkbox" or plain(pick(options, "multiplechoice")) is True,
        own_id=text_at(fields, "id", "variablename"),
        printed_number=int(number[1]) if number else None,
        fields=fields,
    )


def _choice(tree: Tree) -> Choice | None:
    if isinstance(tree, Leaf):
        return Choice(as_text(tree.value), None)
    value = text_at(tree, "value", "score")
    name = text_at(tree, "name", "label", "text") or value
    return Choice(name, as_number(value)) if name else None


def _spelling(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
