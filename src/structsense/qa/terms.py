"""The words that carry a text's meaning, spelt so that "neurons" meets "neuronal" and "1,200" meets "1200"."""

import re
import unicodedata
from functools import lru_cache

from structsense.documents.folding import CJK
from structsense.graph.names import FUNCTION_WORDS, WORD
from structsense.ontology.words import normal_word

TOKEN = re.compile(
    rf"(?:(?<![^\s(=])[-−])?\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)*(?![^\W\d{CJK}]{{3}})|{WORD.pattern}"
)
# Lighter than the stemmer of concept names, which would let "Austria" pass for "Australia".
_INFLECTED = re.compile(r"^(.*[aeiouy].*?)(?:(?<!e)ed|ing)$")
_DERIVED = re.compile(r"(?<=...)(?:ion|al|us|um|ic|ly|[iy])$|(?<=..)e$|(?<=([bdglmnprt]))\1$")
_ENDINGS = frozenset({"s", "t", "st", "nd", "rd", "th"})


def terms(text: str) -> set[str]:
    return set(map(term, TOKEN.findall(text))) - {""}


def capitals(text: str) -> set[str]:
    return set().union(*proper_names(text))


def proper_names(text: str) -> list[set[str]]:
    """Return the terms of each number or run of capitalised words. A first word counts only as part of a run."""
    runs: list[list[re.Match[str]]] = []
    words = list(TOKEN.finditer(text))
    for word in words:
        if word[0][-1].isdigit() or any(map(str.isupper, word[0])):
            goes_on = runs and word[0][0].isalpha() and text[runs[-1][-1].end() : word.start()] in (" ", "-")
            runs[-1:] = [[*runs[-1], word]] if goes_on else [*runs[-1:], [word]]
    if runs and runs[0] == words[:1] and words[0][0].istitle() and words[0][0].isalpha():
        del runs[0]
    return [name for run in runs if (name := {term(word[0]) for word in run} - {""})]


@lru_cache(maxsize=1 << 16)
def term(word: str) -> str:
    """Return nothing for a word such as "the"."""
    if word[-1].isdigit():
        return word.replace(",", "").replace("−", "-").casefold()
    is_symbol = len(word) > 1 and word.isupper()
    if not is_symbol and (word.lower() in FUNCTION_WORDS or word in _ENDINGS):
        return ""
    plain = "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(c))
    if not plain.isalpha():
        return plain
    return _DERIVED.sub("", _INFLECTED.sub(r"\1", normal_word(plain)))


def share(wanted: set[str], present: set[str]) -> float:
    return len(wanted & present) / len(wanted) if wanted else 0.0
