"""Nearest neighbours among embeddings kept as bytes.

The signs of the dimensions pick a few hundred vectors, and those are compared exactly. It is all integer
arithmetic, so a result never depends on the batch, and no matrix library sets its threads spinning.
"""

from dataclasses import dataclass

import numpy as np

from structsense.search.arrays import Array, largest
from structsense.search.bm25 import Hits

_COMPARED_PER_RESULT = 12


def quantise(vectors: Array) -> Array:
    """Scale each vector to fill a byte, and round it."""
    peaks = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)
    rounded: Array = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return rounded


def _norms(vectors: Array) -> Array:
    norms: Array = np.sqrt(np.maximum(np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32), 1))
    return norms


def _signs(vectors: Array, centre: Array) -> Array:
    """Return a row of 64-bit words for each vector."""
    bits = np.pad(vectors > centre, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(bits, axis=1).view(np.uint64)


@dataclass(frozen=True)
class DenseIndex:
    vectors: Array
    norms: Array
    centre: Array
    signs: Array
    """A column for each vector."""

    @classmethod
    def build(cls, vectors: Array) -> "DenseIndex":
        """Index the output of `quantise`."""
        centre = np.rint(vectors.mean(axis=0)).astype(np.int8)
        return cls(vectors, _norms(vectors), centre, _signs(vectors, centre).T.copy())

    def cosines(self, query: Array, rows: Array) -> Array:
        products = np.einsum("ij,j->i", self.vectors[rows], query, dtype=np.int32)
        cosines: Array = products / (self.norms[rows] * _norms(query[None])[0])
        return cosines

    def search(self, queries: Array, limit: int, minimum: float) -> list[Hits]:
        """Return for each quantised query the vectors with the highest cosine, which must reach `minimum`."""
        compared = min(limit * _COMPARED_PER_RESULT, len(self.vectors))
        results = []
        for query, signs in zip(queries, _signs(queries, self.centre), strict=True):
            distances = np.bitwise_count(self.signs ^ signs[:, None]).sum(axis=0, dtype=np.uint16)
            (near,) = (distances <= np.partition(distances, compared - 1)[compared - 1]).nonzero()
            cosines = self.cosines(query, near)
            best = largest(cosines, limit)
            best = best[cosines[best] >= minimum]
            results.append((near[best], cosines[best]))
        return results
