"""The abbreviations a document defines, by Schwartz and Hearst's rule that the letters appear in order."""

import re
from collections.abc import Iterator

_SHORT = r"[^\W_][\w\-‐–/+.&]{1,11}"
_BRACKETS = re.compile(r"[(\[]\s*([^()\[\];,]{2,100}?)\s*(?:[)\]]|[;,]\s)")
_LISTED = re.compile(rf"(?:^|(?<=[;:.]\s))({_SHORT})\s?[,:=]\s([^;:=\n]{{3,100}}?)(?=;|\.\s|\.?\r?$)", re.M)
_CLAUSE_END = re.compile(r"[;:!?()\[\]|]|\.\s|\n\s*\n")
_WORD_START = re.compile(r"(?<![^\W_])[^\W_]")
_FILLERS = frozenset({"a", "an", "and", "as", "at", "by", "for", "in", "is", "of", "on", "or", "the", "to"})
_GREEK = re.compile("[α-ω]")
_PANELS = re.compile("[A-Z][-–][A-Z]")
_LOOK_BACK = 160


def find_abbreviations(text: str) -> dict[str, str]:
    """Map each short form to its long form. The first definition wins, and a plural gives its singular."""
    found: dict[str, str] = {}
    for short, long in (*_in_brackets(text), *_in_lists(text)):
        found.setdefault(short, long)
    for short, long in list(found.items()):
        if short.endswith("s") and short[-2].isupper() and len(short) > 2:
            found.setdefault(short[:-1], _singular(long))
    return found


def _in_brackets(text: str) -> Iterator[tuple[str, str]]:
    for match in _BRACKETS.finditer(text):
        inside = " ".join(match[1].split())
        before = _CLAUSE_END.split(text[max(match.start() - _LOOK_BACK, 0) : match.start()])[-1].split()
        if _is_short_form(inside) and (long := _long_form(inside, before)):
            yield inside, long
        elif before and _is_short_form(before[-1]) and _spells(before[-1], inside):
            yield before[-1], inside


def _in_lists(text: str) -> Iterator[tuple[str, str]]:
    for match in _LISTED.finditer(text):
        # A lone "ATP, a tiny part." is prose; an entry of a list has a semicolon beside it or its own line.
        before, after = text[max(match.start() - 2, 0) : match.start()], text[match.end() : match.end() + 1]
        is_entry = ";" in before + after or ":" in before or (before[-1:] in "\n" and after in "\r\n")
        if is_entry and _is_short_form(match[1]) and _spells(match[1], match[2]):
            yield match[1], " ".join(match[2].split())


def _is_short_form(word: str) -> bool:
    return bool(re.fullmatch(_SHORT, word)) and any(map(str.isupper, word)) and not _PANELS.fullmatch(word)


def _spells(short: str, phrase: str) -> bool:
    words = phrase.split()
    if not words or len(words) > _most_words(short) or "et al" in phrase or words[0] in _FILLERS:
        return False
    letters, remaining = _letters(short), iter(phrase.lower())
    begins = phrase.lower().startswith(letters[0])
    return begins and _is_longer(phrase, short) and all(letter in remaining for letter in letters)


def _long_form(short: str, before: list[str]) -> str | None:
    """Return the last words before the bracket that spell the short form, by their initials if they can."""
    words = before[-_most_words(short) :]
    tails = [" ".join(words[-count:]).strip("\"'“”‘’,") for count in range(1, len(words) + 1)]
    letters = _letters(short.removesuffix("s"))
    spelling = [tail for tail in tails if _spells(short, tail) or _spells(short.removesuffix("s"), tail)]
    for tail in spelling:
        initials = iter(_WORD_START.findall(tail.lower()))
        if all(letter in initials for letter in letters):
            return tail
    return spelling[0] if spelling else None


def _letters(short: str) -> str:
    """Return the letters to look for. A Greek one may be spelled out, as in "amyloid beta (Aβ)"."""
    letters = "".join(filter(str.isalnum, short.lower()))
    return letters[0] + _GREEK.sub("", letters[1:])


def _most_words(short: str) -> int:
    return min(len(short) + 5, len(short) * 2)


def _is_longer(phrase: str, short: str) -> bool:
    return len(phrase) > len(short) + 1 and short not in phrase.split()


def _singular(phrase: str) -> str:
    for plural, singular in (
        ("ies", "y"),
        ("sses", "ss"),
        ("xes", "x"),
        ("ches", "ch"),
        ("viruses", "virus"),
    ):
        if phrase.endswith(plural):
            return phrase.removesuffix(plural) + singular
    return phrase if phrase.endswith(("ss", "us", "is")) else phrase.removesuffix("s")
