"""Decide by code whether the sources bear an answer out."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from structsense.documents.evidence import locate_quote
from structsense.facts.support import sentence_around
from structsense.qa.evidence import Excerpt
from structsense.qa.records import Rejected
from structsense.qa.settings import QASettings
from structsense.qa.support import NOT, Quote, nearby_terms, negated, quoted_terms, unsaid
from structsense.qa.terms import TOKEN, capitals, proper_names, share, term, terms

MAX_CHAIN = 3
_YES_OR_NO = re.compile(r"^(?:yes|no)\s*(?:[,.;:!]|$)", re.I)
_OPEN_QUESTION = re.compile(r"(?:\w+ )?(?:who|whom|whose|what|which|when|where|why|how)\b", re.I)
_CHOICE = re.compile(r"\b(?:or|between|versus|vs|of .+ and)\b|还是|或", re.I)
_FOCUS = re.compile(r"\b(?:which|what|how) (?:(?:kind|type|sort) of )?\w+", re.I)
_ENDING = re.compile("(?:e?s|ed|ing)$")
_DECLINED = re.compile(r"\W*(?:unknown|n/a|i (?:do not|don.t) know)?\W*$", re.I)


@dataclass(frozen=True)
class Verdict:
    answer: str = ""
    claims: Sequence[tuple[str, Sequence[Quote]]] = ()
    """Empty unless the answer is supported."""
    rejected: Sequence[Rejected] = ()


def declines(answer: str) -> bool:
    return bool(_DECLINED.match(answer))


class Checker:
    """`is_rare` tells a technical word, such as "metformin", which like a name has no paraphrase."""

    def __init__(
        self,
        question: str,
        shown: Mapping[int, Excerpt],
        settings: QASettings,
        is_rare: Callable[[str], bool],
    ) -> None:
        self._question, self._asked = question, terms(question)
        self._shown, self._settings, self._is_rare = shown, settings, cache(is_rare)

    def cited(self, answer: str, offered: Sequence[Mapping[str, Any]]) -> Verdict:
        """Check the claims that a model made and quoted for, and then its answer against those that hold."""
        if declines(answer):
            return Verdict()
        claims, rejected = [], []
        for claim in offered:
            text = claim["text"]
            found = [self._locate(cited["quote"], cited["source"]) for cited in claim["citations"]]
            quotes = [quote for quote in dict.fromkeys(found) if quote and quote.terms & terms(text)]
            if not any(found):
                rejected.append(Rejected(text, "its quote is in none of the sources"))
            elif fault := self._unsaid(text, quotes) or negated(text, quotes):
                rejected.append(Rejected(text, fault))
            else:
                claims.append((text, quotes))
        quotes = [quote for _, own in claims for quote in own]
        if not claims:
            fault = "no claim with a quote supports it"
        else:
            fault = self._answer_fault(answer, quotes) or self._off_topic(quotes, names=0.5, words=0)
        return (
            Verdict(rejected=[*rejected, Rejected(answer, fault)])
            if fault
            else Verdict(answer, claims, rejected)
        )

    def bare(self, answer: str) -> Verdict:
        """Find the quotes for an answer that came without any, as a small model's does."""
        if declines(answer):
            return Verdict()
        sentences = [
            Quote(excerpt, span) for excerpt in self._shown.values() for span in sorted(excerpt.shown)
        ]
        said = terms(_YES_OR_NO.sub("", answer))
        most = max((len(said & quote.terms) for quote in sentences), default=0)
        chains = [
            self._chain(quote, sentences, said) for quote in sentences if len(said & quote.terms) == most
        ]
        quotes = max(chains, key=lambda chain: self._merit(chain, said), default=[])
        fault = self._answer_fault(answer, quotes)
        fault = fault or self._off_topic(quotes, names=0.75, words=self._settings.min_relevance)
        return Verdict(rejected=[Rejected(answer, fault)]) if fault else Verdict(answer, [(answer, quotes)])

    def _locate(self, quote: str, number: str) -> Quote | None:
        """Widen a quote to its sentences, so that a "not" cannot be cut off. A wrong number is forgiven."""
        for _, excerpt in sorted(self._shown.items(), key=lambda pair: str(pair[0]) != number):
            wording = quote.removeprefix(f"{excerpt.heading}: ")
            if terms(wording) and (span := locate_quote(excerpt.document, wording)):
                return Quote(excerpt, sentence_around(excerpt.document, span))
        return None

    def _chain(self, first: Quote, sentences: Sequence[Quote], said: set[str]) -> list[Quote]:
        """Add the sentences that tie the answer's own to the rest of the question."""
        chain, needed = [first], said.union(*self._names(self._question))
        while len(chain) < MAX_CHAIN:
            missing = (self._asked | said) - quoted_terms(chain)
            near = [quote for quote in sentences if any(self._are_linked(quote, link) for link in chain)]
            best = max(
                near, key=lambda quote: len(missing & quote.terms) + len(missing & needed & quote.terms)
            )
            gain = missing & best.terms
            if len(gain) < 2 and not gain & needed:
                break
            chain.append(best)
        return chain

    def _are_linked(self, one: Quote, other: Quote) -> bool:
        """Whether they are neighbours, share a name, or are each about something that the question names."""
        first, second = one.excerpt, other.excerpt
        return (
            (first.source.id == second.source.id and abs(first.passage.id - second.passage.id) < 2)
            or (first.source.id != second.source.id and (first.names(second) or second.names(first)))
            or min(share(first.subject, self._asked), share(second.subject, self._asked)) > 0.5
            or any(
                name <= other.terms
                for name in self._names(one.text)
                if not (name & self._asked or min(name).isdigit())
            )
        )

    def _merit(self, chain: Sequence[Quote], said: set[str]) -> tuple[int, int, int]:
        first, wanted = terms(chain[0].text), self._asked | said
        return len(wanted & quoted_terms(chain)), -len(chain), len(said & first) + len(wanted & first)

    def _answer_fault(self, answer: str, quotes: Sequence[Quote]) -> str | None:
        rest = _YES_OR_NO.sub("", answer)
        if rest != answer:
            if _OPEN_QUESTION.match(self._question):
                return "the question does not ask for yes or no"
            if terms(rest) <= self._asked:
                return self._off_topic(quotes, names=1, words=0)
        elif terms(answer) <= self._asked and not _CHOICE.search(self._question):
            return "it only repeats the question"
        return self._unsaid(rest, quotes) or (None if NOT.search(self._question) else negated(rest, quotes))

    def _unsaid(self, claim: str, quotes: Sequence[Quote]) -> str | None:
        # A claim could otherwise take its subject from the question, and the rest from a quote on another.
        subject = {next(filter(None, map(term, TOKEN.findall(claim))), "")} & self._asked
        names = subject | capitals(claim) | self._rare(claim)
        return unsaid(claim, names, self._asked, quotes, self._settings.min_support)

    def _off_topic(self, quotes: Sequence[Quote], *, names: float, words: float) -> str | None:
        """The cited passages must have these shares of the question's names, and of its words."""
        nearby = nearby_terms(quotes)
        # A name may be shortened, but a surname alone may be someone else's.
        present = [share(name, nearby) > 0.5 for name in self._names(self._question)]
        # The answer stands in for the "city" of "which city".
        asked = self._asked - (terms(" ".join(_FOCUS.findall(self._question))) - nearby)
        if quotes and sum(present) >= names * len(present) and len(asked & nearby) >= words * len(asked):
            return None
        return "the cited text is not about what the question asks"

    def _names(self, text: str) -> list[set[str]]:
        return [*proper_names(text), *({word} for word in self._rare(text) - capitals(text))]

    def _rare(self, text: str) -> set[str]:
        words = (word for word in TOKEN.findall(text) if word.isalpha())
        rare = (w for w in words if all(map(self._is_rare, (w, _ENDING.sub("", w), _ENDING.sub("e", w)))))
        return set(map(term, rare)) - {""}
