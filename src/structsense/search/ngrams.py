"""Finding strings that are spelt alike, by the character trigrams they share."""

import zlib
from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from structsense.search.arrays import Array, Rows, largest
from structsense.search.bm25 import Hits

_BUCKETS = 1 << 16


def trigrams(text: str) -> set[str]:
    """The start is padded twice, since endings vary more than beginnings."""
    padded = f"  {text} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}


def _buckets(text: str) -> set[int]:
    return {zlib.crc32(gram.encode(errors="replace")) % _BUCKETS for gram in trigrams(text)}


@dataclass(frozen=True)
class NgramIndex:
    postings: Rows
    sizes: Array

    @classmethod
    def build(cls, texts: Iterable[str]) -> "NgramIndex":
        buckets, sizes = array("i"), array("i")
        for text in texts:
            found = _buckets(text)
            buckets.extend(found)
            sizes.append(len(found))
        holders = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return cls(Rows.group(np.array(buckets), holders, _BUCKETS), np.array(sizes))

    def search(self, text: str, limit: int, minimum: float) -> Hits:
        """Return the strings with the highest Dice coefficient, which must reach `minimum`."""
        buckets = _buckets(text)
        shared = np.bincount(
            np.concatenate([self.postings.values[span] for span in self.postings.slices(buckets)])
        )
        (found,) = (shared >= max(1, int(minimum * len(buckets) / (2 - minimum)))).nonzero()
        scores = 2 * shared[found] / (len(buckets) + self.sizes[found])
        best = largest(scores, limit)
        best = best[scores[best] >= minimum]
        return found[best], scores[best]
