"""From an extracted scoring rule to the questions it adds up. A rule that could be wrong is refused."""

import re
from dataclasses import dataclass
from typing import Any

from structsense.export.contents import leaves
from structsense.export.questionnaire import Fields, Question, as_number, pick, text_at
from structsense.facts.format import Result


class Unusable(ValueError):
    """The message says why the rule is left out."""


@dataclass(frozen=True)
class Score:
    is_mean: bool
    members: list[int]
    """Indexes into the questions."""
    supplements: list[int]
    """Questions with numbers for their choices that a score of all items passes over."""


def read_score(rule: Fields, questions: list[Question], result: Result) -> Score:
    method = (text_at(rule, "method") or "").lower()
    named = [leaf.value for leaf in leaves(pick(rule, "items"))]
    if not method and (expression := text_at(rule, "jsexpression", "expression", "formula")):
        method, named = "sum", [part.strip() for part in expression.split("+")]
    if method not in ("sum", "mean", "average"):
        raise Unusable("it is neither a sum nor a mean")
    if any(problem.start is not None or problem.scope == "full" for problem in result.errors):
        raise Unusable("part of the document was not read, so items may be missing")
    members = _named(named, questions, result) if named else _all_scored(questions)
    for index in members:
        if not questions[index].scores or questions[index].is_multiple:
            raise Unusable(f"item {index + 1} is no single choice among numbers")
    scored = set() if named else {index for index, question in enumerate(questions) if question.scores}
    return Score(method != "sum", members, sorted(scored - {*members}))


def _all_scored(questions: list[Question]) -> list[int]:
    """A question with no number among numbered ones is a supplement, as on most clinical scales."""
    numbered = _by_printed_number(questions)
    if numbered and len(numbered) != max(numbered) - min(*numbered, 1) + 1:
        raise Unusable("the document's numbers show that an item is missing")
    members = [index for index in numbered.values() or range(len(questions)) if questions[index].scores]
    if not members:
        raise Unusable("no item has numbers for its choices")
    scales = {frozenset(choice.name for choice in questions[index].choices) for index in members}
    for index in set(numbered.values() or range(len(questions))) - set(members):
        if frozenset(choice.name for choice in questions[index].choices) in scales:
            raise Unusable(
                f"item {index + 1} has the same choices as the scored items, but not their numbers"
            )
    return members


def _named(names: list[object], questions: list[Question], result: Result) -> list[int]:
    places: dict[Any, int] = _by_printed_number(questions)
    # Counting from the top is safe only if no question fell out of the list.
    if not places and not any(_is_question(entry.item) for entry in result.rejected):
        places = {index + 1: index for index in range(len(questions))}
    ids = [question.own_id for question in questions]
    if len(set(ids)) == len(ids):
        places |= {as_number(own): index for index, own in enumerate(ids) if own}
    for name in names:
        if as_number(name) not in places:
            raise Unusable(f"it cannot be told which item '{name}' is")
    return list(dict.fromkeys(places[as_number(name)] for name in names))


def _by_printed_number(questions: list[Question]) -> dict[int, int]:
    """Empty unless most questions have a number, and no two the same."""
    pairs = [(q.printed_number, index) for index, q in enumerate(questions) if q.printed_number is not None]
    return dict(pairs) if len(dict(pairs)) == len(pairs) > len(questions) / 2 else {}


def _is_question(item: object) -> bool:
    fields = item if isinstance(item, dict) else {}
    inner = fields.get("value") if "field" in fields else fields
    return isinstance(inner, dict) and any(re.match("question", key, re.I) for key in inner)
