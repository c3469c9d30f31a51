"""The words of an ontology, and which of them may stand for a word of a term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from structsense import progress
from structsense.ontology.swaps import Mined
from structsense.ontology.words import differ_by_a_letter, is_mark, stem
from structsense.search.arrays import Array, Rows, Strings, Table, fingerprints, largest, spread
from structsense.search.bm25 import Hits
from structsense.search.dense import DenseIndex
from structsense.search.embedder import Embedder
from structsense.search.ngrams import NgramIndex

LINKS = ("same", "stem", "spelling", "swap", "meaning", "prefix")
"""The ways in which one word can stand for another."""

_NEAR = 10, 0.55
"""How many words count as near in meaning, and from what cosine."""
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
    by_prefix: Table
    weights: Array
    """How rare each word is among concepts, up to 1."""
    optional: Array
    """How readily the ontology's synonyms leave each word out."""
    marks: Array
    """1 for numbers and single letters, which tell siblings apart."""
    initials: Array
    contrasts: Table
    swaps: Table
    swap_strengths: Array
    spelling: NgramIndex
    meaning: DenseIndex
    embedded: Array
    """The word behind each vector of `meaning`, in rising order."""
    neighbours: Rows
    """For each vector of `meaning`, the nearest ones, so that only new words need a search."""
    cosines: Array

    @classmethod
    def build(
        cls, words: Sequence[str], holders: Array, concept_count: int, mined: Mined, embedder: Embedder
    ) -> "Lexicon":
        """Describe `words`, given the number of concepts that use each."""
        # The thousand imagined concepts keep the weights of a small vocabulary on the same scale.
        total = concept_count + 1000
        is_prose = np.array([_is_prose(word) for word in words])
        embedded = np.sort(largest(holders * is_prose, min(_MAX_EMBEDDED, max(1, int(is_prose.sum())))))
        with progress.step("Embedding its words", len(embedded)) as advance:
            vectors = embedder.embed_collection([words[number] for number in embedded], advance)
        meaning = DenseIndex.build(vectors)
        rows, nearest, cosines = _flatten(np.arange(len(vectors)), meaning.search(vectors, *_NEAR))
        return cls(
            texts=Strings.build(words),
            by_text=Table.build(fingerprints(words)),
            by_stem=Table.build(fingerprints(map(stem, words))),
            by_prefix=Table.build(np.fromiter(map(_prefix_key, words), np.int64)),
            weights=(np.log(total / holders) / np.log(total)).astype(np.float32),
            optional=mined.optional,
            marks=np.array([is_mark(word) for word in words], np.uint8),
            initials=np.array([word.encode()[0] for word in words], np.uint8),
            contrasts=mined.contrasts,
            swaps=mined.swaps,
            swap_strengths=mined.strengths,
            spelling=NgramIndex.build(word if _is_prose(word) else "" for word in words),
            meaning=meaning,
            neighbours=Rows.group(rows, nearest.astype(np.int32), len(vectors)),
            cosines=cosines.astype(np.float32),
            embedded=embedded,
        )

    def numbers(self, words: Sequence[str]) -> Array:
        """Return each word's number, or -1 if the ontology never uses it."""
        return self.by_text.first(fingerprints(map(str.lower, words)), -1)

    def link(self, words: Sequence[str], embedder: Embedder) -> Links:
        """Find the lexicon's words that may stand for each of `words`."""
        numbers = self.numbers(words)
        (known,) = (numbers >= 0).nonzero()
        prose = np.array([place for place, word in enumerate(words) if _is_prose(word)], np.intp)
        stems = self.by_stem.find(fingerprints(stem(words[place]) for place in prose), 12)
        found = [
            (known, numbers[known], np.ones(len(known))),
            (prose[stems.owners()], stems.values, np.ones(len(stems.values))),
            _flatten(prose, [self._spelt_alike(words[place], numbers[place] >= 0) for place in prose]),
            self._swapped(
                np.append(known, prose[stems.owners()]), np.append(numbers[known], stems.values), numbers
            ),
            self._near_in_meaning(prose, words, numbers, embedder),
            self._completed(words, numbers),
        ]
        size = len(self.texts)
        keys = [asked.astype(np.int64) * size + linked for asked, linked, _ in found]
        pairs = np.unique(np.concatenate(keys))
        evidence = np.zeros((len(pairs), len(LINKS)), np.float32)
        for column, (_, _, values) in enumerate(found):
            np.maximum.at(evidence[:, column], pairs.searchsorted(keys[column]), values.astype(np.float32))
        evidence[evidence[:, 0] == 1, 1:] = 0
        contrast = self.contrasts.first(numbers[pairs // size].astype(np.int64) * size + pairs % size, 0)
        evidence[:, 1:] *= 1 - contrast[:, None]
        return Links(pairs // size, pairs % size, evidence, _strength(evidence))

    def _spelt_alike(self, word: str, is_known: bool) -> Hits:
        """A long word that the ontology never uses, one letter from a word that it does, is a misspelling."""
        found, scores = self.spelling.search(word, 8, 0.55)
        if not is_known and len(word) >= 7:
            scores[[differ_by_a_letter(word, self.texts[other]) for other in found.tolist()]] = 1
        return found, scores

    def _swapped(self, asked: Array, words: Array, numbers: Array) -> tuple[Array, Array, Array]:
        """Return the substitutes for `words`. Those of a word that only shares a stem count for less."""
        starts = self.swaps.keys.searchsorted(words)
        lengths = np.minimum(self.swaps.keys.searchsorted(words, "right") - starts, 8)
        owners, places = spread(starts, lengths)
        discounts = np.where(numbers[asked] == words, 1, 0.6)[owners]
        # A word's commonest substitute is a likely one even where synonyms seldom replace the word at all.
        strengths = self.swap_strengths[places] / np.sqrt(self.swap_strengths[starts[owners]] + 0.2)
        return asked[owners], self.swaps.values[places], np.minimum(strengths, 1) * discounts

    def _completed(self, words: Sequence[str], numbers: Array) -> tuple[Array, Array, Array]:
        """Return the commonest words that a clipped word, such as "dox" or "hepato", may begin."""
        places, hits = [], []
        for place, word in enumerate(words):
            if word.isalpha() and 2 <= len(word) <= (7 if numbers[place] < 0 else 3):
                bounds = _prefix_key(word.lower()) + 1, _prefix_key(word.lower(), b"\xff") + 1
                found = self.by_prefix.values[slice(*self.by_prefix.keys.searchsorted(bounds))]
                best = found[largest(-self.weights[found], 8)]
                places.append(place)
                hits.append((best, np.full(len(best), min(len(word) / 5, 1))))
        return _flatten(np.array(places, np.intp), hits)

    def _near_in_meaning(
        self, places: Array, words: Sequence[str], numbers: Array, embedder: Embedder
    ) -> tuple[Array, Array, Array]:
        rows = np.minimum(self.embedded.searchsorted(numbers[places]), len(self.embedded) - 1)
        is_new = self.embedded[rows] != numbers[places]
        owners, stored = self.neighbours.positions(rows[~is_new])
        new = [words[place] for place in places[is_new]]
        hits = self.meaning.search(embedder.embed(new), *_NEAR) if new else []
        asked, nearest, cosines = _flatten(places[is_new], hits)
        return (
            np.append(places[~is_new][owners], asked),
            self.embedded[np.append(self.neighbours.values[stored], nearest)],
            np.append(self.cosines[stored], cosines),
        )


def _prefix_key(word: str, padding: bytes = b"\0") -> int:
    return int.from_bytes(word.encode()[:7].ljust(7, padding), "big")


def _is_prose(word: str) -> bool:
    return 3 <= len(word) <= 40 and word.isalpha() and not word.isupper()


def _flatten(places: Array, hits: list[Hits]) -> tuple[Array, Array, Array]:
    return (
        np.repeat(places, [len(found) for found, _ in hits]),
        np.concatenate([np.empty(0, np.intp), *(found for found, _ in hits)]),
        np.concatenate([np.empty(0), *(scores for _, scores in hits)]),
    )


def _strength(evidence: Array) -> Array:
    """Treat each kind of link as a separate chance that the words mean the same."""
    same, stems, spelling, swap, meaning, prefix = evidence.T
    doubt = (1 - 0.75 * stems) * (1 - 0.8 * spelling**2) * (1 - 0.9 * swap) * (1 - 0.8 * meaning**3)
    doubt *= 1 - 0.7 * prefix
    strengths: Array = np.maximum(same, 0.95 * (1 - doubt))
    return strengths
