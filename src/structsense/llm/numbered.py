"""Replies that answer a numbered list by number, so that the model retypes nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from structsense.llm.replies import as_list, unwrap
from structsense.llm.reply_schemas import INTEGER, array_of, object_of
from structsense.llm.request import InvalidReply, JsonSchema


def numbered_schema(key: str, fields: Mapping[str, JsonSchema], numbers: Sequence[int]) -> JsonSchema:
    """One answer a number. The embedded model is held to that; hosted ones get only the answer's shape."""
    slots = [object_of(id={"const": number}, **fields) for number in numbers]
    answers = array_of(
        object_of(id=INTEGER, **fields), prefixItems=slots, minItems=len(slots), maxItems=len(slots)
    )
    return object_of(**{key: answers})


def number_of(value: Any, count: int) -> int | None:
    """Return the item that a model's `id` names, if there is one."""
    text = str(value).strip()
    return int(text) if text.isdecimal() and len(text) < 10 and 1 <= int(text) <= count else None


def answers_by_id(
    reply: Any, key: str, count: int, is_usable: Callable[[int, dict[str, Any]], bool]
) -> dict[int, dict[str, Any]]:
    """Return the usable answers to items 1 to `count`. The caller asks again for the rest."""
    answers: dict[int, dict[str, Any]] = {}
    for answer in as_list(unwrap(reply, [key]).get(key)):
        number = number_of(answer.get("id"), count) if isinstance(answer, dict) else None
        if number and is_usable(number, answer):
            answers.setdefault(number, answer)
    if not answers:
        raise InvalidReply(f'"{key}" has no valid answer to any numbered item')
    return answers
