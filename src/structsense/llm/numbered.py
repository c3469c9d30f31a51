"""Replies that answer a numbered list by number, so that the model retypes nothing."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from structsense.errors import ModelError
from structsense.llm.replies import as_list, unwrap
from structsense.llm.reply_schemas import INTEGER, array_of, object_of
from structsense.llm.request import InvalidReply, JsonSchema, TooBig

T = TypeVar("T")
Answer = TypeVar("Answer")

ROUNDS = 3


def numbered_schema(
    key: str, slots: Sequence[Mapping[str, JsonSchema]], shape: Mapping[str, JsonSchema]
) -> JsonSchema:
    """One answer for each slot, in order. The embedded model is held to that; hosted ones get only `shape`."""
    numbered = [object_of(id={"const": number}, **fields) for number, fields in enumerate(slots, 1)]
    answers = array_of(
        object_of(id=INTEGER, **shape), prefixItems=numbered, minItems=len(slots), maxItems=len(slots)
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
    given = [answer for answer in as_list(unwrap(reply, [key]).get(key)) if isinstance(answer, dict)]
    ids = {str(answer.get("id")) for answer in given}
    if "0" in ids and str(count) not in ids:
        raise InvalidReply("it numbers the items from 0, and they are numbered from 1")
    for answer in given:
        number = number_of(answer.get("id"), count)
        if number and is_usable(number, answer):
            answers.setdefault(number, answer)
    if not answers:
        raise InvalidReply(f'"{key}" has no valid answer to any numbered item')
    return answers


def in_batches(
    items: Sequence[T], most: int, lengths: Sequence[int] = (), room: int = 0
) -> list[Sequence[T]]:
    """Cut into even batches of at most `most` items, whose `lengths` add up to at most `room`."""
    size = math.ceil(len(items) / math.ceil(len(items) / most)) if items else 0
    batches: list[Sequence[T]] = []
    start = used = 0
    for index in range(len(items)):
        length = lengths[index] if lengths else 0
        if index > start and (index - start == size or used + length > room):
            batches.append(items[start:index])
            start, used = index, 0
        used += length
    return [*batches, items[start:]] if items else []


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but one failure cancels the rest, so that no call outlives its run."""
    tasks = [asyncio.ensure_future(piece) for piece in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def answer_all(
    batches: Sequence[Sequence[T]],
    ask: Callable[[Sequence[T]], Awaitable[Mapping[int, Answer]]],
    advance: Callable[[int], None] = lambda _count: None,
) -> list[Answer | ModelError]:
    """Return, for every item in order, its answer or why it has none. `ask` numbers a batch's items from 1."""

    async def answer(batch: Sequence[T], rounds: int) -> list[Answer | ModelError]:
        try:
            answers = await ask(batch)
        except ModelError as error:
            if not isinstance(error, TooBig) or len(batch) == 1:
                return [error] * len(batch)
            middle = len(batch) // 2
            first, second = await together([answer(batch[:middle], rounds), answer(batch[middle:], rounds)])
            return first + second
        advance(len(answers))
        missing = [item for number, item in enumerate(batch, 1) if number not in answers]
        given_up: list[Answer | ModelError] = [ModelError("the model left it out each time")] * len(missing)
        late = iter(await answer(missing, rounds - 1) if missing and rounds > 1 else given_up)
        return [answers[number] if number in answers else next(late) for number in range(1, len(batch) + 1)]

    return [
        outcome for part in await together(answer(batch, ROUNDS) for batch in batches) for outcome in part
    ]
