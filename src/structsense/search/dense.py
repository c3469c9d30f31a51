"""Exact nearest neighbours among embeddings kept as bytes."""

from dataclasses import dataclass

import numpy as np

from structsense.search.arrays import Array, largest
from structsense.search.bm25 import Hits

_QUERIES_AT_ONCE = 256
_VECTORS_AT_ONCE = 2048


def quantise(vectors: Array) -> Array:
    """Round each vector to bytes.

    Products of bytes add up exactly in float32, so a cosine is the same whichever way the matrix
    library splits a batch.
    """
    peaks = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)
    rounded: Array = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return rounded


def _inverse_norms(vectors: Array) -> Array:
    squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32)
    inverses: Array = (1 / np.sqrt(np.maximum(squares, 1))).astype(np.float32)
    return inverses


@dataclass(frozen=True)
class DenseIndex:
    vectors: Array
    inverse_norms: Array

    @classmethod
    def build(cls, vectors: Array) -> "DenseIndex":
        """Index the output of `quantise`."""
        return cls(vectors, _inverse_norms(vectors))

    def search(self, queries: Array, limit: int, minimum: float) -> list[Hits]:
        """Return for each quantised query the vectors with the highest cosine, which must reach `minimum`."""
        results = []
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            for cosines in self._cosines(queries[start : start + _QUERIES_AT_ONCE]):
                (found,) = (cosines >= minimum).nonzero()
                best = found[largest(cosines[found], limit)]
                results.append((best, cosines[best]))
        return results

    def _cosines(self, queries: Array) -> Array:
        cosines = np.empty((len(queries), len(self.vectors)), np.float32)
        wide = queries.astype(np.float32)
        for start in range(0, len(self.vectors), _VECTORS_AT_ONCE):
            block = slice(start, start + _VECTORS_AT_ONCE)
            cosines[:, block] = wide @ self.vectors[block].astype(np.float32).T * self.inverse_norms[block]
        cosines *= _inverse_norms(queries)[:, None]
        return cosines
