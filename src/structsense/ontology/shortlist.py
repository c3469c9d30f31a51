"""Finding the few names, among all an ontology has, that are worth comparing with a term."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from structsense.ontology.index import ConceptIndex
from structsense.ontology.lexicon import Links
from structsense.ontology.readings import Reading, read_terms
from structsense.search.arrays import Array, Rows, fingerprints
from structsense.search.embedder import Embedder

_BY_WORDS = 50
_BY_INITIALS = 15
_SEARCHED_LINK = 0.25
"""A weaker link still counts in the comparison, but brings in no names of its own."""


@dataclass(frozen=True)
class Shortlist:
    """Candidates for a batch of terms. A candidate is one reading of a term beside one name."""

    texts: Sequence[str]
    readings: list[Reading]
    joined: Array
    """The fingerprint of each reading's words, run together."""
    words: Rows
    """Each reading's words, as positions in `vocabulary`."""
    vocabulary: list[str]
    numbers: Array
    """The lexicon's number for each word of `vocabulary`, or -1."""
    weights: Array
    links: Links
    terms: Array
    """The term of each candidate. Candidates are sorted by term, then by name."""
    read_as: Array
    """The reading of each candidate."""
    names: Array
    """The name of each candidate."""


def shortlist(index: ConceptIndex, embedder: Embedder, texts: Sequence[str]) -> Shortlist:
    """Take the names that equal a reading, those its letters are the initials of, and BM25's best."""
    readings = read_terms(index, texts)
    places: dict[str, int] = {}
    rows = [[places.setdefault(word, len(places)) for word in reading.words] for reading in readings]
    vocabulary = list(places)
    numbers = index.lexicon.numbers(vocabulary)
    weights = np.where(numbers >= 0, index.lexicon.weights[numbers], 1)
    links = index.lexicon.link(vocabulary, embedder)

    joined = fingerprints("".join(reading.words).lower() for reading in readings)
    found = [
        index.names.by_joined.find(joined, _BY_WORDS),
        index.names.by_initials.find(fingerprints(map(_initials, readings)), _BY_INITIALS),
        _by_words(index, rows, weights, links),
    ]
    size = len(index.names.concepts)
    pairs = np.unique(np.concatenate([part.owners() * size + part.values for part in found]))
    read_as, names = np.divmod(pairs, size)
    terms = np.array([reading.term for reading in readings], np.intp)[read_as]
    order = np.lexsort((names, terms))
    candidates = terms[order], read_as[order], names[order]
    return Shortlist(
        texts, readings, joined, Rows.build(rows), vocabulary, numbers, weights, links, *candidates
    )


def _initials(reading: Reading) -> str:
    """Return the initials of what a reading with an abbreviation would be in full: "esc" for ES cell."""
    if not any(map(str.isupper, reading.words)):
        return ""
    return "".join(word.lower() if word.isupper() else word[0] for word in reading.words)


def _by_words(index: ConceptIndex, rows: list[list[int]], weights: Array, links: Links) -> Rows:
    (strong,) = (links.strengths >= _SEARCHED_LINK).nonzero()
    linked, asked = links.words[strong], links.asked[strong]
    rarity = weights[asked] + np.minimum(weights[asked], index.lexicon.weights[linked])
    worth = links.strengths[strong] * rarity
    bounds = asked.searchsorted(np.arange(len(weights) + 1)).tolist()
    scored = [index.bm25.score_word(linked[start:end], worth[start:end]) for start, end in pairwise(bounds)]
    hits = index.bm25.search([[scored[place] for place in dict.fromkeys(row)] for row in rows], _BY_WORDS)
    return Rows.build([names.tolist() for names, _ in hits])
