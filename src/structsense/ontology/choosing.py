"""A model chooses among a term's candidate concepts, or none. It is asked only where the ranking is unsure."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from structsense.errors import ModelError
from structsense.llm.client import Client
from structsense.llm.endpoints import Endpoint
from structsense.llm.numbered import answer_all, answers_by_id, in_batches, numbered_schema
from structsense.llm.replies import read_json
from structsense.llm.reply_schemas import STRING, one_of, outline
from structsense.llm.request import JsonSchema, Message, Request
from structsense.ontology.records import Lookup, Mapper, Match, Query

CANDIDATES = 5
CERTAIN = 0.9
HOPELESS = 0.05
CLEAR_LEAD = 0.2
NONE = "none"

RULES = (
    "For each numbered term, choose the ID of the concept that means the same as the term does in its context. "
    f'Choose "{NONE}" if no concept does.'
)
FORMAT = outline(numbered_schema("choices", [], {"concept": STRING}))


@dataclass(frozen=True)
class Doubt:
    """A query that the ranking could not settle."""

    position: int
    query: Query
    candidates: tuple[Match, ...]


def find_doubts(mapper: Mapper, queries: Sequence[Query]) -> list[Doubt]:
    lookups = mapper.map(queries, top_k=CANDIDATES, min_score=HOPELESS)
    return [
        Doubt(position, query, lookup.matches)
        for position, (query, lookup) in enumerate(zip(queries, lookups, strict=True))
        if lookup.matches and not _is_certain(lookup.matches)
    ]


def _is_certain(matches: Sequence[Match]) -> bool:
    runner_up = matches[1].score if len(matches) > 1 else 0
    return matches[0].score >= CERTAIN and matches[0].score - runner_up >= CLEAR_LEAD


def batch_size(endpoint: Endpoint) -> int:
    return 1 if endpoint.is_small else 20


def question(doubts: Sequence[Doubt]) -> str:
    lines = []
    for number, doubt in enumerate(doubts, 1):
        query = doubt.query
        lines.append(f"{number}. {json.dumps(query.text, ensure_ascii=False)} {query.label or ''}".rstrip())
        lines += [f"   Stands for: {query.long_form}"] if query.long_form else []
        lines += [f"   Context: {' '.join(query.context.split())}"] if query.context else []
        lines += [f"   - {describe(match)}" for match in doubt.candidates]
    return "\n".join(lines)


def describe(match: Match) -> str:
    synonym = match.matched_name.casefold() != match.ontology_label.casefold()
    return f"{match.curie} {match.ontology_label}" + (f" (also: {match.matched_name})" if synonym else "")


def choice_schema(doubts: Sequence[Doubt]) -> JsonSchema:
    slots = [{"concept": one_of([*(match.curie for match in doubt.candidates), NONE])} for doubt in doubts]
    return numbered_schema("choices", slots, {"concept": STRING})


def read_choices(
    text: str, doubts: Sequence[Doubt], searched: Mapping[str, Match]
) -> dict[int, Match | None]:
    """Return each choice by its doubt's number. An ID that no ontology offered counts as no answer."""

    def offered(number: int) -> dict[str, Match | None]:
        return {**searched, **{match.curie: match for match in doubts[number - 1].candidates}, NONE: None}

    def choice(answer: Mapping[str, object]) -> str:
        concept = str(answer.get("concept", "")).strip()  # null reads as "None"
        return NONE if concept.lower() == NONE else concept

    answers = answers_by_id(
        read_json(text), "choices", len(doubts), lambda n, answer: choice(answer) in offered(n)
    )
    return {n: offered(n)[choice(answer)] for n, answer in answers.items()}


def chosen(doubt: Doubt, choice: Match | None, top_k: int) -> Lookup:
    """Put the choice first. Its score stays the ranking's: the model gave none."""
    if choice is None:
        return Lookup()
    others = [match for match in doubt.candidates if match.curie != choice.curie]
    return Lookup((replace(choice, method=f"{choice.method}, chosen by model"), *others)[:top_k])


class ChoosingMapper:
    """A mapper whose doubts a model settles. Call it from a thread that has no running event loop."""

    def __init__(self, inner: Mapper, endpoint: Endpoint, home: Path | None = None) -> None:
        endpoint.require_key()
        self._inner, self._endpoint, self._home = inner, endpoint, home

    def prepare(self) -> None:
        self._inner.prepare()

    def map(self, queries: Sequence[Query], top_k: int = 1, min_score: float | None = None) -> list[Lookup]:
        lookups = self._inner.map(queries, top_k, min_score)
        doubts = find_doubts(self._inner, queries)
        for position, outcome in asyncio.run(self._settle(doubts, top_k)).items():
            matches = lookups[position].matches if outcome.error else outcome.matches
            lookups[position] = Lookup(
                tuple(m for m in matches if m.score >= (min_score or 0)), outcome.error
            )
        return lookups

    async def _settle(self, doubts: Sequence[Doubt], top_k: int) -> dict[int, Lookup]:
        async def ask(batch: Sequence[Doubt]) -> dict[int, Match | None]:
            messages = [
                Message(role="system", content=f"{RULES}\nReply with JSON: {FORMAT}"),
                Message(role="user", content=question(batch)),
            ]
            parse = partial(read_choices, doubts=batch, searched={})
            return await client.ask(
                self._endpoint, Request("re-ranking", messages, parse, choice_schema(batch))
            )

        async with Client(self._home) as client:
            choices = await answer_all(in_batches(doubts, batch_size(self._endpoint)), ask)
        return {
            doubt.position: Lookup(error=f"re-ranking failed: {choice}")
            if isinstance(choice, ModelError)
            else chosen(doubt, choice, top_k)
            for doubt, choice in zip(doubts, choices, strict=True)
        }
