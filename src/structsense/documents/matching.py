"""Where a word or phrase stands in a text, however that text was typeset."""

import re
import unicodedata
from collections.abc import Iterator

from structsense.documents.document import Document, Span
from structsense.documents.folding import CJK, Folded, is_dash

_UNSPACED = re.compile(f"[{CJK}]")
_LINE_END_HYPHEN = re.compile("[-‐\u00ad][^\\S\\n]*\\n\\s*")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))
_SHORT_WORD = 3
_SHORT_SYMBOL = 5
_NUMBERED_SYMBOL = 8


def find_phrase(document: Document, phrase: str, within: Span) -> list[Span]:
    """Return the occurrences of a phrase as whole words.

    Only if there is none as written may a hyphen stand for a space, or capitals for a lower-case word.
    """
    wanted = Folded(phrase.strip())
    candidates = [
        (index, span)
        for index in find_folded(document.folded, wanted.text, within)
        if (span := span_at(document.folded, wanted, index))
        and within.start <= span.start
        and span.end <= within.end
        and is_whole(document.text, span)
    ]
    for loosely in (False, True):
        spans: list[Span] = []
        for index, span in candidates:
            if spans and span.start < spans[-1].end:
                continue
            if document.text[span.start : span.end] == wanted.original or (
                _same_gaps(document.folded, wanted, index, loosely)
                and _same_case(document, wanted, span, loosely)
            ):
                spans.append(span)
        if spans:
            break
    return spans


def find_folded(folded: Folded, needle: str, within: Span) -> Iterator[int]:
    """Yield each index of the folded text at which the needle begins."""
    index, end = folded.index_of(within.start), folded.index_of(within.end)
    while needle and (index := folded.text.find(needle, index, end)) >= 0:
        yield index
        index += 1


def span_at(folded: Folded, wanted: Folded, index: int) -> Span | None:
    """Return a match's original offsets, or None if it lacks a dash at its edge, as "CD4" does for "CD4−"."""
    text = folded.original
    start, end = folded.offsets[index], folded.offsets[index + len(wanted.text) - 1] + 1
    leading = sum(map(is_dash, wanted.original[: wanted.offsets[0]]))
    trailing = sum(map(is_dash, wanted.original[wanted.offsets[-1] + 1 :]))
    before, after = text[max(start - 8, 0) : start], text[end : end + 8]
    for _ in range(leading):
        if not (before := before.rstrip()) or not is_dash(before[-1]):
            return None
        before = before[:-1]
    for _ in range(trailing):
        if not (after := after.lstrip()) or not is_dash(after[0]):
            return None
        after = after[1:]
    return Span(max(start - 8, 0) + len(before), min(end + 8, len(text)) - len(after))


def is_whole(text: str, span: Span) -> bool:
    """Tell whether a span begins and ends at word boundaries."""
    return not (_inside_word(text, span.start) or _inside_word(text, span.end))


def _inside_word(text: str, offset: int) -> bool:
    if not 0 < offset < len(text):
        return False
    before, after = text[offset - 1], text[offset]
    if "\u00ad" in (before, after) or unicodedata.category(after) in ("Mn", "Mc"):
        return True
    return _is_spaced_letter(before) and _is_spaced_letter(after)


def _is_spaced_letter(character: str) -> bool:
    # Not isalnum: a raised citation number is no part of the word before it.
    is_letter = character.isalpha() or character.isdecimal() or unicodedata.category(character)[0] == "M"
    return is_letter and not _UNSPACED.match(character)


def _same_gaps(folded: Folded, wanted: Folded, index: int, loosely: bool) -> bool:
    """Compare the spaces and dashes that folding left out, so that "a part" is not found in "apart"."""
    for position in range(1, len(wanted.text)):
        found, asked = folded.gap_before(index + position), wanted.gap_before(position)
        if found == asked or _LINE_END_HYPHEN.fullmatch(found):
            continue
        found, asked = found.translate(_INVISIBLE), asked.translate(_INVISIBLE)
        in_word = all(map(_is_spaced_letter, wanted.text[position - 1 : position + 1]))
        same_dash = any(map(is_dash, found)) == any(map(is_dash, asked))
        if in_word and bool(found) != bool(asked):
            if not (loosely and not same_dash):
                return False
        elif not same_dash and not (loosely and in_word):
            return False
    return True


def _same_case(document: Document, wanted: Folded, span: Span, loosely: bool) -> bool:
    """Hold short symbols to their case (CAT, Shh, Brca1), and let longer words differ."""
    if len(wanted.text) > _NUMBERED_SYMBOL:
        return True
    asked, found = _letters(wanted.original), _letters(document.text[span.start : span.end])
    if asked == found:
        return True
    if any(map(str.isdigit, asked)):
        return len(asked) > _SHORT_SYMBOL and " " in wanted.original
    if len(asked) > _SHORT_SYMBOL:
        return True
    if len(asked) > _SHORT_WORD:
        return (asked[1:] == found[1:] and asked[1:].islower()) or (loosely and asked.islower())
    is_capitalised = len(asked) == _SHORT_WORD and asked.islower() and found == asked.capitalize()
    return is_capitalised and (loosely or document.sentence_at(span.start).start == span.start)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))
