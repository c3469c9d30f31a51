"""Cases from checked answers. Code writes their reasoning, so that no unchecked word of a model enters one."""

import json
from collections.abc import Iterator
from typing import Any

from structsense.cases.records import Answer, Case
from structsense.llm.replies import as_list


def correct_case(task: str, text: str, answer: Answer) -> Case:
    steps = [_step(text, item) for item in items_in(answer)]
    return Case(task, text, answer, (*steps, f"Nothing{' else' if steps else ''} in the text is asked for."))


def bad_case(task: str, text: str, mistake: Answer, answer: Answer, remark: str | None = None) -> Case:
    """`answer` is what should have been said in place of `mistake`. Either may be empty."""
    wrong = [item for item in items_in(mistake) if item not in items_in(answer)]
    right = [item for item in items_in(answer) if item not in items_in(mistake)]
    notes = []
    for item in wrong:
        better = next((other for other in right if _is_akin(item, other)), None)
        if better is not None:
            right.remove(better)
        notes.append(_reflection(item, better))
    notes += [f"{_shown(item)} was missed." for item in right]
    return Case(task, text, answer, (*notes, *filter(None, [remark])), mistake)


def items_in(answer: Answer) -> list[Any]:
    return [
        item if isinstance(item, dict) or key == "key_terms" else {key: item}
        for key, items in answer.items()
        for item in as_list(items)
    ]


def mentions_in(answer: Answer) -> Iterator[tuple[str, str]]:
    """Yield each entity's text and label."""
    return ((item["entity"], item["label"]) for item in as_list(answer.get("entities")) if _is_mention(item))


def _is_mention(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() >= {"entity", "label"}


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _shown(item: Any) -> str:
    return f"{_quoted(item['entity'])} ({item['label']})" if _is_mention(item) else _quoted(item)


def _step(text: str, item: Any) -> str:
    if not _is_mention(item):
        return f"The text states {_shown(item)}."
    before, found, after = text.partition(item["entity"])
    around = " ".join([*before.split()[-3:], f"[{found}]", *after.split()[:3]]) if found else item["entity"]
    return f"In {_quoted(around)}, the mention is {_quoted(item['entity'])} and its label is {item['label']}."


def _is_akin(wrong: Any, right: Any) -> bool:
    if _is_mention(wrong) and _is_mention(right):
        return wrong["entity"] in right["entity"] or right["entity"] in wrong["entity"]
    if isinstance(wrong, dict) and isinstance(right, dict):
        return 2 * sum(right.get(name) == value for name, value in wrong.items()) > len(wrong)
    return False


def _reflection(wrong: Any, right: Any) -> str:
    if right is None:
        return f"{_shown(wrong)} should have been left out."
    if not _is_mention(wrong):
        fields = [name for name in {**wrong, **right} if wrong.get(name) != right.get(name)]
        mended = ", ".join(f"{name} is {_quoted(right.get(name))}" for name in fields)
        return f"{_shown(wrong)} is wrong: {mended}."
    if wrong["entity"] == right["entity"]:
        return f"{_quoted(wrong['entity'])} is {right['label']} here, not {wrong['label']}."
    fault = "cut short" if wrong["entity"] in right["entity"] else "too long"
    return f"{_shown(wrong)} is {fault}: the mention is {_shown(right)}."
