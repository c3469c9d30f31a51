"""Alignment: code retrieves and ranks concepts. The agent, when it is on, settles only the doubtful ones."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from structsense import progress
from structsense.config.stages import Stage
from structsense.crew.question import Question
from structsense.crew.run import Run
from structsense.documents.document import Span
from structsense.errors import ModelError, SetupError
from structsense.facts.findings import Alignment, Entity, Value
from structsense.facts.support import sentence_around
from structsense.llm.numbered import answer_all, in_batches
from structsense.ontology import choosing
from structsense.ontology.records import Lookup, Match, Query
from structsense.schemas.marks import ALIGN


async def align(run: Run, stage: Stage) -> None:
    findings = run.findings
    subjects: list[Entity | Value] = [*findings.entities, *findings.key_terms]
    for subject in subjects + [value for record in findings.records for _, value in record.values()]:
        if subject.alignment and subject.alignment.provenance != "reviewer":
            subject.alignment = None  # preloaded from a later stage, and to be done again
    await align_new(run, stage)
    findings.methods["alignment_method"] = "direct_tool_call" if stage.is_direct else "alignment_agent"
    findings.methods["alignment_llm_skipped"] = stage.is_direct


async def align_new(run: Run, stage: Stage) -> None:
    """Align whatever has no alignment yet."""
    subjects: dict[Query, list[Entity | Value]] = defaultdict(list)
    for query, subject in _queries(run, stage):
        subjects[query].append(subject)
    queries = list(subjects)
    labels = list(
        dict.fromkeys(entity.label for entity in run.findings.entities if not entity.label_alignment)
    )
    of_labels = [
        Query(label.replace("_", " ").lower(), label=label, ontologies=_scope(stage, label))
        for label in labels
    ]
    with progress.step("Aligning"):
        alignments = [Alignment(lookup) for lookup in await look_up(run, [*queries, *of_labels])]
    by_label = dict(zip(labels, alignments[len(queries) :], strict=True))
    failures = [ModelError(found.lookup.error) if found.lookup.error else None for found in alignments]
    run.report_failures(stage, failures, "terms could not be looked up")
    if not stage.is_direct and not any(failures):
        await _settle_doubts(run, stage, queries, alignments)
    for query, alignment in zip(queries, alignments, strict=False):
        for subject in subjects[query]:
            subject.alignment = alignment
    for entity in run.findings.entities:
        entity.label_alignment = entity.label_alignment or by_label[entity.label]


async def look_up(run: Run, queries: Sequence[Query]) -> list[Lookup]:
    try:
        return await asyncio.to_thread(run.mapper.map, queries, run.top_k) if queries else []
    except SetupError as error:  # the extraction is still worth having
        return [Lookup(error=str(error))] * len(queries)


def _queries(run: Run, stage: Stage) -> Iterator[tuple[Query, Entity | Value]]:
    def query(text: str, span: Span, label: str | None, ontologies: tuple[str, ...] | None) -> Query:
        start, end = sentence_around(run.document, span)
        text = " ".join(text.split())
        defined = run.document.abbreviations
        long_form = defined.get(text) or defined.get(text.removesuffix("s"))
        return Query(text, run.document.text[start:end], long_form, label, ontologies)

    asked: dict[tuple[str, str], Query] = {}
    for entity in (*run.findings.entities, *run.findings.key_terms):
        if entity.meaning not in asked:
            asked[entity.meaning] = query(
                entity.text, entity.spans[0], entity.label or None, _scope(stage, entity.label)
            )
        if not entity.alignment:
            yield asked[entity.meaning], entity
    for record in run.findings.records:
        for path, value in record.values():
            name = path.rsplit(".", 1)[-1].split("[")[0]
            mark = value.schema.get(ALIGN)
            is_named = any(key.casefold() == name.casefold() for key in stage.task.ontologies)
            if (mark or is_named) and isinstance(value.value, str) and not value.alignment:
                marked = (
                    None
                    if is_named or mark is True
                    else (mark,)
                    if isinstance(mark, str)
                    else tuple(mark or ())
                )
                # What a record's name is a name of is told by its type, if it has one.
                kind = record.fields.get("type") if path == "name" else None
                label = str(kind.value) if isinstance(kind, Value) else record.key if path == "name" else name
                yield query(value.value, value.spans[0], label, marked or _scope(stage, name)), value


def _scope(stage: Stage, label: str) -> tuple[str, ...] | None:
    scopes = {name.casefold(): tuple(ontologies) for name, ontologies in stage.task.ontologies.items()}
    return scopes.get(label.casefold(), scopes.get("*"))


async def _settle_doubts(
    run: Run, stage: Stage, queries: Sequence[Query], alignments: list[Alignment]
) -> None:
    async def ask(batch: Sequence[choosing.Doubt]) -> dict[int, Match | None]:
        rules = f"{choosing.RULES}\nReply only with JSON of this form: {choosing.FORMAT}"
        parse = partial(choosing.read_choices, doubts=batch, searched=run.searched)
        return await run.ask(
            stage, Question(rules, choosing.question(batch), parse, choosing.choice_schema(batch))
        )

    doubts = await asyncio.to_thread(choosing.find_doubts, run.mapper, queries)
    size = run.settings.downstream_chunk_size or choosing.batch_size(stage.endpoint)
    with progress.step("Choosing concepts", len(doubts)) as advance:
        choices = await answer_all(in_batches(doubts, size), ask, advance)
    run.report_failures(stage, choices, "doubtful terms keep the ranking's answer")
    for doubt, choice in zip(doubts, choices, strict=True):
        if not isinstance(choice, ModelError):
            alignments[doubt.position] = Alignment(
                choosing.chosen(doubt, choice, run.top_k), "alignment_agent"
            )
