"""How a term and a candidate name differ, as numbers for the ranker.

Each feature is an array with one entry for every candidate in a batch. None of them names a word or a
concept, so weights fitted on some ontologies carry over to others.
"""

from collections.abc import Sequence

import numpy as np

from structsense.ontology.alignment import Side, align
from structsense.ontology.context import spelt_out
from structsense.ontology.index import KINDS, ConceptIndex
from structsense.ontology.readings import REWRITES
from structsense.ontology.records import Query
from structsense.ontology.shortlist import Shortlist
from structsense.ontology.words import is_abbreviation, is_adjective
from structsense.search.arrays import Array, Table, fingerprints

Features = dict[str, Array]


def describe(index: ConceptIndex, queries: Sequence[Query], found: Shortlist) -> Features:
    """Compare every candidate with its term. There must be at least one candidate."""
    aligned = align(index, found)
    term, name = aligned.term, aligned.name
    concepts = index.names.concepts[found.names]
    features = _coverage(term, "term") | _coverage(name, "name") | _whole_names(index, found)
    features |= {f"by_{link}": term.share(evidence) for link, evidence in aligned.evidence.items()}
    features |= _concept(index, found, concepts, term, name)
    adjectives = np.array([is_adjective(word) for word in found.vocabulary])[term.words.values[term.heads]]
    features |= {
        "fit": features["term_covered"] * features["name_covered"],
        "same_joined": aligned.same_joined,
        "heads_fit": aligned.heads,
        "adjective": adjectives,
        "adjective_lacks_noun": adjectives * features["name_missing_head"],
        "substituted_mark": features["term_missing_mark"] * features["name_missing_mark"],
        "term_unknown": term.share(found.numbers[term.words.values] < 0),
        "name_rarity": name.peak(name.weights),
        "matched_weight": np.log1p(term.total(term.strengths * term.weights)),
        "spelt_out": spelt_out(index, queries, found, aligned),
        "symbol_as_word": features["symbol_as_word"] & aligned.same_joined,
    }
    features["outranked"] = _outranked(found.terms, features)
    return features | _rivals(index, found.terms, concepts, features["fit"])


def _coverage(side: Side, prefix: str) -> Features:
    missing = 1 - side.strengths
    needed = missing * (1 - np.sqrt(side.optional))
    return {
        f"{prefix}_covered": side.share(side.strengths),
        f"{prefix}_missing": np.log1p(side.total(missing)),
        f"{prefix}_missing_needed": np.log1p(side.total(needed * side.weights)),
        f"{prefix}_missing_rarest": side.peak(missing * side.weights),
        f"{prefix}_missing_most": side.peak(needed),
        f"{prefix}_missing_mark": side.peak(missing * side.marks),
        f"{prefix}_missing_first": missing[side.words.starts[:-1]],
        f"{prefix}_missing_head": missing[side.heads],
        f"{prefix}_missing_head_weight": (needed * side.weights)[side.heads],
        f"{prefix}_length": np.log(side.words.lengths()),
    }


def _whole_names(index: ConceptIndex, found: Shortlist) -> Features:
    names, terms = index.names, found.terms
    abbreviated = np.array([is_abbreviation(text) for text in found.texts])[terms]
    is_symbol = np.array([len(text) <= 4 and text.isalpha() for text in found.texts])[terms] & abbreviated
    kinds = names.kinds[found.names]
    rewrites = np.array([REWRITES.index(reading.rewrite) for reading in found.readings])[found.read_as]
    return {
        "same_folded": fingerprints(map(str.casefold, found.texts))[terms] == names.folded[found.names],
        "term_abbreviated": abbreviated,
        "name_abbreviated": names.abbreviations[found.names],
        "one_abbreviated": (abbreviated != names.abbreviations[found.names]) & (rewrites == 0),
        "symbol_as_word": is_symbol & (names.abbreviations[found.names] == 0) & (rewrites == 0),
        "term_short": np.array([1 / max(len(text), 1) for text in found.texts])[terms],
        "is_label": kinds == KINDS.index("label"),
        "is_inexact": kinds > KINDS.index("exact"),
        "rewritten": rewrites > 0,
        "cut": rewrites == REWRITES.index("cut"),
    }


def _outranked(terms: Array, features: Features) -> Array:
    """Tell which candidates must yield to a name that equals the term, as written or once normalised."""
    is_safe = ~features["one_abbreviated"] & ~features["is_inexact"] & ~features["rewritten"]
    has_exact = _best(terms, is_safe & features["same_folded"])[terms]
    has_normal = _best(terms, is_safe & features["same_joined"])[terms]
    outranked: Array = np.maximum(has_exact * ~features["same_folded"], has_normal * (features["fit"] < 1))
    return outranked


def _best(groups: Array, values: Array) -> Array:
    best = np.zeros(groups.max() + 1)
    np.maximum.at(best, groups, values.astype(float))
    return best


def _concept(index: ConceptIndex, found: Shortlist, concepts: Array, term: Side, name: Side) -> Features:
    """Look for the words that found no partner in the concept's other names, and in its parents'."""
    words, candidates = found.numbers[term.words.values], term.words.owners()
    in_concept = index.word_shares.first(index.word_key(concepts[candidates], words), 0)
    parents = index.parents.take(concepts[candidates])
    asked = parents.owners()
    in_parent = np.zeros(len(words), bool)
    in_parent[asked[index.word_shares.first(index.word_key(parents.values, words[asked]), 0) > 0]] = True
    shares = index.word_shares.first(index.word_key(concepts[name.words.owners()], name.words.values), 0)
    uses = (found.terms * len(index.curies) + concepts)[candidates] * len(
        found.vocabulary
    ) + term.words.values
    groups = np.unique(uses, return_inverse=True)[1]
    anywhere = np.maximum(_best(groups, term.strengths)[groups], in_concept > 0)
    return {
        "concept_lacks": term.peak(1 - anywhere),
        "concept_recency": index.recency[concepts],
        "term_in_synonyms": term.share((1 - term.strengths) * (in_concept > 0)),
        "term_in_parents": term.share((1 - term.strengths) * in_parent),
        "term_typical": term.share(in_concept),
        "name_missing_typical": name.peak((1 - name.strengths) * shares),
        "concept_names": np.log(index.name_counts[concepts]),
        "concept_extensions": np.log1p(index.extensions[concepts]),
        "concept_children": np.log1p(index.child_counts[concepts]),
    }


def _rivals(index: ConceptIndex, terms: Array, concepts: Array, fit: Array) -> Features:
    """Set each candidate against the others for its term. A concept gains from its children's fit."""
    count = len(index.curies)
    best = _best(terms, fit)
    keys, members = np.unique(terms * count + concepts, return_inverse=True)
    concept_fit = _best(members, fit)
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
