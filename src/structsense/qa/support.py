"""Whether quotes say what a claim says. Each test returns the fault that it finds, or None."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from structsense.documents.document import Span
from structsense.qa.evidence import Excerpt
from structsense.qa.terms import TOKEN, share, term, terms

NOT = re.compile(r"\b(?:no|not(?! only)|never|neither|nor|without|cannot)\b(?!\.)|n['’]t\b", re.I)
_NEGATED_WORDS = 3
_CLAUSE_END = re.compile(r"[,;.()]|\bbut\b")
_SELDOM_NUMBERS = ("one", "first", "second")


class Quote(NamedTuple):
    excerpt: Excerpt
    span: Span

    @property
    def text(self) -> str:
        return self.excerpt.sentence(self.span)

    @property
    def terms(self) -> set[str]:
        """The heading counts, since a sentence often says "she" or "it" of what the heading names."""
        return terms(f"{self.excerpt.heading} {self.text}")


def quoted_terms(quotes: Sequence[Quote]) -> set[str]:
    return set().union(*(quote.terms for quote in quotes))


def nearby_terms(quotes: Sequence[Quote]) -> set[str]:
    """Return the terms of the quotes' whole passages."""
    return set().union(*(quote.excerpt.terms for quote in quotes))


def unsaid(claim: str, names: set[str], asked: set[str], quotes: Sequence[Quote], least: float) -> str | None:
    """Every number and name must be there, and `least` of the words that were not asked."""
    written, words, quoted = TOKEN.findall(claim), terms(claim), quoted_terms(quotes)
    numbers = {
        term(word) for word in written if term(word)[-1:].isdigit() and word.lower() not in _SELDOM_NUMBERS
    }
    if (
        numbers <= quoted
        and names <= nearby_terms(quotes)
        and (words <= asked or share(words - asked, quoted) >= least)
        and share(words, quoted) >= 0.5
    ):
        return None
    absent = dict.fromkeys(word for word in written if term(word) in words - quoted)
    return f"the cited text does not say: {', '.join(absent)}" if absent else "it states nothing"


def negated(claim: str, quotes: Sequence[Quote]) -> str | None:
    """Catch a "not" that the claim adds, or drops from before the words that it copies."""
    if NOT.search(claim):
        is_quoted = any(NOT.search(quote.text) for quote in quotes)
        return None if is_quoted else "it denies what the cited text does not deny"
    denied, affirmed = set(), set()
    for clause in (clause for quote in quotes for clause in _CLAUSE_END.split(quote.text)):
        before, *denials = NOT.split(clause)
        affirmed |= terms(before)
        for denial in denials:
            denied |= terms(" ".join(denial.split()[:_NEGATED_WORDS]))
    return "the cited text denies it" if terms(claim) & (denied - affirmed) else None
