"""Predictions against gold, as an evaluation; and two evaluations as a comparison."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from structsense.documents.document import Document
from structsense.errors import ConfigError
from structsense.facts.support import sentence_around
from structsense.gold.records import GoldDocument
from structsense.quality import labels
from structsense.quality.intervals import Array, paired_difference, score_of
from structsense.quality.matching import Outcome, Slip, match_mentions, match_relations
from structsense.quality.names import label_key
from structsense.quality.records import Comparison, Evaluation, Failure, Measure, Mistake, Prediction, Score

ENOUGH_DOCUMENTS = 30
_PASSAGES = 50
_SHORTEST_PASSAGE = 100
_MOST_BLOCKS = 1000


class _Blocks:
    """What the bootstrap resamples: documents or, where they are few, long passages of them.

    A name that is missed once is often missed again nearby, so single sentences would give narrow intervals.
    Very many documents are dealt into groups, which are as independent as they are.
    """

    def __init__(self, gold: Sequence[GoldDocument]) -> None:
        lengths = [len(document.text) for document in gold]
        self.are_documents = len(gold) >= ENOUGH_DOCUMENTS
        self._width = (
            max(lengths) + 1 if self.are_documents else max(_SHORTEST_PASSAGE, sum(lengths) // _PASSAGES)
        )
        self._firsts = [0, *accumulate(length // self._width + 1 for length in lengths)]
        self.count = min(self._firsts[-1], _MOST_BLOCKS)

    def at(self, document: int, offset: int) -> int:
        return (self._firsts[document] + offset // self._width) % self.count


def score(
    gold: Sequence[GoldDocument],
    predictions: Sequence[Prediction],
    *,
    name: str = "run",
    label_map: labels.LabelMap | None = None,
    gold_labels_only: bool = False,
) -> Evaluation:
    """Score one prediction for each gold document. Only what the gold has is measured."""
    fingerprint = gold_fingerprint(gold)
    gold, predictions = labels.renamed(gold, label_map or {}), labels.renamed(predictions, label_map or {})
    if not (measures := measures_of(gold)):
        raise ConfigError("The gold has no mention or relation left to score. Check the label map.")
    notes = []
    if unknown := labels.uncovered(gold, predictions):
        notes.append(labels.uncovered_note(unknown, gold, predictions, is_left_out=gold_labels_only))
        if gold_labels_only:
            predictions = labels.renamed(predictions, dict.fromkeys(unknown))
    blocks = _Blocks(gold)
    rows: dict[tuple[Measure, str], list[tuple[int, ...]]] = defaultdict(list)
    mistakes: list[Mistake] = []
    for number, outcome in enumerate(_outcomes(gold, predictions, measures)):
        for measure, key, offset, *counts in outcome.counts:
            rows[measure, key].append((blocks.at(number, offset), *counts))
        mistakes += _mistakes(gold[number], outcome.slips)

    def tally(keys: Iterable[tuple[Measure, str]]) -> Array:
        counted = np.array([row for key in keys for row in rows[key]], dtype=np.int64)
        sums = [np.bincount(counted[:, 0], column, blocks.count) for column in counted.T[1:]]
        return np.array(sums, dtype=np.float64).T

    def by_name(measure: Measure, names: Iterable[str]) -> dict[str, Score]:
        spellings = {label_key(name): name for name in sorted(names, key=str.casefold)}
        return {name: score_of(tally([(measure, key)])) for key, name in spellings.items()}

    totals = {measure: tally(key for key in rows if key[0] == measure) for measure in measures}
    return Evaluation(
        name=name,
        gold_sha256=fingerprint,
        documents=len(gold),
        resampled="documents" if blocks.are_documents else "passages",
        scores={measure: score_of(counts) for measure, counts in totals.items()},
        by_label=by_name("labels", labels.labels_in(gold)),
        by_relation=by_name("relations", labels.relation_types_in(gold)),
        failures=[
            Failure(document=document.name, error=prediction.error)
            for document, prediction in zip(gold, predictions, strict=True)
            if prediction.error
        ],
        notes=notes,
        mistakes=mistakes,
        counts={measure: counts.astype(int).tolist() for measure, counts in totals.items()},
    )


def compare(first: Evaluation, second: Evaluation) -> Comparison:
    """Return the second run's gain over the first in each measure, with a paired interval."""
    shared = [measure for measure in first.counts if measure in second.counts]
    # A label map may have left out part of the gold in one of them.
    wanted = [[[row[2] for row in run.counts[measure]] for measure in shared] for run in (first, second)]
    if first.gold_sha256 != second.gold_sha256 or wanted[0] != wanted[1]:
        raise ConfigError(
            f"{first.name} and {second.name} were scored on different gold, so they cannot be paired. "
            "Score both on the same gold, with the same --sample, --seed and labels left out."
        )
    differences = {
        measure: paired_difference(first.counts[measure], second.counts[measure]) for measure in shared
    }
    return Comparison(differences=differences, first=first, second=second)


def measures_of(gold: Sequence[GoldDocument]) -> list[Measure]:
    has_mentions = any(document.mentions for document in gold)
    present: dict[Measure, bool] = {
        "spans": has_mentions,
        "labels": has_mentions,
        "concepts": any(mention.curies for document in gold for mention in document.mentions),
        "relations": any(document.relations for document in gold),
    }
    return [measure for measure, is_present in present.items() if is_present]


def gold_fingerprint(gold: Sequence[GoldDocument]) -> str:
    """File names are left out, so gold may be moved or renamed between two runs."""
    digest = hashlib.sha256()
    for document in gold:
        mentions = [(m.text, m.label, m.start, m.end, m.curies) for m in document.mentions]
        relations = [(r.head, r.relation, r.tail) for r in document.relations]
        digest.update(ascii((document.text, mentions, relations)).encode())
    return digest.hexdigest()


def _outcomes(
    gold: Sequence[GoldDocument], predictions: Sequence[Prediction], measures: Sequence[Measure]
) -> Iterable[Outcome]:
    mentions = [mention for document in gold for mention in document.mentions]
    by_offsets = all(mention.start is not None for mention in mentions)
    linked = {label_key(mention.label) for mention in mentions if mention.curies}
    for document, prediction in zip(gold, predictions, strict=True):
        outcome = Outcome()
        if "spans" in measures:
            outcome = match_mentions(document, prediction, by_offsets=by_offsets, linked_labels=linked)
        if "relations" in measures:
            related = match_relations(document, prediction)
            outcome = Outcome(outcome.counts + related.counts, outcome.slips + related.slips)
        yield outcome


def _mistakes(gold: GoldDocument, slips: list[Slip]) -> list[Mistake]:
    document = Document(gold.text)
    return [
        Mistake(
            kind=slip.kind,
            document=gold.name,
            start=slip.span.start,
            expected=slip.expected,
            found=slip.found,
            sentence=" ".join(gold.text[slice(*sentence_around(document, slip.span))].split()),
        )
        for slip in sorted(slips, key=lambda slip: slip.span)
    ]
