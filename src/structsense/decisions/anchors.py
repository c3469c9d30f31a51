"""Carry a decision from the text that it was made on to a later version of that text."""

import copy
import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import pairwise

from structsense.documents.document import Chunk, Document, Span
from structsense.documents.evidence import locate_quote
from structsense.documents.matching import find_phrase
from structsense.facts.format import Snapshot
from structsense.facts.support import Passage, sentence_around

_KEPT_WORDS = 0.6
"""The share of a reworded sentence's words, or of a revised text's word pairs, that must still be there."""


def is_revision(old: str, new: str) -> bool:
    """A short text that a much longer one merely holds is not its earlier version."""
    before, after = _word_pairs(old), _word_pairs(new)
    return len(before & after) >= max(1, _KEPT_WORDS * len(before), _KEPT_WORDS / 2 * len(after))


@lru_cache(maxsize=2)
def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(re.findall(r"\w+", text.casefold())))


class Anchors:
    def __init__(self, old: Document, new: Document) -> None:
        self._old, self._new = old, new
        self._whole = Passage(new, Chunk(0, len(new.text)))
        self._moved: dict[Span, Span | None] = {}

    def snapshot(self, old: Snapshot) -> Snapshot | None:
        """A mention keeps the occurrences that are left, if any. A record with a value that is gone gives None."""
        spans = [span for start, end in old.spans if (span := self.span(Span(start, end)))]
        saved = copy.deepcopy(old.saved)
        for part in () if old.key in ("entities", "key_terms") else ("evidence", "conflicts"):
            for entry in saved[part]:
                moved = (self.span(Span(q["start"], q["end"]), entry["inferred"]) for q in entry["quotes"])
                text = self._new.text
                entry["quotes"] = [{"quote": text[s.start : s.end], **s._asdict()} for s in moved if s]
            if part == "evidence" and not all(entry["quotes"] for entry in saved[part]):
                return None
            saved[part] = [entry for entry in saved[part] if entry["quotes"]]
        return old.model_copy(update={"spans": [tuple(span) for span in spans], "saved": saved})

    def span(self, old: Span, is_support: bool = False) -> Span | None:
        """Find the same words in the same sentence. A passage that only supports a value may be reworded."""
        sentence = sentence_around(self._old, old)
        if not (new := self.sentence(sentence)):
            return None
        if self._old.text[sentence.start : sentence.end] == self._new.text[new.start : new.end]:
            return Span(old.start + new.start - sentence.start, old.end + new.start - sentence.start)
        quote = self._old.text[old.start : old.end]
        before, after = find_phrase(self._old, quote, sentence), find_phrase(self._new, quote, new)
        if old in before and len(before) == len(after):
            return after[before.index(old)]
        if after:
            around = _neighbours(self._old.text, old)
            return max(after, key=lambda span: len(around & _neighbours(self._new.text, span)))
        return new if is_support else None

    def sentence(self, old: Span) -> Span | None:
        if old not in self._moved:
            self._moved[old] = self._find(old)
        return self._moved[old]

    def _find(self, old: Span) -> Span | None:
        text = self._old.text[old.start : old.end]
        before, after = self._old_places.get(text, []), self._new_places.get(text, [])
        if before and len(before) == len(after):  # a sentence that is repeated keeps its turn
            return after[bisect_left(before, old)]
        near = old.start * len(self._new.text) // len(self._old.text)
        if found := locate_quote(self._new, text, near=near):
            return found
        found = self._whole.closest_sentence(text, _KEPT_WORDS)
        # A like sentence that was there all along is not this one reworded.
        return None if found and self._new.text[found.start : found.end] in self._old_places else found

    @cached_property
    def _old_places(self) -> dict[str, list[Span]]:
        return _places(self._old)

    @cached_property
    def _new_places(self) -> dict[str, list[Span]]:
        return _places(self._new)


def _places(document: Document) -> dict[str, list[Span]]:
    places = defaultdict(list)
    for sentence in document.sentences:
        places[document.text[sentence.start : sentence.end]].append(sentence)
    return dict(places)


def _neighbours(text: str, span: Span) -> set[tuple[int, str]]:
    before = text[max(span.start - 40, 0) : span.start].split()[::-1]
    after = text[span.end : span.end + 40].split()
    return {*((-place, word) for place, word in enumerate(before, 1)), *enumerate(after)}
