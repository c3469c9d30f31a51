"""The ways a term may be read: as written, with its compounds cut or joined, or its symbols spelt out."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from structsense.ontology.formulas import spell_formulas
from structsense.ontology.index import MAX_WORDS, ConceptIndex
from structsense.ontology.words import head_position, normal_word, normal_words, split_words
from structsense.search.arrays import fingerprints

REWRITES = ("none", "formula", "joined", "cut", "expanded", "species")
_MAX_REWRITES = 4

_ANIMAL_DESCRIPTION = re.compile(
    r"^(?:(?:(?i:(?:fe)?male|adult|young|old|aged|juvenile|neonatal|newborn|larval|pregnant|healthy|control|and|"
    r"wild.?type|transgenic|knock.?(?:out|in)|mutant|null|nude|inbred|sprague.dawley|wistar|long.evans|lewis|"
    r"fischer|swiss(?:.webster)?)|\S[^\sA-Z\d/]*[A-Z\d/]\S*|\S+-(?:old|treated|deficient|null)) )+"
)
"""The sex, age, strain and genotype that papers put before a species: adult male C57BL/6J mice."""


class Reading(NamedTuple):
    term: int
    words: list[str]
    """Normal words, but in capitals where the term has what may be an abbreviation."""
    head: int
    rewrite: str


def read_terms(index: ConceptIndex, texts: Sequence[str]) -> list[Reading]:
    """Return the readings of every term that has a word, by term."""
    plain = [_read(term, text, "none") for term, text in enumerate(texts)]
    words = list({word.lower(): None for reading in plain for word in reading.words})
    known = _known(index, words)
    pieces = {left + right for reading in plain for left, right in pairwise(reading.words)}
    pieces.update(piece for word in words if word not in known for cut in _cuts(word) for piece in cut)
    known |= _known(index, list(pieces))
    expansions = _expansions(index, list({w for reading in plain for w in reading.words if w.isupper()}))
    is_taxonomy = index.curies[0].startswith("NCBITaxon:")
    readings = []
    for reading, text in zip(plain, texts, strict=True):
        if reading.words:
            readings += [reading, *islice(_rewritten(reading, known, expansions), _MAX_REWRITES)]
            if (spelt := spell_formulas(text)) != text:
                readings.append(_read(reading.term, spelt, "formula"))
            if is_taxonomy and (bare := _ANIMAL_DESCRIPTION.sub("", text)) != text:
                readings.append(_read(reading.term, bare, "species"))
    return [reading for reading in readings if reading.words]


def _read(term: int, text: str, rewrite: str) -> Reading:
    words = normal_words(text)[:MAX_WORDS]
    head = head_position(text, words)
    symbols = {normal_word(word) for word in split_words(text) if len(word) <= 6 and not word[1:].islower()}
    marked = [word.upper() if word in symbols and len(word) > 1 else word for word in words]
    return Reading(term, marked, head, rewrite)


def _rewritten(reading: Reading, known: set[str], expansions: dict[str, list[str]]) -> Iterator[Reading]:
    words = reading.words

    def replaced(start: int, end: int, new: Sequence[str], rewrite: str) -> Reading:
        head = reading.head
        if head >= start:
            head = max(head, end - 1) + len(new) - (end - start)
        return Reading(reading.term, [*words[:start], *new, *words[end:]], head, rewrite)

    for place, word in enumerate(words):
        if place and len(word) > 2 and words[place - 1] + word in known:
            yield replaced(place - 1, place + 1, [words[place - 1] + word], "joined")
        if word in expansions and len(words) > 1:
            yield replaced(place, place + 1, expansions[word], "expanded")
        elif word not in known:
            # A first part that ends in o is a combining form, as in hepato-steatosis.
            cuts = [cut for cut in _cuts(word) if cut[1] in known and (cut[0] in known or cut[0][-1] == "o")]
            if cuts:
                yield replaced(place, place + 1, cuts[0], "cut")


def _cuts(word: str) -> list[tuple[str, str]]:
    return [(word[:place], word[place:]) for place in range(3, len(word) - 3)] if len(word) <= 30 else []


def _known(index: ConceptIndex, words: list[str]) -> set[str]:
    return {word for word, number in zip(words, index.lexicon.numbers(words), strict=True) if number >= 0}


def _expansions(index: ConceptIndex, symbols: list[str]) -> dict[str, list[str]]:
    """Return the label's words for each abbreviation that the ontology gives as a name."""
    names = index.names.by_joined.first(fingerprints(map(str.lower, symbols)), -1)
    return {
        symbol: words[:MAX_WORDS]
        for symbol, name in zip(symbols, names.tolist(), strict=True)
        if name >= 0
        and index.names.abbreviations[name]
        and (words := normal_words(index.labels[index.names.concepts[name]]))
    }
