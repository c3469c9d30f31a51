"""Pairing the words of a term with the words of a candidate name."""

from dataclasses import dataclass

import numpy as np

from structsense.ontology.index import ConceptIndex
from structsense.ontology.lexicon import LINKS
from structsense.ontology.shortlist import Shortlist
from structsense.ontology.words import is_mark
from structsense.search.arrays import Array, Rows, Table, offsets, spread

_INITIALS_STRENGTH = 0.7


@dataclass(frozen=True)
class Side:
    """The words of the term, or of the name, of every candidate."""

    words: Rows
    heads: Array
    """Where in `words.values` each candidate's head word is."""
    weights: Array
    optional: Array
    marks: Array
    strengths: Array
    """Each word's best link to a word on the other side."""

    def total(self, values: Array) -> Array:
        return np.add.reduceat(values, self.words.starts[:-1], dtype=np.float64)

    def peak(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.words.starts[:-1])

    def share(self, values: Array) -> Array:
        shares: Array = self.total(values * self.weights) / self.total(self.weights)
        return shares


@dataclass(frozen=True)
class Alignment:
    term: Side
    name: Side
    evidence: dict[str, Array]
    """For each kind of link, what it says of every term word's pairing."""
    heads: Array
    """How well the two head words fit each other."""
    same_joined: Array


def align(index: ConceptIndex, found: Shortlist) -> Alignment:
    """Link each word to its best partner, for all candidates at once."""
    lexicon, links = index.lexicon, found.links
    ours, theirs = found.words.take(found.read_as), index.names.words.take(found.names)
    candidates = ours.owners()
    widths = theirs.lengths()[candidates]
    left, right = spread(theirs.starts[candidates], widths)
    size = len(lexicon.texts)
    table = Table(links.asked * size + links.words, np.arange(len(links.asked)))
    # A pair with no link gets -1, which picks the zeros appended below.
    link = table.first(ours.values[left] * size + theirs.values[right], -1)
    strengths = np.append(links.strengths, np.float32(0))[link]

    firsts = offsets(widths)[:-1]
    our_best = np.maximum.reduceat(strengths, firsts)
    chosen = np.maximum.reduceat(np.where(strengths == our_best[left], link, -1), firsts)
    columns = np.vstack([links.evidence, np.zeros(len(LINKS), np.float32)])[chosen].T
    their_best = np.zeros(len(theirs.values), np.float32)
    np.maximum.at(their_best, right, strengths)

    our_heads = ours.starts[:-1] + np.array([reading.head for reading in found.readings])[found.read_as]
    their_head = index.names.heads[found.names]
    optional = np.where(found.numbers >= 0, lexicon.optional[found.numbers], 0)
    marks = np.array([is_mark(word) for word in found.vocabulary])
    mine, words, their_heads = ours.values, theirs.values, theirs.starts[:-1] + their_head
    term = Side(ours, our_heads, found.weights[mine], optional[mine], marks[mine], our_best)
    name = Side(
        theirs, their_heads, lexicon.weights[words], lexicon.optional[words], lexicon.marks[words], their_best
    )

    same = found.joined[found.read_as] == index.names.joined[found.names]
    our_best[same[candidates]] = 1
    their_best[same[theirs.owners()]] = 1
    evidence = {kind: column * (our_best < 1) for kind, column in zip(LINKS, columns, strict=True)}
    del evidence["same"]
    evidence["initials"] = _link_initials(index, found, term, name)
    heads = np.maximum(strengths[firsts[our_heads] + their_head], same)
    return Alignment(term, name, evidence, heads, same)


def _link_initials(index: ConceptIndex, found: Shortlist, term: Side, name: Side) -> Array:
    """Link an abbreviation to a run of the name's words that it is the initials of. Return where it was."""
    is_symbol = np.array([word.isupper() for word in found.vocabulary])
    (places,) = (is_symbol[term.words.values] & (term.strengths < _INITIALS_STRENGTH)).nonzero()
    candidates = term.words.owners()[places]
    initials = index.lexicon.initials[name.words.values].tobytes()
    letters = [word.lower().encode() for word in found.vocabulary]
    linked = np.zeros(len(term.strengths))
    columns = (
        places,
        term.words.values[places],
        name.words.starts[candidates],
        name.words.starts[candidates + 1],
    )
    for place, word, start, end in zip(*(column.tolist() for column in columns), strict=True):
        if (first := initials.find(letters[word], start, end)) >= 0:
            run = name.strengths[first : first + len(letters[word])]
            if run.max() < 1:
                run[:] = term.strengths[place] = _INITIALS_STRENGTH
                linked[place] = 1
    return linked
