"""Concept mapping beside text2term and Gilda: accuracy, speed, abstention and the gain from context.

python evaluation/mapping/run.py DATA [--work FOLDER]
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fit import choose_threshold, cross_validate, open_matcher, sample
from peers import PEERS, run_peers
from sets import NOT_BIOLOGY, ONTOLOGIES, SETS, Case, cases_for, install, load_ontology, mappable

from structsense.ontology.builtin import DEFAULTS
from structsense.ontology.embedded import EmbeddedMapper
from structsense.ontology.matching import Matcher
from structsense.ontology.ranker import shipped_ranker
from structsense.ontology.records import Query
from structsense.ontology.words import normal_word

HELD_OUT, SHIPPED = "ours, held out", "ours, as shipped"
SYSTEMS = [HELD_OUT, SHIPPED, *PEERS]


class Answer(NamedTuple):
    case: Case
    curies: list[str]
    score: float = 0.0

    def is_right(self, top: int = 1) -> bool:
        return not self.case.right.isdisjoint(self.curies[:top])


def answers_of(cases: list[Case], ranked) -> list[Answer]:
    return [
        Answer(case, [match.curie for match in matches], matches[0].score if matches else 0.0)
        for case, matches in zip(cases, ranked, strict=True)
    ]


def held_out_answers(matcher: Matcher, cases: list[Case]) -> list[Answer]:
    return answers_of(cases, matcher.match([case.query for case in cases], 5, 0))


def shipped_answers(home: Path, cases: list[Case]) -> tuple[list[Answer], float]:
    """Time the fastest of three calls, as for the peers, each with the model loaded and nothing cached."""
    seconds = []
    for _ in range(3):
        mapper = EmbeddedMapper(home)
        mapper.map([replace(cases[0].query, text="warmupword")])
        normal_word.cache_clear()
        start = time.process_time()
        lookups = mapper.map([case.query for case in cases], top_k=5, min_score=0)
        seconds.append(time.process_time() - start)
    return answers_of(cases, [lookup.matches for lookup in lookups]), min(seconds)


def percent(*groups) -> str:
    """Return the mean of the groups' means, with half its 95% interval."""
    mean = np.mean([np.mean(group) for group in groups])
    error = np.sqrt(sum(np.var(group) / len(group) for group in groups)) / len(groups)
    return f"{100 * mean:.1f} ±{196 * error:.1f}"


def hits(answers: list[Answer], top: int = 1) -> np.ndarray:
    return np.array([answer.is_right(top) for answer in answers], float)


def table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")


def report_accuracy(answers: dict[str, dict[str, list[Answer]]]) -> None:
    rows = []
    for name, groups in (*((group, [group]) for group in SETS), ("Mean", list(SETS))):
        cells = []
        for system in SYSTEMS:
            sets = [answers[system][group] for group in groups]
            cells.append(
                f"{percent(*map(hits, sets))} / {100 * np.mean([hits(s, 5).mean() for s in sets]):.1f}"
            )
        leads = [hits(answers[HELD_OUT][group]) - hits(answers["text2term"][group]) for group in groups]
        rows.append([name, str(sum(map(len, leads))), *cells, percent(*leads)])
    table("Top-1 / top-5, percent", ["Set", "Terms", *SYSTEMS, "Held-out lead over text2term"], rows)


def report_abstention(answers: dict[str, list[Answer]], threshold: float, system: str) -> None:
    pooled = [answer for group in SETS for answer in answers[group]]
    kinds = {kind: found for kind, found in answers.items() if kind not in SETS}
    others = [answer for found in kinds.values() for answer in found]

    def given(found: list[Answer]) -> list[Answer]:
        return [answer for answer in found if answer.score >= threshold]

    rows = [
        ["Mappable terms answered", percent([answer.score >= threshold for answer in pooled])],
        ["Those answers that are right", percent(hits(given(pooled)))],
        [
            f"Answers right, with {len(others)} unmappable terms mixed in",
            percent(hits(given(pooled + others))),
        ],
    ]
    for kind, found in {"all": others, **kinds}.items():
        rows.append([f"Unmappable refused: {kind}", percent([answer.score < threshold for answer in found])])
    table(f"Abstention at {threshold}, {system}", ["Measure", "Percent"], rows)


