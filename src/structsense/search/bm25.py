"""Okapi BM25 over texts whose terms have been numbered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from structsense.search.arrays import Array, Rows, largest

Hits = tuple[Array, Array]
"""Positions, and the score of each."""


@dataclass(frozen=True)
class Bm25:
    postings: Rows
    """For each term, the texts that hold it."""
    saturations: Array
    """Beside each posting, the part of its score that comes from frequency and length."""
    text_count: Array

    @classmethod
    def build(
        cls, texts: Rows, term_count: int, k1: float = 1.2, b: float = 0.75, lengths: Array | None = None
    ) -> "Bm25":
        """`lengths` is for a collection in which some words should make a text count as longer than others."""
        count = max(len(texts), 1)
        lengths = texts.lengths() if lengths is None else lengths
        keys = texts.values.astype(np.int64) * count + texts.owners()
        pairs, frequencies = np.unique(keys, return_counts=True)
        terms, holders = np.divmod(pairs, count)
        relative_lengths = lengths[holders] * count / max(lengths.sum(), 1)
        saturations = frequencies * (k1 + 1) / (frequencies + k1 * (1 - b + b * relative_lengths))
        postings = Rows.group(terms, holders.astype(np.int32), term_count)
        return cls(postings, saturations.astype(np.float32), np.array([len(texts)]))

    def idf(self, terms: Array) -> Array:
        holders = self.postings.starts[terms + 1] - self.postings.starts[terms]
        idf: Array = np.log1p((self.text_count[0] - holders + 0.5) / (holders + 0.5))
        return idf

    def score_word(self, terms: Array, weights: Array) -> Hits:
        """Score the texts for one word of a query, which any of `terms` may stand for.

        A text counts its best term only. For plain BM25, give one term and its `idf`.
        """
        spans = self.postings.slices(terms.tolist())
        if not spans:
            return np.empty(0, np.intp), np.empty(0, np.float32)
        texts = np.concatenate([self.postings.values[span] for span in spans], dtype=np.intp)
        scores = np.concatenate([self.saturations[span] for span in spans])
        scores *= weights.astype(np.float32).repeat([span.stop - span.start for span in spans])
        order = np.argsort(texts, kind="stable")
        texts = texts[order]
        (firsts,) = np.concatenate([[True], texts[1:] != texts[:-1]])[: len(texts)].nonzero()
        return texts[firsts], np.maximum.reduceat(scores[order], firsts)

    def search(self, queries: Sequence[Sequence[Hits]], limit: int) -> list[Hits]:
        """Return the best texts for each query, given as the `score_word` of each of its words."""
        totals = np.zeros(self.text_count[0], np.float32)
        results = []
        for words in queries:
            for texts, scores in words:
                totals[texts] += scores
            found, sums = [np.empty(0, np.intp)], [np.empty(0, np.float32)]
            for texts, _ in words:
                # Clearing as we read gives each text once, and spares a pass over the whole collection.
                found.append(texts)
                sums.append(totals[texts])
                totals[texts] = 0
            scores = np.concatenate(sums)
            best = largest(scores, limit)
            best = best[scores[best] > 0]
            results.append((np.concatenate(found)[best], scores[best]))
        return results
