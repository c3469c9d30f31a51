"""How a term and a candidate name differ, as numbers for the ranker.

Each feature is an array with one entry for every candidate in a batch. None of them names a word or a
concept, so weights fitted on some ontologies carry over to others.
"""

from dataclasses import dataclass

import numpy as np

from structsense.ontology.index import KINDS, ConceptIndex
from structsense.ontology.lexicon import LINKS, is_mark
from structsense.ontology.shortlist import Shortlist
from structsense.ontology.words import is_abbreviation
from structsense.search.arrays import Array, Rows, Table, fingerprints, offsets, spread

Features = dict[str, Array]


@dataclass(frozen=True)
class _Side:
    """The words of the term, or of the name, of every candidate."""

    words: Rows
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

    def describe(self, prefix: str) -> Features:
        missing = 1 - self.strengths
        needed = missing * (1 - np.sqrt(self.optional))
        return {
            f"{prefix}_covered": self.share(self.strengths),
            f"{prefix}_same": self.share(self.strengths == 1),
            f"{prefix}_missing": np.log1p(self.total(missing)),
            f"{prefix}_missing_needed": np.log1p(self.total(needed * self.weights)),
            f"{prefix}_missing_rarest": self.peak(missing * self.weights),
            f"{prefix}_missing_most": self.peak(needed),
            f"{prefix}_missing_mark": self.peak(missing * self.marks),
            f"{prefix}_missing_first": missing[self.words.starts[:-1]],
            f"{prefix}_missing_last": missing[self.words.starts[1:] - 1],
            f"{prefix}_length": np.log(self.words.lengths()),
        }


def describe(index: ConceptIndex, found: Shortlist) -> Features:
    """Compare every candidate with its term. There must be at least one candidate."""
    term, name, evidence = _align(index, found)
    concepts = index.names.concepts[found.names]
    features = term.describe("term") | name.describe("name")
    features |= {f"by_{link}": term.share(evidence[:, column]) for column, link in enumerate(LINKS) if column}
    features |= _whole_names(index, found)
    features |= _other_names(index, found, concepts, term, name)
    features["term_unknown"] = term.share(found.numbers[term.words.values] < 0)
    features["matched_weight"] = np.log1p(term.total(term.strengths * term.weights))
    features["fit"] = features["term_covered"] * features["name_covered"]
    return features | _rivals(index, found.terms, concepts, features["fit"])


def _align(index: ConceptIndex, found: Shortlist) -> tuple[_Side, _Side, Array]:
    """Link each word to its best partner. Also return the evidence for the link of each term word."""
    lexicon, links = index.lexicon, found.links
    ours, theirs = found.words.take(found.terms), index.names.words.take(found.names)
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
    their_best = np.zeros(len(theirs.values), np.float32)
    np.maximum.at(their_best, right, strengths)

    optional = np.where(found.numbers >= 0, lexicon.optional[found.numbers], 0)
    marks = np.array([is_mark(word) for word in found.vocabulary])
    mine, words = ours.values, theirs.values
    return (
        _Side(ours, found.weights[mine], optional[mine], marks[mine], our_best),
        _Side(theirs, lexicon.weights[words], lexicon.optional[words], lexicon.marks[words], their_best),
        np.vstack([links.evidence, np.zeros(len(LINKS), np.float32)])[chosen],
    )


def _whole_names(index: ConceptIndex, found: Shortlist) -> Features:
    names, terms = index.names, found.terms
    abbreviated = np.array([is_abbreviation(text) for text in found.texts])[terms]
    kinds = names.kinds[found.names]
    return {
        "same_written": fingerprints(found.texts)[terms] == names.written[found.names],
        "same_folded": fingerprints(map(str.casefold, found.texts))[terms] == names.folded[found.names],
        "same_joined": found.joined[terms] == names.joined[found.names],
        "term_abbreviated": abbreviated,
        "name_abbreviated": names.abbreviations[found.names],
        "one_abbreviated": abbreviated != names.abbreviations[found.names],
        "term_short": np.array([1 / max(len(text), 1) for text in found.texts])[terms],
        "is_label": kinds == KINDS.index("label"),
        "is_inexact": kinds > KINDS.index("exact"),
    }


def _other_names(
    index: ConceptIndex, found: Shortlist, concepts: Array, term: _Side, name: _Side
) -> Features:
    """Look for the words that found no partner in the concept's other names, and in its parents'."""
    words, candidates = found.numbers[term.words.values], term.words.owners()
    in_concept = index.word_shares.first(index.word_key(concepts[candidates], words), 0)
    parents = index.parents.take(concepts[candidates])
    asked = parents.owners()
    in_parent = np.zeros(len(words), bool)
    in_parent[asked[index.word_shares.first(index.word_key(parents.values, words[asked]), 0) > 0]] = True
    shares = index.word_shares.first(index.word_key(concepts[name.words.owners()], name.words.values), 0)
    return {
        "term_in_synonyms": term.share((1 - term.strengths) * (in_concept > 0)),
        "term_in_parents": term.share((1 - term.strengths) * in_parent),
        "term_typical": term.share(in_concept),
        "name_missing_typical": name.peak((1 - name.strengths) * shares),
        "concept_names": np.log(index.name_counts[concepts]),
        "concept_children": np.log1p(index.child_counts[concepts]),
    }


def _rivals(index: ConceptIndex, terms: Array, concepts: Array, fit: Array) -> Features:
    """Set each candidate against the others for its term. A concept gains from its children's fit."""
    count = len(index.curies)
    best = np.zeros(terms[-1] + 1)
    np.maximum.at(best, terms, fit)
    keys, members = np.unique(terms * count + concepts, return_inverse=True)
    concept_fit = np.zeros(len(keys))
    np.maximum.at(concept_fit, members, fit)
    parents = index.parents.take(keys % count)
    children = parents.owners()
    listed = Table(keys, np.arange(len(keys))).first(keys[children] // count * count + parents.values, -1)
    children, listed = children[listed >= 0], listed[listed >= 0]
    parent_fit = np.zeros(len(keys))
    np.maximum.at(parent_fit, children, concept_fit[listed])
    relative = (concept_fit / np.maximum(best[keys // count], 1e-6)) ** 4
    return {
        "behind_best": best[terms] - fit,
        "crowd": np.log1p(np.bincount(keys // count, relative))[terms],
        "synonyms_fit": np.log1p(np.bincount(members, fit**2)[members] - fit**2),
        "children_fit": np.log1p(np.bincount(listed, concept_fit[children], len(keys)))[members],
        "parent_fit": parent_fit[members],
    }
