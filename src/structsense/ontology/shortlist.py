"""Finding the few names, among all an ontology has, that are worth comparing with a term."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from structsense.ontology.index import MAX_WORDS, ConceptIndex
from structsense.ontology.lexicon import Links
from structsense.ontology.words import normal_words
from structsense.search.arrays import Array, Rows, fingerprints, offsets
from structsense.search.embedder import Embedder

SHORTLIST = 40
_SEARCHED_LINK = 0.25
"""A weaker link still counts in the comparison, but brings in no names of its own."""


@dataclass(frozen=True)
class Shortlist:
    """Candidate names for a batch of terms."""

    texts: Sequence[str]
    joined: Array
    """The fingerprint of each term's normal words, run together."""
    vocabulary: list[str]
    """The distinct words of the terms."""
    numbers: Array
    """Each one's number in the lexicon, or -1."""
    weights: Array
    links: Links
    words: Rows
    """Each term's words, as positions in `vocabulary`."""
    terms: Array
    """The term of each candidate, in rising order."""
    names: Array
    """The name of each candidate."""


def shortlist(index: ConceptIndex, embedder: Embedder, texts: Sequence[str]) -> Shortlist:
    """Take the names that equal a term once normalised, and BM25's best over its words and their links."""
    worded = [normal_words(text) for text in texts]
    places: dict[str, int] = {}
    rows = [[places.setdefault(word, len(places)) for word in words[:MAX_WORDS]] for words in worded]
    vocabulary = list(places)
    numbers = index.lexicon.numbers(vocabulary)
    weights = np.where(numbers >= 0, index.lexicon.weights[numbers], 1)
    links = index.lexicon.link(vocabulary, embedder)

    (strong,) = (links.strengths >= _SEARCHED_LINK).nonzero()
    linked, asked = links.words[strong], links.asked[strong]
    worth = links.strengths[strong] * (
        weights[asked] + np.minimum(weights[asked], index.lexicon.weights[linked])
    )
    bounds = asked.searchsorted(np.arange(len(vocabulary) + 1)).tolist()
    scored = [index.bm25.score_word(linked[start:end], worth[start:end]) for start, end in pairwise(bounds)]
    hits = index.bm25.search([[scored[place] for place in dict.fromkeys(row)] for row in rows], SHORTLIST)

    joined = fingerprints(map("".join, worded))
    equal = index.names.by_joined.find(joined, SHORTLIST)
    terms = np.concatenate(
        [equal.owners(), np.repeat(np.arange(len(texts)), [len(found) for found, _ in hits])]
    )
    size = len(index.names.concepts)
    pairs = np.unique(terms * size + np.concatenate([equal.values, *(found for found, _ in hits)]))
    words = Rows(
        offsets(np.array([len(row) for row in rows])), np.array([p for r in rows for p in r], np.intp)
    )
    return Shortlist(texts, joined, vocabulary, numbers, weights, links, words, pairs // size, pairs % size)
