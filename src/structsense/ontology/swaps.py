"""What an ontology's own synonyms show about its words: which it swaps, and which it leaves out."""

import numpy as np

from structsense.search.arrays import Array, Rows, Table

_MAX_ALTERNATIVES = 12


def mine_swaps(names: Rows, concepts: Array, holders: Array) -> tuple[Table, Array, Array]:
    """Compare the names of each concept that differ in one word.

    `names` holds each name's words, `concepts` each name's concept and `holders` the number of concepts
    that use each word. Return a table from a word to its substitutes, strongest first, the strength of
    each, and for every word the share of its concepts that also have a name without it.
    """
    size = len(holders)
    random = np.random.default_rng(0)
    word_codes = random.integers(1 << 62, size=size)
    concept_codes = random.integers(1 << 62, size=concepts.max(initial=0) + 1)
    # A sum of random codes identifies a bag of words, and a subtraction takes one word out of it.
    bags = np.add.reduceat(word_codes[names.values], names.starts[:-1]) + concept_codes[concepts]
    owners = names.owners()
    (useful,) = (np.bincount(concepts)[concepts[owners]] > 1).nonzero()
    words, owners = names.values[useful].astype(np.int64), owners[useful]
    rests, concepts = bags[owners] - word_codes[words], concepts[owners].astype(np.int64)

    dropped = np.unique((concepts * size + words)[np.isin(rests, bags)]) % size
    optional = np.bincount(dropped, minlength=size) / (holders + 2)

    order = np.argsort(rests, kind="stable")
    rests, words, concepts = rests[order], words[order], concepts[order]
    seen = []
    for gap in range(1, _MAX_ALTERNATIVES):
        (left,) = ((rests[gap:] == rests[:-gap]) & (words[gap:] != words[:-gap])).nonzero()
        for one, other in ((left, left + gap), (left + gap, left)):
            seen.append(np.stack([words[one] * size + words[other], concepts[one]], axis=1))
    pairs, counts = np.unique(np.unique(np.concatenate(seen), axis=0)[:, 0], return_counts=True)
    source, target = np.divmod(pairs, size)
    strengths = np.sqrt(counts / (holders[source] + 2))
    order = np.lexsort((-strengths, source))
    table = Table(source[order], target[order].astype(np.int32))
    return table, strengths[order].astype(np.float32), optional.astype(np.float32)
