"""Bad cases from gold: a config is run on each correct case's text, and what it gets wrong is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from structsense.cases.lessons import bad_case, mentions_in
from structsense.cases.records import Answer, Case
from structsense.errors import ConfigError
from structsense.gold.records import GoldDocument, GoldMention
from structsense.gold.reviewed import relation_of
from structsense.llm.replies import as_list
from structsense.quality.labels import labels_in, relation_types_in
from structsense.quality.names import label_key, text_key
from structsense.quality.records import Prediction
from structsense.quality.running import GoldFlow, run_over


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
    if not gold:
        return Mistakes([], [])
    task = await _task(gold, settings)
    predictions, _ = await run_over(gold, settings)
    covered = {label_key(name) for name in (relation_types_in if task == "relations" else labels_in)(gold)}
    cases = []
    for document, prediction in zip(gold, predictions, strict=True):
        said, right = (_items(side, task, covered) for side in (prediction, document))
        if not prediction.error and said.keys() != right.keys():
            wrong, missed = ([a[key] for key in a if key not in b] for a, b in ((said, right), (right, said)))
            cases.append(bad_case(task, document.text, {task: wrong}, {task: missed}))
    return Mistakes(cases, [prediction.error for prediction in predictions if prediction.error])


async def _task(gold: Sequence[GoldDocument], settings: Mapping[str, Any]) -> str:
    """A run has not missed what it was not asked for, as one for relations has not the entities outside them."""
    asked = (await GoldFlow(gold, settings).choose_schema())["properties"].keys()
    if asked & {"relations", "triples"} and relation_types_in(gold):
        return "relations"
    if "entities" in asked and labels_in(gold):
        return "entities"
    raise ConfigError(
        f"The config extracts {', '.join(asked)}, which the gold does not mark, so its mistakes cannot be told. "
        "The correct cases were added. Give another config, or none."
    )


def _as_gold(text: str, answer: Answer) -> GoldDocument:
    mentions = tuple(GoldMention(*mention) for mention in mentions_in(answer))
    records = (record for record in as_list(answer.get("relations")) if isinstance(record, dict))
    relations = tuple(filter(None, map(relation_of, records)))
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
