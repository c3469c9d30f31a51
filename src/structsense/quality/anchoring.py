"""Where a gold text stands in texts that are not exactly it: another reading of it, or a longer document."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from structsense.documents.document import Document, Span
from structsense.documents.evidence import locate_quote

_TOKEN = re.compile(r"\w+|[^\w\s]")
_PHRASE = 3
"""Tokens that must agree for two texts to be picked up again after a difference."""
_RIVALS = 50
_SURE_RUN = 30
_LEAST_SHARED = 0.5
_SLACK = 40


@dataclass(frozen=True)
class Overlap:
    """The tokens that a gold text shares with one source text, in the source's order."""

    source: int
    gold: Document
    theirs: list[Span]
    ours: list[Span]

    @cached_property
    def _starts(self) -> list[int]:
        return [span.start for span in self.theirs]

    @property
    def extent(self) -> Span:
        return Span(self.theirs[0].start - _SLACK, self.theirs[-1].end + _SLACK)

    def holds(self, offset: int) -> bool:
        index = bisect_right(self._starts, offset) - 1
        return index >= 0 and offset < self.theirs[index].end

    def anchor(self, span: Span, quote: str) -> Span | None:
        """Return the place in the gold of a quote from the source, or None if the gold lacks that part."""
        first = max(bisect_right(self._starts, span.start) - 1, 0)
        last = max(bisect_right(self._starts, span.end - 1) - 1, 0)
        start = self.ours[first].start + span.start - self.theirs[first].start
        end = self.ours[last].end + span.end - self.theirs[last].end
        written = self.gold.text[start:end]
        if self.holds(span.start) and (written == quote or _tokens(written)[0] == _tokens(quote)[0]):
            return Span(start, end)
        # The quote itself is written differently, as with a hyphen at a line's end. It lies in a gap between
        # shared tokens, and is looked for in the gold's side of that gap.
        before = bisect_left(self._starts, span.start) - 1
        after = bisect_left(self._starts, span.end)
        low = self.ours[before].end if before >= 0 else 0
        high = self.ours[after].start if after < len(self.ours) else len(self.gold.text)
        if low >= high:
            return None
        return locate_quote(self.gold, quote, Span(low, min(high, low + len(quote) + 10 * _SLACK)), start)


class Sources:
    """Texts indexed by their phrases, so that each gold text is found in time proportional to its length."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._words: list[str] = []
        self._places: list[tuple[int, Span]] = []
        self._sizes: list[int] = []
        for number, text in enumerate(texts):
            words, spans = _tokens(text)
            self._words += [*words, ""]  # no run goes on into the next text
            self._places += [(number, span) for span in (*spans, Span(0, 0))]
            self._sizes.append(len(words))
        self._phrases: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, phrase in enumerate(zip(*(self._words[n:] for n in range(_PHRASE)), strict=False)):
            self._phrases[phrase].append(index)

    def overlap(self, text: str) -> Overlap | None:
        """Return what the text shares with the source most like it, if that is half of either."""
        words, spans = _tokens(text)
        pairs = self._pairs(words)
        for source, shared in Counter(self._places[theirs][0] for theirs in pairs).most_common(1):
            if shared >= _LEAST_SHARED * min(len(words), self._sizes[source]):
                kept = sorted(theirs for theirs in pairs if self._places[theirs][0] == source)
                return Overlap(
                    source,
                    Document(text),
                    [self._places[i][1] for i in kept],
                    [spans[pairs[i]] for i in kept],
                )
        return None

    def _pairs(self, words: list[str]) -> dict[int, int]:
        """Return, for each source token in a shared run, the text's token."""
        pairs: dict[int, int] = {}
        ours = expected = 0
        while ours < len(words):
            theirs = self._best_start(words, ours, expected)
            length = 0 if theirs is None else self._run(words, ours, theirs, len(words))
            if theirs is not None:
                is_sure = length >= min(_SURE_RUN, len(words) * _LEAST_SHARED)
                # A short run far from the last one is a stock phrase, and no sign of the same passage.
                if is_sure or 0 <= theirs - expected <= _SLACK or (not pairs and length > 2 * _PHRASE):
                    pairs.update((theirs + step, ours + step) for step in range(length))
                    ours, expected = ours + length, theirs + length
                    continue
            ours += 1
        return pairs

    def _best_start(self, words: list[str], ours: int, expected: int) -> int | None:
        """Return the place with the longest run, and of equals the next after `expected`."""
        ahead = range(ours, min(ours + _SURE_RUN, len(words) - _PHRASE + 1))
        if not ahead:  # the last words, or a text shorter than a phrase
            start = expected if ours else 0
            end = min(start + _PHRASE if ours else len(self._words), len(self._words))
            rest = len(words) - ours
            return next((i for i in range(start, end) if self._run(words, ours, i, rest) == rest), None)
        if self._run(words, ours, expected, _SURE_RUN) == min(_SURE_RUN, len(words) - ours):
            return expected
        places = self._phrases.get(tuple(words[ours : ours + _PHRASE]), [])
        at = bisect_left(places, expected)
        rivals = places[at : at + _RIVALS] + places[max(at - _RIVALS, 0) : at]
        if len(places) > _RIVALS:  # a common opening: a rarer phrase further on says where to look
            further = ((self._phrases.get(tuple(words[i : i + _PHRASE]), places), i - ours) for i in ahead)
            rare, lead = min(further, key=lambda found: len(found[0]))
            rivals += [place - lead for place in rare[:_RIVALS] if place >= lead]
        return max(rivals, key=lambda theirs: self._run(words, ours, theirs, _SURE_RUN), default=None)

    def _run(self, words: list[str], ours: int, theirs: int, most: int) -> int:
        length, most = 0, min(most, len(words) - ours)
        while length < most and words[ours + length] == self._words[theirs + length]:
            length += 1
        return length


def _tokens(text: str) -> tuple[list[str], list[Span]]:
    found = list(_TOKEN.finditer(text))
    return [token[0].casefold() for token in found], [Span(*token.span()) for token in found]
