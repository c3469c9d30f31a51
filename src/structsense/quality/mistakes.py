"""Bad cases from gold: a config is run on each correct case's text, and what it gets wrong is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from structsense.cases.lessons import bad_case, mentions_in
from structsense.cases.records import Answer, Case
from structsense.gold.records import GoldDocument, GoldMention, GoldRelation
from structsense.quality.labels import labels_in, relation_types_in
from structsense.quality.names import label_key, text_key
from structsense.quality.records import Prediction
from structsense.quality.running import run_over


@dataclass(frozen=True)
class Mistakes:
    cases: list[Case]
    errors: list[str]
    """One for each text that was not read whole."""


async def find_mistakes(correct: Sequence[Case], settings: Mapping[str, Any]) -> Mistakes:
    answers: dict[str, Answer] = {}
    for case in correct:
        if case.kind == "correct" and case.task in ("entities", "relations"):
            answers.setdefault(case.text, {}).update(case.answer)
    gold = [_as_gold(text, answer) for text, answer in answers.items()]
    predictions = (await run_over(gold, settings))[0] if gold else []
    # A run for relations finds only the entities that are their ends, so it has not missed the others.
    task = "relations" if relation_types_in(predictions) else "entities"
    covered = {label_key(name) for name in (relation_types_in if task == "relations" else labels_in)(gold)}
    cases = []
    for document, prediction in zip(gold, predictions, strict=True):
        said, right = (_items(side, task, covered) for side in (prediction, document))
        if not prediction.error and said.keys() != right.keys():
            wrong, missed = ([a[key] for key in a if key not in b] for a, b in ((said, right), (right, said)))
            cases.append(bad_case(task, document.text, {task: wrong}, {task: missed}))
    return Mistakes(cases, [prediction.error for prediction in predictions if prediction.error])


def _as_gold(text: str, answer: Answer) -> GoldDocument:
    mentions = tuple(GoldMention(*mention) for mention in mentions_in(answer))
    relations = tuple(GoldRelation(r["head"], r["relation"], r["tail"]) for r in answer.get("relations", ()))
    return GoldDocument("case", text, mentions, relations)


def _items(side: GoldDocument | Prediction, task: str, covered: set[str]) -> dict[tuple[str, ...], Answer]:
    """Key each item by its type and words. The gold cannot speak against a type that it never uses."""
    items: dict[tuple[str, ...], Answer]
    if task == "entities":
        items = {
            (label_key(m.label), text_key(m.text)): {"entity": m.text, "label": m.label}
            for m in side.mentions
        }
    else:
        items = {
            (label_key(r.relation), text_key(r.head), text_key(r.tail)): {
                "head": r.head,
                "relation": r.relation,
                "tail": r.tail,
            }
            for r in side.relations
        }
    return {key: item for key, item in items.items() if key[0] in covered}
