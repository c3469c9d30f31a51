"""An ontology laid out for search. It is a view of the stored concepts, and can always be rebuilt."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from structsense.errors import ConfigError
from structsense.ontology.concepts import Concept
from structsense.ontology.lexicon import Lexicon
from structsense.ontology.swaps import mine_names
from structsense.ontology.words import head_position, is_abbreviation, normal_words
from structsense.search.arrays import (
    Array,
    Rows,
    StringCollector,
    Strings,
    Table,
    fingerprint,
    offsets,
)
from structsense.search.bm25 import Bm25
from structsense.search.embedder import Embedder

INDEX_VERSION = 3
"""Raise it with any change to these arrays or to how words are normalised."""

KINDS = ("label", "exact", "related", "broad", "narrow", "former")
"""What a name is to its concept. A former name is the label of an obsolete concept that it replaced."""

_QUALIFIER = re.compile(r" \([a-zA-Z ]{4,}\)$|\(\d?[+-]\)(?= )|(?<=\w{4})\(\d-\)$|^(?:[DL]|\([RS+-]\))-")
"""What writers leave out of a label: "(sensu Vertebrata)", a charge, a stereo prefix."""
_SERIAL = re.compile(r"[0-9]{1,15}$")

MAX_WORDS = 40
"""Words of a name or a term past this many are not compared one by one."""


@dataclass(frozen=True)
class Names:
    texts: Strings
    concepts: Array
    kinds: Array
    abbreviations: Array
    words: Rows
    heads: Array
    folded: Array
    """The fingerprint of the name in lower case."""
    joined: Array
    """The same for its normal words, run together."""
    by_joined: Table
    by_initials: Table


@dataclass(frozen=True)
class ConceptIndex:
    curies: Strings
    iris: Strings
    labels: Strings
    by_identifier: Table
    parents: Rows
    child_counts: Array
    name_counts: Array
    extensions: Array
    """For each concept, the most names that are one of its own plus a word: a measure of generality."""
    recency: Array
    """From -0.5 for the lowest ID to 0.5 for the highest. Ontologies number their basic concepts first."""
    word_shares: Table
    """From `word_key` to the share of the concept's names that hold the word."""
    names: Names
    lexicon: Lexicon
    bm25: Bm25

    def word_key(self, concepts: Array, words: Array) -> Array:
        keys: Array = concepts.astype(np.int64) * (len(self.lexicon.texts) + 1) + words
        return keys


def identifier_key(identifier: str) -> int:
    """Give CL:0000540, cl_0000540 and its OBO address one key."""
    curie = identifier.removeprefix("http://purl.obolibrary.org/obo/")
    return fingerprint(curie.casefold().replace("_", ":"))


def build_index(read: Callable[[bool], Iterable[Concept]], embedder: Embedder) -> ConceptIndex:
    """Index an ontology. `read(obsolete)` yields its obsolete or its current concepts, in a fixed order."""
    replaced = _replacements(read(True))
    curies = []
    iris, labels = StringCollector(), StringCollector()
    identifiers, owners = array("q"), array("i")
    parent_keys, children = array("q"), array("i")
    collector = _NameCollector()
    for number, concept in enumerate(read(False)):
        curies.append(concept.curie)
        iris.append(concept.iri)
        labels.append(concept.label)
        former = replaced.get(concept.curie, [])
        collector.add(number, _names_of(concept, former))
        for other in (*concept.alt_ids, *(old.curie for old in former)):
            identifiers.append(identifier_key(other))
            owners.append(number)
        parent_keys.extend(map(identifier_key, concept.parents))
        children.extend([number] * len(concept.parents))
    if not collector.numbers:
        raise ConfigError(
            "The ontology has no current concept with a name, so nothing could be mapped to it."
        )

    count = len(curies)
    keys = np.concatenate([np.fromiter(map(identifier_key, curies), np.int64), identifiers])
    by_identifier = Table.build(keys, np.concatenate([np.arange(count, dtype=np.int32), owners]))
    parents = by_identifier.first(np.array(parent_keys), -1)
    names, words = collector.finish(), list(collector.numbers)
    (distinct,) = np.array(collector.is_distinct).nonzero()
    del collector
    bags, concepts = names.words.take(distinct), names.concepts[distinct]
    name_counts = np.bincount(concepts, minlength=count)
    word_shares = _word_shares(bags, concepts, name_counts, len(words) + 1)
    holders = np.bincount(word_shares.keys % (len(words) + 1))
    mined = mine_names(bags, concepts, holders)
    extensions = np.zeros(count, np.int32)
    np.maximum.at(extensions, concepts, mined.extensions)
    lexicon = Lexicon.build(words, holders, count, mined, embedder)
    return ConceptIndex(
        curies=Strings.build(curies),
        iris=iris.finish(),
        labels=labels.finish(),
        by_identifier=by_identifier,
        parents=Rows.group(np.array(children)[parents >= 0], parents[parents >= 0].astype(np.int32), count),
        child_counts=np.bincount(parents[parents >= 0], minlength=count).astype(np.int32),
        name_counts=name_counts.astype(np.int32),
        extensions=extensions,
        recency=_recency(curies),
        word_shares=word_shares,
        names=names,
        lexicon=lexicon,
        bm25=_search_names(names, distinct, lexicon, np.log(name_counts.clip(1)) + np.log1p(extensions)),
    )


