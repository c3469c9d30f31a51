"""An ontology laid out for search. It is a view of the stored concepts, and can always be rebuilt."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from structsense.errors import ConfigError
from structsense.ontology.concepts import Concept
from structsense.ontology.lexicon import Lexicon
from structsense.ontology.words import is_abbreviation, normal_words
from structsense.search.arrays import Array, Rows, Strings, Table, fingerprint, fingerprints, offsets
from structsense.search.bm25 import Bm25
from structsense.search.embedder import Embedder

INDEX_VERSION = 1
"""Raise it with any change to these arrays or to how words are normalised."""

KINDS = ("label", "exact", "related", "broad", "narrow", "former")
"""What a name is to its concept. A former name is the label of an obsolete concept that it replaced."""

MAX_WORDS = 40
"""Words of a name or a term past this many are not compared one by one."""


@dataclass(frozen=True)
class Names:
    texts: Strings
    concepts: Array
    kinds: Array
    abbreviations: Array
    words: Rows
    written: Array
    """The fingerprint of the name as written."""
    folded: Array
    """The same in lower case."""
    joined: Array
    """The same for its normal words, run together."""
    by_joined: Table


@dataclass(frozen=True)
class ConceptIndex:
    curies: Strings
    iris: Strings
    labels: Strings
    by_identifier: Table
    parents: Rows
    child_counts: Array
    name_counts: Array
    word_shares: Table
    """From `word_key` to the share of the concept's names that hold the word."""
    names: Names
    lexicon: Lexicon
    bm25: Bm25

    def word_key(self, concepts: Array, words: Array) -> Array:
        keys: Array = concepts.astype(np.int64) * (len(self.lexicon.texts) + 1) + words
        return keys


def identifier_key(identifier: str) -> int:
    """Give CL:0000540, cl_0000540 and the OBO address that ends in it one key."""
    return fingerprint(identifier.rpartition("/")[2].casefold().replace("_", ":"))


def build_index(read: Callable[[bool], Iterable[Concept]], embedder: Embedder) -> ConceptIndex:
    """Index an ontology. `read(obsolete)` yields its obsolete or its current concepts, in a fixed order."""
    replaced = _replacements(read(True))
    curies, iris, labels = [], [], []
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
    if not collector.texts:
        raise ConfigError(
            "The ontology has no current concept with a name, so nothing could be mapped to it."
        )

    count = len(curies)
    keys = np.concatenate([np.fromiter(map(identifier_key, curies), np.int64), identifiers])
    by_identifier = Table.build(keys, np.concatenate([np.arange(count, dtype=np.int32), owners]))
    parents = by_identifier.first(np.array(parent_keys), -1)
    names, words = collector.finish(), list(collector.numbers)
    name_counts = np.bincount(names.concepts, minlength=count)
    stride = len(words) + 1
    uses = np.unique(names.words.owners() * stride + names.words.values)
    pairs, repeats = np.unique(
        names.concepts[uses // stride].astype(np.int64) * stride + uses % stride, return_counts=True
    )
    return ConceptIndex(
        curies=Strings.build(curies),
        iris=Strings.build(iris),
        labels=Strings.build(labels),
        by_identifier=by_identifier,
        parents=Rows.group(np.array(children)[parents >= 0], parents[parents >= 0].astype(np.int32), count),
        child_counts=np.bincount(parents[parents >= 0], minlength=count).astype(np.int32),
        name_counts=name_counts.astype(np.int32),
        word_shares=Table(pairs, (repeats / name_counts[pairs // stride]).astype(np.float32)),
        names=names,
        lexicon=Lexicon.build(words, names.words, names.concepts, embedder),
        bm25=Bm25.build(names.words, len(words), k1=1.2, b=1.0),
    )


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
    yield from sorted(concept.synonyms, key=lambda synonym: (KINDS.index(synonym.scope), synonym.text))
    for old in former:
        yield old.label.removeprefix("obsolete").lstrip(" _"), "former"


class _NameCollector:
    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.texts: list[str] = []
        self._concepts, self._words, self._lengths = array("i"), array("i"), array("i")
        self._kinds, self._joined = array("B"), array("q")

    def add(self, concept: int, names: Iterable[tuple[str, str]]) -> None:
        seen = set()
        for text, kind in names:
            words = normal_words(text)
            if not words or (key := (*words, is_abbreviation(text))) in seen:
                continue
            seen.add(key)
            self.texts.append(text)
            self._concepts.append(concept)
            self._kinds.append(KINDS.index(kind))
            self._joined.append(fingerprint("".join(words)))
            self._words.extend([self.numbers.setdefault(w, len(self.numbers)) for w in words[:MAX_WORDS]])
            self._lengths.append(min(len(words), MAX_WORDS))

    def finish(self) -> Names:
        joined = np.array(self._joined)
        return Names(
            texts=Strings.build(self.texts),
            concepts=np.array(self._concepts),
            kinds=np.array(self._kinds),
            abbreviations=np.fromiter(map(is_abbreviation, self.texts), np.uint8),
            words=Rows(offsets(np.array(self._lengths)), np.array(self._words)),
            written=fingerprints(self.texts),
            folded=fingerprints(map(str.casefold, self.texts)),
            joined=joined,
            by_joined=Table.build(joined),
        )
