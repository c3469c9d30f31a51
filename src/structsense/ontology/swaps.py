"""What an ontology's own names show about its words: which it swaps, leaves out, or sets against each other."""

from typing import NamedTuple

import numpy as np

from structsense.search.arrays import Array, Rows, Table

_GROUP = 12
"""Names that are alike but for one word are compared with this many of their neighbours."""
_MAX_CONTRASTED = 8
"""In a larger group, such as every "... artery", the odd words are merely different, not opposed."""


class Mined(NamedTuple):
    swaps: Table
    """From a word to its substitutes, strongest first."""
    strengths: Array
    optional: Array
    """For each word, the share of its concepts that also have a name without it."""
    contrasts: Table
    """From a pair of words to how surely they tell concepts apart, as acute and chronic do."""
    extensions: Array
    """For each name, how many names are that name and one more word."""


def mine_names(names: Rows, concepts: Array, holders: Array) -> Mined:
    """Compare names that differ in one word.

    `names` holds each name's words, `concepts` each name's concept and `holders` the number of concepts
    that use each word. A pair of words is numbered `first * len(holders) + second`.
    """
    size = len(holders)
    random = np.random.default_rng(0)
    word_codes = random.integers(1 << 62, size=size)
    concept_codes = random.integers(1 << 62, size=concepts.max() + 1)
    # A sum of random codes identifies a bag of words, and a subtraction takes one word out of it.
    bags = np.add.reduceat(word_codes[names.values], names.starts[:-1])
    words, owners = names.values.astype(np.int64), concepts[names.owners()].astype(np.int64)
    rests = bags[names.owners()] - word_codes[words]
    sorted_rests = np.sort(rests)
    extensions = sorted_rests.searchsorted(bags, "right") - sorted_rests.searchsorted(bags)
    few = sorted_rests.searchsorted(rests, "right") - sorted_rests.searchsorted(rests) <= _MAX_CONTRASTED
    opposed, counts = _count_contrasts(rests[few], words[few], owners[few], size)

    has_synonyms = np.bincount(concepts)[owners] > 1
    words, owners = words[has_synonyms], owners[has_synonyms]
    rests = rests[has_synonyms] + concept_codes[owners]
    dropped = np.unique((owners * size + words)[np.isin(rests, bags + concept_codes[concepts])])
    optional = np.bincount(dropped % size, minlength=size) / (holders + 2)

    swapped, swap_counts = _count_swaps(rests, words, concept_codes[owners], size)
    source, target = np.divmod(swapped, size)
    strengths = np.sqrt(swap_counts / (holders[source] + 2))
    order = np.lexsort((-strengths, source))
    contrast = counts / (counts + 3 * Table(swapped, swap_counts).first(opposed, 0) + 1)
    return Mined(
        swaps=Table(source[order], target[order].astype(np.int32)),
        strengths=strengths[order].astype(np.float32),
        optional=optional.astype(np.float32),
        contrasts=Table(opposed, contrast.astype(np.float32)),
        extensions=extensions.astype(np.int32),
    )


def _count_swaps(rests: Array, words: Array, concept_codes: Array, size: int) -> tuple[Array, Array]:
    one, other = _neighbours(rests)
    pairs = words[one] * size + words[other]
    once_a_concept = np.unique(pairs + concept_codes[one], return_index=True)[1]
    return np.unique(pairs[once_a_concept], return_counts=True)


def _count_contrasts(rests: Array, words: Array, concepts: Array, size: int) -> tuple[Array, Array]:
    one, other = _neighbours(rests)
    return np.unique((words[one] * size + words[other])[concepts[one] != concepts[other]], return_counts=True)


def _neighbours(keys: Array) -> tuple[Array, Array]:
    """Return pairs of positions that have the same key, both ways round."""
    order = np.argsort(keys, kind="stable").astype(np.int32)
    keys = keys[order]
    left, right = [], []
    for gap in range(1, _GROUP):
        (found,) = (keys[gap:] == keys[:-gap]).nonzero()
        left.append(order[found])
        right.append(order[found + gap])
    return np.concatenate(left + right), np.concatenate(right + left)
