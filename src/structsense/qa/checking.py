"""Decide by code whether the sources bear an answer out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from structsense.documents.document import Span
from structsense.documents.evidence import locate_quote
from structsense.facts.support import sentence_around
from structsense.qa.evidence import Excerpt
from structsense.qa.records import Rejected
from structsense.qa.settings import QASettings
from structsense.qa.terms import TOKEN, capitals, proper_names, share, term, terms

MAX_CHAIN = 3
_FOCUS = re.compile(r"\b(?:which|what|how) (?:(?:kind|type|sort) of )?\w+", re.I)
_VERDICT = re.compile(r"(?:yes|no)\s*(?:[,.;:!]|$)", re.I)
_OPEN_QUESTION = re.compile(r"(?:\w+ )?(?:who|whom|whose|what|which|when|where|why|how)\b", re.I)
_DECLINED = re.compile(r"\W*(?:unknown|none|n/a|i (?:do not|don.t) know)?\W*$", re.I)
_NOT = re.compile(r"\b(?:no|not(?! only)|never|neither|nor|without|cannot)\b(?!\.)|n['’]t\b", re.I)
_NEGATED_WORDS = 3
_CLAUSE_END = re.compile(r"[,;.()]|\bbut\b")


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


@dataclass(frozen=True)
class Verdict:
    answer: str = ""
    claims: Sequence[tuple[str, Sequence[Quote]]] = ()
    """Empty unless the answer is supported."""
    rejected: Sequence[Rejected] = ()


def declines(answer: str) -> bool:
    return bool(_DECLINED.match(answer))


def check_cited(
    question: str, reply: Mapping[str, Any], shown: Mapping[int, Excerpt], settings: QASettings
) -> Verdict:
    """Check the claims that a model made and quoted for, and then its answer against those that hold."""
    answer, claims, rejected = reply["answer"], [], []
    if declines(answer):
        return Verdict()
    for claim in reply["claims"]:
        found = [_locate(cited["quote"], cited["source"], shown) for cited in claim["citations"]]
        quotes = [quote for quote in dict.fromkeys(found) if quote and quote.terms & terms(claim["text"])]
        if not any(found):
            fault: str | None = "its quote is in none of the sources"
        else:
            fault = _unsaid(claim["text"], question, quotes, settings) or _reversed(claim["text"], quotes)
        if fault:
            rejected.append(Rejected(claim["text"], fault))
        else:
            claims.append((claim["text"], quotes))
    quotes = [quote for _, own in claims for quote in own]
    if not claims:
        fault = "no claim with a quote supports it"
    else:
        fault = _answer_fault(question, answer, quotes, settings) or _off_topic(
            question, quotes, names=0.5, words=0
        )
    if fault:
        return Verdict(rejected=[*rejected, Rejected(answer, fault)])
    return Verdict(answer, claims, rejected)


def check_bare(question: str, answer: str, shown: Mapping[int, Excerpt], settings: QASettings) -> Verdict:
    """Find the quotes for an answer that came without any, as a small model's does."""
    if declines(answer):
        return Verdict()
    sentences = [Quote(excerpt, span) for excerpt in shown.values() for span in sorted(excerpt.shown)]
    said, asked = terms(_VERDICT.sub("", answer, count=1)), terms(question)
    best = max((len(said & quote.terms) for quote in sentences), default=0)
    chains = [_chain(quote, sentences, asked, said) for quote in sentences if len(said & quote.terms) == best]
    quotes = max(chains, key=lambda chain: _merit(chain, asked, said), default=[])
    fault = _answer_fault(question, answer, quotes, settings) or _off_topic(
        question, quotes, names=0.75, words=settings.min_relevance
    )
    return Verdict(rejected=[Rejected(answer, fault)]) if fault else Verdict(answer, [(answer, quotes)])


def _locate(quote: str, number: str, shown: Mapping[int, Excerpt]) -> Quote | None:
    """Widen a quote to its sentences, so that a "not" cannot be cut off. A wrong number is forgiven."""
    for _, excerpt in sorted(shown.items(), key=lambda pair: str(pair[0]) != number):
        wording = quote.removeprefix(f"{excerpt.heading}: ")
        if terms(wording) and (span := locate_quote(excerpt.document, wording)):
            return Quote(excerpt, sentence_around(excerpt.document, span))
    return None


