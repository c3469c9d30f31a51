"""A second opinion on the embedded model's mentions, learnt from the cases.

A prompt holds a few cases; the tagger has read hundreds. It scores where mentions begin and end, then their labels,
and the model's word counts in both, the more the fewer cases there are.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from structsense import progress
from structsense.cases.classifier import Classifier, softmax
from structsense.cases.lessons import mentions_in
from structsense.cases.records import Case
from structsense.cases.store import CaseStore
from structsense.cases.words import Run, Words
from structsense.documents.chunking import chunk_document
from structsense.documents.read import document_from_text
from structsense.search.arrays import Array, Strings, fingerprint, load_record, save_record
from structsense.search.embedder import Embedder, shared_embedder
from structsense.storage import atomic_path

VERSION = 1
FEWEST_MENTIONS = 30
MOST_CHARACTERS = 60_000
_PIECE = 700
_LONGEST_RUN = 14
_LEAST_CHANCE = 0.4
OUTSIDE, FIRST, INSIDE, LAST, ALONE = range(5)
_lock = threading.Lock()

Mention = tuple[str, str]
"""A text and its label."""
Lessons = tuple[tuple[str, tuple[Mention, ...]], ...]


@dataclass(frozen=True)
class Tagger:
    edges: Classifier
    kinds: Classifier
    labels: Strings
    counts: Array
    """Of the mentions that it learnt from, by label."""
    kinship: Array
    """How much likelier than by chance two mentions of one passage share their label, as a logarithm."""
    source: Array
    """A fingerprint of those cases."""

    def revise(self, text: str, proposed: Sequence[Mention], embedder: Embedder) -> list[Mention]:
        """Return the mentions that the model and the cases support together. A label that no case has is let be."""
        labels = {self.labels[number]: number for number in range(len(self.labels))}
        ignorance = 1 / float(self.counts.sum())
        votes = defaultdict(list)
        for words in _pieces(text, embedder):
            said = words.locate(proposed)
            at_word = {word: label for run, label in said.items() for word in range(*run)}
            for run in _best_runs(self.edges.scores(words.of_words()), said, ignorance):
                given = [at_word[word] for word in range(*run) if word in at_word]
                if all(label in labels for label in given):
                    # Rare labels are rare among the cases partly by chance, so half of that is taken back.
                    scores = self.kinds.scores(words.of_run(run)) - 0.5 * np.log(self.counts)
                    scores[[labels[label] for label in given[-1:]]] += 2.2 + 80 * ignorance
                    votes[" ".join(words.text_of(run).split())].append(scores)
        unknown = [mention for mention in proposed if mention[1] not in labels]
        if not votes:
            return unknown
        scores = np.array([np.mean(uses, axis=0) for uses in votes.values()])
        alone = softmax(scores)
        chances = softmax(scores + self.kinship * (alone.sum(axis=0) - alone) / max(len(alone) - 1, 1))
        sure = (
            (text, int(row.argmax()))
            for text, row in zip(votes, chances, strict=True)
            if row.max() >= _LEAST_CHANCE
        )
        return [*((text, self.labels[number]) for text, number in sure), *unknown]


def open_tagger(store: CaseStore, cases: Sequence[Case]) -> Tagger | None:
    """Return a tagger for the latest of these cases, or None if they are too few. The last one is kept on disk."""
    lengths = np.cumsum([len(case.text) for case in reversed(cases)])
    latest = cases[len(cases) - int((lengths <= MOST_CHARACTERS).sum()) :]
    lessons = tuple((case.text, tuple(mentions_in(case.answer))) for case in latest)
    if sum(len(mentions) for _, mentions in lessons) < FEWEST_MENTIONS:
        return None
    with _lock:
        return _trained(store, lessons)


@lru_cache(maxsize=8)
def _trained(store: CaseStore, lessons: Lessons) -> Tagger | None:
    source = np.array([fingerprint(repr((VERSION, lessons)))])
    with suppress(FileNotFoundError, ValueError, TypeError):
        if (kept := load_record(Tagger, store.tagger_path)).source == source:
            return kept
    with progress.step("Learning from the cases"):
        tagger = _train(lessons, shared_embedder(home=store.home), source)
    if tagger:
        with atomic_path(store.tagger_path) as draft:
            save_record(tagger, draft)
    return tagger


def _train(lessons: Lessons, embedder: Embedder, source: Array) -> Tagger | None:
    of_words, places, of_runs, given = [], [], [], []
    for text, mentions in lessons:
        for words in _pieces(text, embedder):
            of_words.append(words.of_words())
            places.append(np.full(len(words), OUTSIDE))
            for (first, last), label in words.locate(mentions).items():
                places[-1][first:last] = (
                    [FIRST, *[INSIDE] * (last - first - 2), LAST] if last - first > 1 else ALONE
                )
                of_runs.append(words.of_run((first, last)))
                given.append(label)
    if not given:
        return None
    labels, classes, counts = np.unique(given, return_inverse=True, return_counts=True)
    return Tagger(
        Classifier.fit(np.vstack(of_words), np.concatenate(places), ALONE + 1, penalty=1),
        Classifier.fit(np.array(of_runs), classes, len(labels), penalty=2),
        Strings.build(labels),
        counts,
        _kinship(lessons, counts),
        source,
    )


def _kinship(lessons: Lessons, counts: Array) -> Array:
    alike = [one[1] == other[1] for _, mentions in lessons for one, other in combinations(mentions, 2)]
    chance = ((counts / counts.sum()) ** 2).sum()
    return np.log([max((sum(alike) + chance) / (len(alike) + 1) / chance, 1)])


def _pieces(text: str, embedder: Embedder) -> Iterator[Words]:
    for piece in chunk_document(document_from_text(text), _PIECE, include_references=True):
        yield Words(text[piece.start : piece.end], embedder)


def _best_runs(scores: Array, said: dict[Run, str], ignorance: float) -> list[Run]:
    """Return the runs, none overlapping, whose log-odds add up highest."""
    odds = (scores - scores[:, [OUTSIDE]]).tolist()
    within = [0.0, *np.cumsum(scores[:, INSIDE] - scores[:, OUTSIDE]).tolist()]
    longest = max([_LONGEST_RUN, *(last - first for first, last in said)])

    def worth(first: int, last: int) -> float:
        bonus = 0.5 + 100 * ignorance if (first, last) in said else -1.3 - 40 * ignorance
        if last - first == 1:
            return float(bonus + odds[first][ALONE])
        return float(bonus + odds[first][FIRST] + within[last - 1] - within[first + 1] + odds[last - 1][LAST])

    best: list[tuple[float, list[Run]]] = [(0.0, [])]
    for last in range(1, len(odds) + 1):
        total, first = max((best[f][0] + worth(f, last), f) for f in range(max(0, last - longest), last))
        best.append((total, [*best[first][1], (first, last)]) if total > best[-1][0] else best[-1])
    return best[-1][1]
