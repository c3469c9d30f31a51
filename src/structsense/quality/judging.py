"""Measuring a judge: how well its scores tell right items from planted wrong ones."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from structsense import progress
from structsense.config.stages import Stage
from structsense.crew.judge import Case, score_cases
from structsense.crew.judge_measurements import (
    Figures,
    ItemKind,
    Method,
    Separation,
    best_method,
    figures_path,
    keep_figures,
    methods_of,
)
from structsense.crew.run import Run
from structsense.errors import ConfigError, ModelError
from structsense.facts.findings import Verdict
from structsense.facts.format import Part
from structsense.quality.evaluating import Gold, load_gold
from structsense.quality.intervals import auroc
from structsense.quality.labels import LabelMap, renamed
from structsense.quality.planting import RIGHT, Family, plant_entities, plant_relations
from structsense.quality.running import GoldFlow

ITEMS = 100
FEWEST_TO_KEEP = 30

Scores = list[dict[str, float]]
"""For each family, the score of each member that got one."""


class JudgeTrial(Part):
    """One kind of item, asked about in one way."""

    kind: ItemKind
    method: Method
    overall: Separation
    by_fault: dict[str, Separation]
    unscored: int
    is_chosen: bool = False
    """Whether this is the better way to ask."""


class JudgeReport(Part):
    judge_report_version: Literal[1] = 1
    model: str
    trials: list[JudgeTrial]
    notes: list[str]


async def measure_judge(
    gold: Gold,
    config: str | Path | Mapping[str, Any] | None = None,
    *,
    items: int = ITEMS,
    seed: int = 0,
    label_map: LabelMap | None = None,
    keep: bool = True,
    **settings: Any,
) -> JudgeReport:
    """Have the config's judge score `items` right items of each kind, and their wrong copies.

    With `keep`, later runs with the same judge model go by the outcome.
    """
    documents = renamed(load_gold(gold), label_map or {})
    trials, notes = [], []
    async with GoldFlow(documents, {"config": config, **settings}).judging() as (run, stage):
        planted: dict[ItemKind, list[Family]] = {
            "entities": await asyncio.to_thread(plant_entities, documents, run.mapper, items, seed),
            "records": plant_relations(documents, items, seed),
        }
        for kind, families in planted.items():
            if not (families := [family for family in families if len(family.items) > 1]):
                continue
            for method in methods_of(stage):
                try:
                    trials.append(trial_of(kind, method, *await score_families(run, stage, families, method)))
                except ModelError as error:
                    if method == methods_of(stage)[0]:
                        raise
                    notes.append(f"For {kind}, {method} could not be measured: {error}")
    if not trials:
        raise ConfigError(
            "No fault could be planted in this gold. It needs mentions or relations in sentences."
        )
    figures: Figures = {}
    for trial in trials:
        figures.setdefault(trial.kind, {})[trial.method] = trial.overall
    for trial in trials:
        trial.is_chosen = trial.method == best_method(stage, figures[trial.kind])
    if keep:
        notes += _keep(figures, stage, run.environment.home)
    return JudgeReport(model=stage.endpoint.name, trials=trials, notes=notes)


async def score_families(
    run: Run, stage: Stage, families: Sequence[Family], method: Method
) -> tuple[Scores, int]:
    """Return the scores, and the number of items that got none.

    A judge that saw an item beside its wrong copy would have it easy, so each round takes one of a family.
    """
    scores: Scores = [{} for _ in families]
    failures: list[ModelError] = []
    members = [list(family.items.items()) for family in families]
    rounds = max(map(len, members))
    with progress.step(f"Judging by {method}", sum(map(len, members))) as advance:
        # One item first, since an endpoint without log-probabilities would fail every call.
        [probe] = await score_cases(
            run, stage, [Case(families[0].document, members[0][0][1])], method, lambda _: None
        )
        if isinstance(probe, ModelError):
            raise probe
        for turn in range(rounds):
            drawn = [(n, *own[at]) for n, own in enumerate(members) if (at := (n + turn) % rounds) < len(own)]
            cases = [Case(families[number].document, item) for number, _, item in drawn]
            verdicts = await score_cases(run, stage, cases, method, advance)
            for (number, fault, _), verdict in zip(drawn, verdicts, strict=True):
                if not isinstance(verdict, Verdict):
                    failures.append(verdict)
                elif verdict.score is not None:
                    scores[number][fault] = verdict.score
    if not any(RIGHT in family and len(family) > 1 for family in scores):
        raise failures[0]
    return scores, len(failures)


def trial_of(kind: ItemKind, method: Method, scores: Scores, unscored: int) -> JudgeTrial:
    def separation(faults: Sequence[str]) -> Separation:
        # Only items with such a copy are compared: those with concepts, say, may all be scored lower.
        families = [family for family in scores if RIGHT in family and family.keys() & faults]
        wrong = [[family[fault] for fault in faults if fault in family] for family in families]
        area, interval = auroc([family[RIGHT] for family in families], wrong)
        return Separation(auroc=area, interval=interval, items=len(families))

    faults = sorted({fault for family in scores if RIGHT in family for fault in family} - {RIGHT})
    by_fault = {fault: separation([fault]) for fault in faults}
    return JudgeTrial(
        kind=kind, method=method, overall=separation(faults), by_fault=by_fault, unscored=unscored
    )


def _keep(figures: Figures, stage: Stage, home: Path | None) -> list[str]:
    enough = {
        kind: ways for kind, ways in figures.items() if min(s.items for s in ways.values()) >= FEWEST_TO_KEEP
    }
    notes = [
        f"The figure for {kind} is not kept for later runs: it rests on fewer than {FEWEST_TO_KEEP} right items."
        for kind in figures
        if kind not in enough
    ]
    if enough:
        keep_figures(stage.endpoint, home, enough)
        notes.append(
            f"Later runs with this judge go by these figures, kept in {figures_path(stage.endpoint, home)}."
        )
    return notes