def _chain(first: Quote, sentences: Sequence[Quote], asked: set[str], said: set[str]) -> list[Quote]:
    """Add the sentences that tie the answer's own to the rest of the question."""
    chain = [first]
    while len(chain) < MAX_CHAIN:
        missing = (asked | said) - _terms_of(chain)
        near = [quote for quote in sentences if any(_are_linked(quote, link, asked) for link in chain)]
        best = max(near, key=lambda quote: len(missing & quote.terms), default=first)
        if not (gain := missing & best.terms) or (len(gain) < 2 and not gain & (said | capitals(best.text))):
            break
        chain.append(best)
    return chain


def _are_linked(one: Quote, other: Quote, asked: set[str]) -> bool:
    """Whether they are of one source, one names the other's subject, or the question names both subjects."""
    first, second = one.excerpt, other.excerpt
    return (
        first.source.id == second.source.id
        or any(a.subject and a.subject <= b.terms for a, b in ((first, second), (second, first)))
        or min(share(first.subject, asked), share(second.subject, asked)) > 0.5
        or len((capitals(one.text) & capitals(other.text)) - asked) > 1
    )


def _merit(chain: Sequence[Quote], asked: set[str], said: set[str]) -> tuple[int, int, int]:
    first = terms(chain[0].text)
    return len((asked | said) & _terms_of(chain)), -len(chain), len(said & first) * 2 + len(asked & first)


def _answer_fault(question: str, answer: str, quotes: Sequence[Quote], settings: QASettings) -> str | None:
    if _VERDICT.match(answer):
        if _OPEN_QUESTION.match(question):
            return "the question does not ask for yes or no"
        rest = _VERDICT.sub("", answer, count=1)
        if not terms(rest) - terms(question):
            return _off_topic(question, quotes, names=1, words=0)
        answer = rest
    elif terms(answer) <= terms(question) and not re.search(r"\b(?:or|between)\b|还是|或", question):
        return "it only repeats the question"
    return _unsaid(answer, question, quotes, settings) or _reversed(answer, quotes)


def _unsaid(claim: str, question: str, quotes: Sequence[Quote], settings: QASettings) -> str | None:
    """Every number and name must be there, and nearly every word that the question does not supply."""
    words, quoted = terms(claim), _terms_of(quotes)
    nearby = set().union(*(quote.excerpt.terms for quote in quotes))
    numbers = {word for word in words if word[-1].isdigit()}
    new = words - terms(question)
    if (
        numbers <= quoted
        and capitals(claim) <= nearby
        and (not new or share(new, quoted) >= settings.min_support)
        and share(words, quoted) >= 0.5
    ):
        return None
    absent = dict.fromkeys(word for word in TOKEN.findall(claim) if term(word) in words - quoted)
    return f"the cited text does not say: {', '.join(absent)}" if absent else "it states nothing"


def _reversed(claim: str, quotes: Sequence[Quote]) -> str | None:
    """Catch a "not" that the claim adds, or drops from before the words that it copies."""
    if _NOT.search(claim):
        is_quoted = any(_NOT.search(quote.text) for quote in quotes)
        return None if is_quoted else "it denies what the cited text does not deny"
    denied, affirmed = set(), set()
    for clause in (clause for quote in quotes for clause in _CLAUSE_END.split(quote.text)):
        before, *denials = _NOT.split(clause)
        affirmed |= terms(before)
        for denial in denials:
            denied |= terms(" ".join(denial.split()[:_NEGATED_WORDS]))
    return "the cited text denies it" if terms(claim) & (denied - affirmed) else None


def _off_topic(question: str, quotes: Sequence[Quote], *, names: float, words: float) -> str | None:
    """The cited passages must have these shares of the question's names, and of its words."""
    nearby = set().union(*(quote.excerpt.terms for quote in quotes))
    # A name may be shortened, but a surname alone may be someone else's.
    present = [share(name, nearby) > 0.5 for name in proper_names(question)]
    # The answer stands in for the "city" of "which city".
    asked = terms(question) - (terms(" ".join(_FOCUS.findall(question))) - nearby)
    if quotes and sum(present) >= names * len(present) and len(asked & nearby) >= words * len(asked):
        return None
    return "the cited text is not about what the question asks"


def _terms_of(quotes: Sequence[Quote]) -> set[str]:
    return set().union(*(quote.terms for quote in quotes))