def _word_shares(names: Rows, concepts: Array, name_counts: Array, stride: int) -> Table:
    uses = np.unique(names.owners() * stride + names.values)
    keys, repeats = np.unique(
        concepts[uses // stride].astype(np.int64) * stride + uses % stride, return_counts=True
    )
    return Table(keys, (repeats / name_counts[keys // stride]).astype(np.float32))


def _recency(curies: list[str]) -> Array:
    numbers = np.array([int(found[0]) if (found := _SERIAL.search(curie)) else 0 for curie in curies])
    ordered = np.sort(numbers)
    twice_the_rank = ordered.searchsorted(numbers) + ordered.searchsorted(numbers, "right")
    # In a small vocabulary the order of the IDs says little.
    recency: Array = ((twice_the_rank - len(numbers)) / (2 * len(numbers) + 1000)).astype(np.float32)
    return recency


def _search_names(names: Names, distinct: Array, lexicon: Lexicon, prominence: Array) -> Bm25:
    """A name counts as shorter if its words are common or optional, or its concept is prominent."""
    sizes = lexicon.weights * (1 - np.sqrt(lexicon.optional))
    owners = names.words.owners()
    lengths = (0.3 + np.bincount(owners, sizes[names.words.values])) / (1 + 0.08 * prominence[names.concepts])
    kept = np.isin(owners, distinct)
    texts = Rows.group(owners[kept], names.words.values[kept], len(lengths))
    return Bm25.build(texts, len(sizes), b=1.0, lengths=lengths)


def _replacements(obsolete: Iterable[Concept]) -> dict[str, list[Concept]]:
    """Group obsolete concepts under the end of their chain of replacements."""
    by_curie = {concept.curie: concept for concept in obsolete if concept.replaced_by}
    replaced: dict[str, list[Concept]] = {}
    for concept in by_curie.values():
        curie = concept.curie
        for _ in range(10):  # A chain may be a loop.
            if curie in by_curie:
                curie = by_curie[curie].replaced_by or curie
        replaced.setdefault(curie, []).append(concept)
    return replaced


def _names_of(concept: Concept, former: list[Concept]) -> Iterator[tuple[str, str]]:
    yield concept.label, "label"
    if (bare := _QUALIFIER.sub("", concept.label)) != concept.label:
        yield bare, "broad"
    yield from sorted(concept.synonyms, key=lambda synonym: (KINDS.index(synonym.scope), synonym.text))
    for old in former:
        yield old.label.removeprefix("obsolete").lstrip(" _"), "former"


class _NameCollector:
    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._texts = StringCollector()
        self._folded, self._abbreviations = array("q"), array("B")
        self.is_distinct = array("B")
        """0 for a name that only reorders or inflects an earlier name of its concept."""
        self._heads, self._initials = array("B"), array("q")
        self._concepts, self._words, self._lengths = array("i"), array("i"), array("i")
        self._kinds, self._joined = array("B"), array("q")

    def add(self, concept: int, names: Iterable[tuple[str, str]]) -> None:
        seen: set[str | tuple[str, ...]] = set()
        for text, kind in names:
            words = normal_words(text)[:MAX_WORDS]
            if not words or text in seen:
                continue
            bag = tuple(sorted(words))
            self.is_distinct.append(bag not in seen)
            seen.update((text, bag))
            self._heads.append(head_position(text, words))
            self._initials.append(fingerprint("".join([word[0] for word in words])))
            self._texts.append(text)
            self._folded.append(fingerprint(text.casefold()))
            self._abbreviations.append(is_abbreviation(text))
            self._concepts.append(concept)
            self._kinds.append(KINDS.index(kind))
            self._joined.append(fingerprint("".join(words)))
            self._words.extend([self.numbers.setdefault(w, len(self.numbers)) for w in words])
            self._lengths.append(len(words))

    def finish(self) -> Names:
        joined, concepts = np.array(self._joined), np.array(self._concepts)
        # Only a few names with the same initials are looked at, so concepts with many names go first.
        order = np.argsort(-np.bincount(concepts)[concepts], kind="stable").astype(np.int32)
        return Names(
            texts=self._texts.finish(),
            concepts=concepts,
            kinds=np.array(self._kinds),
            abbreviations=np.array(self._abbreviations),
            words=Rows(offsets(np.array(self._lengths)), np.array(self._words)),
            heads=np.array(self._heads),
            folded=np.array(self._folded),
            joined=joined,
            by_joined=Table.build(joined),
            by_initials=Table.build(np.array(self._initials)[order], order),
        )
