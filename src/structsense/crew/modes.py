"""How much work goes into one chunk: one reading, or several that must agree."""

import asyncio
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from structsense.cases.index import Neighbour
from structsense.cases.records import Kind
from structsense.crew import reflection
from structsense.crew.extractor import Extractor, Reading
from structsense.crew.question import as_json
from structsense.crew.second_opinion import revise
from structsense.crew.senses import separate_senses
from structsense.documents.document import Chunk
from structsense.facts.findings import Entity, Findings, Item, Record, described
from structsense.facts.format import Step
from structsense.facts.grounding import absorb
from structsense.facts.mentions import merge_entities
from structsense.facts.merging import Merger
from structsense.llm.numbered import together
from structsense.search.embedder import shared_embedder

READINGS = 3
TEMPERATURE = 0.7
BY_VOTE = ("local",)
"""Asked to reflect, the embedded model keeps nearly everything, and does worse than a majority of its readings."""


async def read_chunk(extractor: Extractor, chunk: Chunk, index: int) -> Findings:
    return await _ChunkWork(extractor, chunk, index).done()


class _ChunkWork:
    def __init__(self, extractor: Extractor, chunk: Chunk, index: int) -> None:
        self._extractor, self._chunk, self._index = extractor, chunk, index
        self._run, self._stage = extractor.run, extractor.stage
        self._text = self._run.document.text[chunk.start : chunk.end]
        self._findings = Findings()

    async def done(self) -> Findings:
        mode, count = self._run.settings.mode, self._run.settings.cases
        nearest = await self._nearest("correct")
        shown = [
            self._fitting(nearest[n * count : (n + 1) * count])
            for n in range(1 if mode == "quick" else READINGS)
        ]
        first = self._reading(shown[0])
        # Other cases make a reading differ at no loss. Without any, only chance can.
        readings = [
            first,
            *(
                self._reading(cases) if cases else replace(first, sample=number, temperature=TEMPERATURE)
                for number, cases in enumerate(shown[1:], 1)
            ),
        ]
        parts = await together(map(self._read, readings))
        for number, (cases, part) in enumerate(zip(shown, parts, strict=True)):
            if cases or mode != "quick":
                self._note(
                    "reading", number=number + 1, cases=_cited(cases or shown[0]), found=_listed(_items(part))
                )
        if mode == "quick":
            absorb(self._findings, parts)
        else:
            if mode == "thorough":
                parts.append(await self._missed(first, parts))
            await self._settle(parts)
        await separate_senses(self._run, self._stage, self._findings)
        return self._findings

    async def _nearest(self, kind: Kind) -> list[Neighbour]:
        experience = self._extractor.experience
        return await asyncio.to_thread(experience.nearest, self._text, kind) if experience.has_cases else []

    def _fitting(self, neighbours: Sequence[Neighbour]) -> list[Neighbour]:
        """Return those that the model's window has room for."""
        room, fitting = self._extractor.room - len(self._text), []
        for neighbour in neighbours:
            if (size := len(neighbour.case.text) + len(as_json(neighbour.case.answer))) <= room:
                room -= size
                fitting.append(neighbour)
        return fitting

    def _reading(self, neighbours: Sequence[Neighbour]) -> Reading:
        """The nearest case comes last, beside the text."""
        return Reading(
            self._index, [self._extractor.experience.example(n.case) for n in reversed(neighbours)]
        )

    async def _read(self, reading: Reading) -> Findings:
        findings = absorb(Findings(), await self._extractor.read(self._chunk, reading))
        if (tagger := self._extractor.tagger) and not findings.errors and reading.found is None:
            document, embedder = self._run.document, shared_embedder(home=self._run.environment.home)
            await asyncio.to_thread(
                revise, document, self._chunk, findings, tagger, embedder, self._stage.key
            )
        return findings

    async def _missed(self, first: Reading, parts: Sequence[Findings]) -> Findings:
        known = {self._identity(item): described(item) for part in parts for item in _items(part)}
        missed = await self._read(replace(first, found=[*known.values()]))
        repeated = {item for item in _items(missed) if self._identity(item) in known}
        _drop(missed, repeated)
        self._note("missed", found=_listed(_items(missed)))
        return missed

    async def _settle(self, parts: Sequence[Findings]) -> None:
        """Keep what every reading found, and let the reflection agent decide on the rest."""
        groups: dict[Hashable, list[Item]] = defaultdict(list)
        voters: dict[Hashable, set[int]] = defaultdict(set)
        for number, part in enumerate(parts):
            for item in _items(part):
                groups[self._identity(item)].append(item)
                voters[self._identity(item)].add(number)
        # A reading that failed has said nothing against any item.
        whole = {number for number, part in enumerate(parts[:READINGS]) if not part.errors}
        for key, items in groups.items():
            for item in items:
                item.agreement = round(len(voters[key]) / len(whole | voters[key]), 2)
        findings = absorb(self._findings, parts)
        findings.rejected = list({entry.model_dump_json(): entry for entry in findings.rejected}.values())
        findings.errors = list({problem.model_dump_json(): problem for problem in findings.errors}.values())
        doubtful = {
            key: items for key, items in groups.items() if not whole <= voters[key] and not _is_form(items[0])
        }
        if self._stage.endpoint.provider in BY_VOTE:
            voted = [doubtful.pop(key) for key in list(doubtful) if min(voters[key]) < READINGS]
            outvoted = [group for group in voted if (group[0].agreement or 0) < 0.5]
            self._reject(outvoted, "most readings did not give it")
            if outvoted:
                self._note("vote", dropped=_listed([group[0] for group in outvoted]))
        if doubtful:
            await self._reflect(list(doubtful.values()))
        findings.entities = merge_entities(findings.entities)

    async def _reflect(self, doubtful: Sequence[list[Item]]) -> None:
        items = [group[0] for group in doubtful]
        mistakes = self._fitting((await self._nearest("bad"))[: self._run.settings.cases])
        doubts = reflection.Doubts(self._text, items, [neighbour.case for neighbour in mistakes])
        verdicts = await reflection.reflect(self._run, self._stage, doubts)
        dropped = [group for group, verdict in zip(doubtful, verdicts, strict=True) if verdict is False]
        self._reject(dropped, "the readings disagreed on it, and the reflection agent dropped it")
        for error in dict.fromkeys(str(verdict) for verdict in verdicts if not isinstance(verdict, bool)):
            message = f"doubtful items were kept without reflection: {error}"
            self._findings.errors.append(self._extractor.problem(self._chunk, self._index, message))
        kept = [item for item, verdict in zip(items, verdicts, strict=True) if verdict is not False]
        self._note(
            "reflection", cases=_cited(mistakes), kept=_listed(kept), dropped=_listed([g[0] for g in dropped])
        )

    def _reject(self, groups: Sequence[list[Item]], reason: str) -> None:
        _drop(self._findings, {item for group in groups for item in group[1:]})
        self._findings.remove(self._stage.key, {group[0]: reason for group in groups})

    def _identity(self, item: Item) -> Hashable:
        if isinstance(item, Entity):
            return item.meaning[0], item.label.casefold()
        return Merger(self._run.document.abbreviations).identity(item)

    def _note(self, step: str, **detail: Any) -> None:
        self._findings.trajectory.append(
            Step(step=step, start=self._chunk.start, end=self._chunk.end, detail=detail)
        )


def _items(findings: Findings) -> list[Item]:
    return [*findings.records, *findings.entities, *findings.key_terms]


def _is_form(item: Item) -> bool:
    """A document has one such record, whose readings merge with their conflicts shown."""
    return isinstance(item, Record) and not item.is_listed


def _drop(findings: Findings, repeats: set[Item]) -> None:
    """Forget items that another item stands for."""
    for name in ("entities", "key_terms", "records"):
        setattr(findings, name, [item for item in getattr(findings, name) if item not in repeats])


def _listed(items: Sequence[Item]) -> list[dict[str, Any]]:
    return [*map(described, items)]


def _cited(neighbours: Sequence[Neighbour]) -> list[dict[str, float]]:
    return [{"id": neighbour.case.id, "similarity": neighbour.similarity} for neighbour in neighbours]
