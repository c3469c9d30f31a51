"""The words of an ontology, and which of them may stand for a word of a term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from structsense import progress
from structsense.ontology.swaps import mine_swaps
from structsense.ontology.words import stem
from structsense.search.arrays import Array, Rows, Strings, Table, fingerprints, largest, spread
from structsense.search.bm25 import Hits
from structsense.search.dense import DenseIndex
from structsense.search.embedder import Embedder
from structsense.search.ngrams import NgramIndex

LINKS = ("same", "stem", "spelling", "swap", "meaning")
"""The ways in which one word can stand for another."""

_MAX_EMBEDDED = 16_000
"""Only an ontology's commonest words are embedded, which bounds the time any ontology takes to add."""


@dataclass(frozen=True)
class Links:
    """Pairs of a word that was asked about and a word of the lexicon, sorted in that order."""

    asked: Array
    words: Array
    evidence: Array
    """A column for each of `LINKS`, from 0 to 1."""
    strengths: Array
    """All the evidence as one number."""


@dataclass(frozen=True)
class Lexicon:
    texts: Strings
    by_text: Table
    by_stem: Table
    weights: Array
    """How rare each word is among concepts, up to 1."""
    optional: Array
    """How readily the ontology's synonyms leave each word out."""
    marks: Array
    """1 for numbers and single letters, which tell siblings apart."""
    swaps: Table
    swap_strengths: Array
    spelling: NgramIndex
    meaning: DenseIndex
    embedded: Array
    """The word behind each vector of `meaning`, in rising order."""

    @classmethod
    def build(cls, words: Sequence[str], names: Rows, concepts: Array, embedder: Embedder) -> "Lexicon":
        """Describe `words`, given each name's word numbers and concept."""
        uses = np.unique(concepts[names.owners()].astype(np.int64) * len(words) + names.values)
        holders = np.bincount(uses % len(words), minlength=len(words))
        # The thousand imagined concepts keep the weights of a small vocabulary on the same scale.
        total = concepts.max() + 1000
        swaps, swap_strengths, optional = mine_swaps(names, concepts, holders)
        is_prose = np.array([_is_prose(word) for word in words])
        embedded = np.sort(largest(holders * is_prose, min(_MAX_EMBEDDED, max(1, int(is_prose.sum())))))
        with progress.step("Embedding its words", len(embedded)) as advance:
            vectors = embedder.embed_collection([words[number] for number in embedded], advance)
        return cls(
            texts=Strings.build(words),
            by_text=Table.build(fingerprints(words)),
            by_stem=Table.build(fingerprints(map(stem, words))),
            weights=(np.log(total / holders) / np.log(total)).astype(np.float32),
            optional=optional,
            marks=np.array([is_mark(word) for word in words], np.uint8),
            swaps=swaps,
            swap_strengths=swap_strengths,
            spelling=NgramIndex.build(word if _is_prose(word) else "" for word in words),
            meaning=DenseIndex.build(vectors),
            embedded=embedded,
        )

    def numbers(self, words: Sequence[str]) -> Array:
        """Return each word's number, or -1 if the ontology never uses it."""
        return self.by_text.first(fingerprints(words), -1)

    def link(self, words: Sequence[str], embedder: Embedder) -> Links:
        """Find the lexicon's words that may stand for each of `words`."""
        numbers = self.numbers(words)
        (known,) = (numbers >= 0).nonzero()
        prose = np.array([place for place, word in enumerate(words) if _is_prose(word)], np.intp)
        stems = self.by_stem.find(fingerprints(stem(words[place]) for place in prose), 12)
        found = [
            (known, numbers[known], np.ones(len(known))),
            (prose[stems.owners()], stems.values, np.ones(len(stems.values))),
            _flatten(prose, [self.spelling.search(words[place], 8, 0.55) for place in prose]),
            self._swapped(numbers),
            self._near_in_meaning(prose, words, numbers, embedder),
        ]
        size = len(self.texts)
        keys = [asked.astype(np.int64) * size + linked for asked, linked, _ in found]
        pairs = np.unique(np.concatenate(keys))
        evidence = np.zeros((len(pairs), len(LINKS)), np.float32)
        for column, (_, _, values) in enumerate(found):
            evidence[pairs.searchsorted(keys[column]), column] = values
        evidence[evidence[:, 0] == 1, 1:] = 0
        return Links(pairs // size, pairs % size, evidence, _strength(evidence))

    def _swapped(self, numbers: Array) -> tuple[Array, Array, Array]:
        starts = self.swaps.keys.searchsorted(numbers)
        lengths = np.minimum(self.swaps.keys.searchsorted(numbers, "right") - starts, 10)
        asked, places = spread(starts, lengths)
        return asked, self.swaps.values[places], self.swap_strengths[places]

    def _near_in_meaning(
        self, places: Array, words: Sequence[str], numbers: Array, embedder: Embedder
    ) -> tuple[Array, Array, Array]:
        rows = np.minimum(self.embedded.searchsorted(numbers[places]), len(self.embedded) - 1)
        vectors = self.meaning.vectors[rows]
        if (new := self.embedded[rows] != numbers[places]).any():
            vectors[new] = embedder.embed([words[place] for place in places[new]])
        asked, near, cosines = _flatten(places, self.meaning.search(vectors, 10, 0.55))
        return asked, self.embedded[near], cosines


def is_mark(word: str) -> bool:
    return len(word) == 1 or word.isdigit()


def _is_prose(word: str) -> bool:
    return 3 <= len(word) <= 40 and word.isalpha()


def _flatten(places: Array, hits: list[Hits]) -> tuple[Array, Array, Array]:
    return (
        np.repeat(places, [len(found) for found, _ in hits]),
        np.concatenate([np.empty(0, np.intp), *(found for found, _ in hits)]),
        np.concatenate([np.empty(0), *(scores for _, scores in hits)]),
    )


def _strength(evidence: Array) -> Array:
    """Treat each kind of link as a separate chance that the words mean the same."""
    same, stems, spelling, swap, meaning = evidence.T
    doubt = (1 - 0.75 * stems) * (1 - 0.8 * spelling**2) * (1 - 0.9 * swap) * (1 - 0.7 * meaning**3)
    strengths: Array = np.maximum(same, 0.95 * (1 - doubt))
    return strengths
