"""Fit the ranker's weights and threshold, and write them into the package.

python evaluation/mapping/fit.py DATA
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sets import ONTOLOGIES, Case, cases_for, install

import structsense.ontology
from structsense.ontology.matching import Matcher
from structsense.ontology.ranker import FIXED_WEIGHTS, Ranker, chances, shipped_ranker
from structsense.ontology.store import OntologyStore

DECAY = 2e-3
STEPS = 800
BATCHES = 16
UNMAPPABLE_WEIGHT = 0.25
"""Of an ontology's unmappable terms together, where one set of mentions weighs 1."""


@dataclass(frozen=True)
class Sample:
    """One ontology's cases, with a row for every candidate name."""

    cases: list[Case]
    features: dict[str, np.ndarray]
    terms: np.ndarray
    concepts: np.ndarray
    is_right: np.ndarray


def open_matcher(store: OntologyStore, ontology: str, ranker: Ranker) -> Matcher:
    info, index = store.open(ontology)
    return Matcher(info, index, store.embedder(info), ranker)


def sample(store: OntologyStore, ontology: str, cases: list[Case]) -> Sample:
    matcher = open_matcher(store, ontology, shipped_ranker())
    found, features = matcher.candidates([case.query for case in cases])
    concepts = matcher.index.names.concepts[found.names]
    pairs = zip(found.terms.tolist(), concepts.tolist(), strict=True)
    is_right = np.array([matcher.index.curies[concept] in cases[term].right for term, concept in pairs])
    return Sample(cases, features, found.terms, concepts, is_right)


def fit(samples: list[Sample]) -> Ranker:
    """Maximise the likelihood of the right concept, or of "none" where it is not among the candidates."""
    names = [name for name in samples[0].features if name not in FIXED_WEIGHTS]
    rows = np.vstack([np.column_stack([part.features[name] for name in names]) for part in samples])
    mean, deviation = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.2)
    rows = np.column_stack([(rows - mean) / deviation, np.ones(len(rows))])
    firsts = np.cumsum([0, *(len(part.cases) for part in samples)])
    terms = np.concatenate([part.terms + first for part, first in zip(samples, firsts, strict=False)])
    concepts = np.concatenate([part.concepts for part in samples])
    is_right = np.concatenate([part.is_right for part in samples])
    weights = np.concatenate([_weights(part.cases) for part in samples])
    weights *= BATCHES / weights.sum()
    competes = np.concatenate([part.features["outranked"] == 0 for part in samples])
    batches = [
        _Batch(rows[kept], terms[kept], concepts[kept], is_right[kept], weights)
        for kept in (competes & (terms % BATCHES == number) for number in range(BATCHES))
    ]
    fitted = _descend(batches, np.array([*map(_sign, names), 0]))
    slopes = fitted[:-1] / deviation
    bias = round(float(fitted[-1] - slopes @ mean), 3)
    named = sorted(zip(names, slopes.round(3).tolist(), strict=True))
    return Ranker({name: slope for name, slope in named if slope}, bias, threshold=0.0)


class _Batch:
    def __init__(self, rows, terms, concepts, is_right, weights) -> None:
        # A concept's names are neighbours, so each run of rows is one concept of one term.
        is_first = np.r_[True, (terms[1:] != terms[:-1]) | (concepts[1:] != concepts[:-1])]
        self.rows = rows
        self.starts, self.runs = is_first.nonzero()[0], np.cumsum(is_first) - 1
        self.terms = terms[self.starts]
        is_right = is_right[self.starts]
        self.targets = is_right / np.maximum(np.bincount(self.terms, is_right), 1)[self.terms]
        self.weights = weights[self.terms]

    def gradient(self, weights: np.ndarray) -> np.ndarray:
        logits = self.rows @ weights
        best = np.maximum.reduceat(logits, self.starts)
        winners = np.maximum.reduceat(np.arange(len(logits)) * (logits == best[self.runs]), self.starts)
        odds = np.exp(np.clip(best, -30, 30))
        errors = (odds / (1 + np.bincount(self.terms, odds))[self.terms] - self.targets) * self.weights
        return errors @ self.rows[winners] + DECAY * weights


def _weights(cases: list[Case]) -> np.ndarray:
    sizes = Counter(case.group if case.right else None for case in cases)
    return np.array(
        [1 / sizes[case.group] if case.right else UNMAPPABLE_WEIGHT / sizes[None] for case in cases]
    )


def _sign(feature: str) -> int:
    """Return the only sign a weight may have, or 0. Left free, overlapping features take senseless ones."""
    if re.search(r"missing|lacks|behind|substituted|inexact|one_abbr", feature):
        return -1
    return int(bool(re.search(r"same|cover|^fit|heads_fit", feature)))


def _descend(batches: list[_Batch], signs: np.ndarray) -> np.ndarray:
    """Adam, with a falling step."""
    weights, speed, scale = np.zeros((3, batches[0].rows.shape[1]))
    weights[-1] = -4
    for step in range(1, STEPS + 1):
        gradient = batches[step % BATCHES].gradient(weights)
        speed += 0.1 * (gradient - speed)
        scale += 0.01 * (gradient**2 - scale)
        weights -= 0.04 * (1 - step / STEPS) * speed / (np.sqrt(scale / (1 - 0.99**step)) + 1e-8)
        weights[weights * signs < 0] = 0
    return weights


def top_answers(part: Sample, ranker: Ranker) -> tuple[np.ndarray, np.ndarray]:
    """Return each case's best score, and whether that answer is right."""
    winners, scores = chances(part.terms, part.concepts, ranker.logits(part.features))
    terms, firsts = np.unique(part.terms[winners], return_index=True)
    best, is_right = np.zeros(len(part.cases)), np.zeros(len(part.cases), bool)
    best[terms], is_right[terms] = scores[firsts], part.is_right[winners[firsts]]
    return best, is_right


def cross_validate(samples: dict[str, Sample]) -> dict[str, Ranker]:
    """Return for each ontology a ranker that has seen none of its cases."""
    return {name: fit([part for other, part in samples.items() if other != name]) for name in samples}


def choose_threshold(samples: dict[str, Sample], held_out: dict[str, Ranker]) -> float:
    """Keep furthest from three floors: 90% of answers right, 70% answered, 90% of unmappable refused."""
    answers = [top_answers(part, held_out[name]) for name, part in samples.items()]
    scores, is_right = (np.concatenate(column) for column in zip(*answers, strict=True))
    is_mappable = np.array([bool(case.right) for part in samples.values() for case in part.cases])

    def margin(threshold: float) -> float:
        given = scores >= threshold
        right, answered = is_right[given & is_mappable].mean(), given[is_mappable].mean()
        return min(right - 0.9, answered - 0.7, 0.1 - given[~is_mappable].mean())

    return max((step / 100 for step in range(20, 85)), key=margin)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as home:
        store = install(data, Path(home))
        samples = {name: sample(store, name, cases_for(data, name)) for name in ONTOLOGIES}
    threshold = choose_threshold(samples, cross_validate(samples))
    write(replace(fit(list(samples.values())), threshold=threshold))


def write(ranker: Ranker) -> None:
    text = json.dumps({"format_version": 1, **vars(ranker)}, indent=1) + "\n"
    Path(structsense.ontology.__file__).with_name("ranker.json").write_text(text)


if __name__ == "__main__":
    main()