def report_calibration(answers: dict[str, list[Answer]]) -> None:
    rows = []
    for band in range(5):
        found = [a for group in answers.values() for a in group if min(int(a.score * 5), 4) == band]
        score = f"{100 * np.mean([answer.score for answer in found]):.1f}"
        rows.append([f"{band / 5} to {(band + 1) / 5}", str(len(found)), score, percent(hits(found))])
    table(f"Calibration, {HELD_OUT}", ["Score", "Terms", "Mean score", "Right"], rows)


def report_context(data: Path, matcher: Matcher, answers: dict[str, list[Answer]]) -> None:
    rows = []
    for group in ("ncbi_disease", "bc5cdr_disease"):
        alone = hits(answers[group])
        in_document = hits(held_out_answers(matcher, mappable(data, group, with_context=True)))
        rows.append([group, percent(alone), percent(in_document), percent(in_document - alone)])
    table(f"Top-1 with document context, {HELD_OUT}", ["Set", "Alone", "In its document", "Gain"], rows)


def report_unscoped(home: Path, answers: dict[str, list[Answer]]) -> None:
    """A term with no label meets every default, and so has four chances of a false match."""
    texts = sorted({answer.case.query.text for kind in NOT_BIOLOGY for answer in answers[kind]})
    lookups = EmbeddedMapper(home).map([Query(text, ontologies=DEFAULTS) for text in texts])
    refused = percent([not lookup.matches for lookup in lookups])
    print(f"\nOf {len(texts)} names and grant numbers, refused by all four defaults at once: {refused}")


def benchmark(data: Path, work: Path) -> None:
    store = install(data, work / "home")
    samples = {name: sample(store, name, cases_for(data, name)) for name in ONTOLOGIES}
    rankers = cross_validate(samples)
    matchers = {name: open_matcher(store, name, rankers[name]) for name in ONTOLOGIES}
    answers = {system: {} for system in SYSTEMS}
    speeds = {group: [] for group in SETS}
    for name, part in samples.items():
        groups = {case.group: [] for case in part.cases}
        for case in part.cases:
            groups[case.group].append(case)
        terms = {group: [case.query.text for case in groups[group]] for group in groups if group in SETS}
        for group, cases in groups.items():
            answers[HELD_OUT].setdefault(group, []).extend(held_out_answers(matchers[name], cases))
            found, seconds = shipped_answers(work / "home", cases)
            answers[SHIPPED].setdefault(group, []).extend(found)
            speeds.get(group, []).append(len(cases) / seconds)
        for peer, results in run_peers(work, load_ontology(data, name), terms).items():
            for group, result in results.items():
                answers[peer][group] = list(map(Answer, groups[group], result["ranked"]))
                speeds[group].append(len(groups[group]) / result["seconds"])
    report_accuracy(answers)
    rows = [
        [group, *(f"{speed:,.0f}" for speed in row), f"{row[0] / row[1]:.1f}"]
        for group, row in speeds.items()
    ]
    table("Terms a CPU second", ["Set", "ours", *PEERS, "Times text2term"], rows)
    report_abstention(answers[HELD_OUT], choose_threshold(samples, rankers), HELD_OUT)
    report_abstention(answers[SHIPPED], shipped_ranker().threshold, SHIPPED)
    report_unscoped(work / "defaults", answers[SHIPPED])
    report_calibration(answers[HELD_OUT])
    report_context(data, matchers["medic-2012"], answers[HELD_OUT])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="keep the indexes and the peers' environments here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).absolute()
        work.mkdir(parents=True, exist_ok=True)
        benchmark(arguments.data, work)


if __name__ == "__main__":
    main()
