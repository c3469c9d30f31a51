"""Joining lines: a hyphen that only broke a word goes, and a compound keeps its own."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from structsense.documents.folding import CJK

_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_LAST_WORD = re.compile(r"[^\W_]*(?=[-‐]$)")
_FIRST_WORD = re.compile(r"[^\W_]*")
_UNSPACED = re.compile(f"[{CJK}\uff00-\uff60](?<![\uac00-\ud7af])")
_OPEN_ADDRESS = re.compile(r"(?:https?://|www\.|doi:|10\.\d{4,}/)\S*[/_=-]$|https?:$")
_ALWAYS_FIRST = frozenset({"self", "well", "non", "anti", "wild", "long", "short", "high", "low", "half"})
_ALWAYS_SECOND = re.compile(
    r"(?:in)?dependent|specific|like|induced|mediated|based|related|derived|associated|positive|negative"
    r"|binding|deficient|containing|expressing|treated|free|linked|coupled|gated|labell?ed|term|type|fold"
)
_ENDING = re.compile(r"(?:est|er|ly|ing|ness|ity|itudinal|gen\w*|bod\w*|biot\w*|cipat\w*|sense|light\w*)$")


class Joiner:
    """Decides from how the document spells a word elsewhere, and failing that from the word's form."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()
        was_broken = False
        for line in lines:
            is_broken = line.endswith(("-", "‐", "\u00ad"))
            words = _WORD.findall(line.lower())
            self._words.update(words[was_broken : len(words) - is_broken])
            was_broken = is_broken
        for word, count in list(self._words.items()):
            parts = word.split("-")
            for pair in pairwise(parts):
                self._pairs[pair] += count
        self._firsts = {first for first, _ in self._pairs}
        self._seconds = {second for _, second in self._pairs}

    def ending(self, line: str, following: str) -> str:
        """Return a line as it must end for the following one to be appended to it."""
        if line.endswith("\u00ad"):
            return line[:-1]
        if _OPEN_ADDRESS.search(line[-200:]) or (_UNSPACED.match(line[-1]) and _UNSPACED.match(following)):
            return line
        if line[-1] not in "-‐–—/" or line[-2:-1].isspace():
            return line + " "
        if not (broken := _LAST_WORD.search(line[-60:])):
            return line
        second = next(_FIRST_WORD.finditer(following))[0]
        if second in ("and", "or", "to") and not self._words[(broken[0] + second).lower()]:
            return line + " "  # "pre- and postsynaptic"
        return line if self._is_compound(broken[0], second) else line[:-1]

    def join(self, lines: list[str]) -> str:
        return "".join(map(self.ending, lines, lines[1:])) + lines[-1]

    def _is_compound(self, head: str, tail: str) -> bool:
        first, second = head.lower(), tail.lower()
        hyphenated, closed = self._pairs[first, second], self._words[first + second]
        if hyphenated or closed:
            return hyphenated > closed
        if head.isupper() and tail.isupper() and min(len(head), len(tail)) > 3:
            return False
        if not (head.isalpha() and tail.isalpha() and tail.islower() and head[1:].islower()) or len(tail) < 2:
            return True
        if any(self._words[stem] for stem in (first + second + "s", (first + second).removesuffix("s"))):
            return False
        if first in _ALWAYS_FIRST and not _ENDING.match(second):
            return True
        if _ALWAYS_SECOND.fullmatch(second) and len(first) > 3 and not first.endswith(("o", "inter", "over")):
            return True
        is_word = [len(word) > 3 and bool(self._words[word]) for word in (first, second)]
        return (
            all(is_word) or (is_word[0] and second in self._seconds) or (first in self._firsts and is_word[1])
        )
