"""The extractor: a model lists what each chunk holds, and code finds where."""

import contextlib
from typing import Any

from structsense import progress
from structsense.config.stages import Stage
from structsense.crew import small_models
from structsense.crew.question import Question, as_json
from structsense.crew.run import Run
from structsense.crew.senses import separate_senses
from structsense.documents.chunking import chunk_document, split_chunk
from structsense.documents.document import Chunk
from structsense.documents.read import unread_pages_notice
from structsense.errors import AccessError, ModelError
from structsense.facts.findings import Findings
from structsense.facts.format import Problem
from structsense.facts.grounding import combine, ground_reply, shape_reply
from structsense.llm.numbered import together
from structsense.llm.replies import read_json, salvage_json
from structsense.llm.reply_schemas import outline
from structsense.llm.request import TooBig, estimate_tokens
from structsense.schemas.reply import QUOTE, field_notes, reply_schema
from structsense.schemas.schema import MENTION_KEYS, Example, walk

MENTION_CHUNK = 2000
# A small model misses more the more it reads at once, and short requests run side by side.
SMALL_MENTION_CHUNK = 500
SMALL_LIST_CHUNK = 1000
SMALL_FORM_CHUNK = 3000

_AT_BOUND = "the model listed as many items as so short a text is allowed, so some may be missing"


async def extract(run: Run, stage: Stage) -> None:
    extractor = _Extractor(run, stage)
    include = run.settings.include_references
    chunks = chunk_document(run.document, extractor.chunk_size(), include_references=include)
    with progress.step("Extracting", len(chunks)) as advance:

        async def read(chunk: Chunk, index: int) -> list[Findings]:
            parts = await extractor.read(chunk, index)
            advance(1)
            return parts

        parts = await together(read(chunk, index) for index, chunk in enumerate(chunks))
    if extractor.failures and not extractor.replies:
        kind = AccessError if isinstance(extractor.failures[0], AccessError) else ModelError
        raise kind(f"Nothing was extracted: {extractor.failures[0]}")
    run.raw_replies = [extractor.replies[chunk] for chunk in sorted(extractor.replies, key=lambda c: c.start)]
    run.findings = combine(
        run.document, [run.findings, *(part for group in parts for part in group)], stage.key
    )
    run.findings.chunk_count = len(chunks)
    _report_unread(run, stage)


def _report_unread(run: Run, stage: Stage) -> None:
    if error := unread_pages_notice(run.document):
        run.findings.errors.append(Problem(scope="full", stage=stage.key, error=error))
    if not run.settings.include_references and any(
        section.is_references for section in run.document.sections
    ):
        run.findings.warnings.append("The reference list was skipped. --include_references reads it too.")


class _Extractor:
    def __init__(self, run: Run, stage: Stage) -> None:
        self._run, self._stage = run, stage
        own = [Example(example.text, example.reply) for example in stage.task.examples]
        # A large model follows a schema without the stock examples, which it would pay for in every call.
        plain = small_models.Wording(reply_schema(run.schema), own, {})
        wording = small_models.simplified(run.schema, own) if stage.endpoint.is_small else plain
        self._schema, self._examples, self._words = wording.schema, wording.examples, wording.type_names
        self._rules = self._write_rules()
        self.replies: dict[Chunk, Any] = {}
        self.failures: list[ModelError] = []

    def chunk_size(self) -> int:
        settings, is_small = self._run.settings, self._stage.endpoint.is_small
        room = self._run.room(self._stage, self._rules + as_json([(e.text, e.reply) for e in self._examples]))
        if self._run.schema.lists_mentions:
            usual = SMALL_MENTION_CHUNK if is_small else MENTION_CHUNK
        elif is_small:
            usual = SMALL_LIST_CHUNK if self._run.schema.is_only_lists else SMALL_FORM_CHUNK
        else:
            usual = MENTION_CHUNK if settings.enable_chunking else room
        return min(settings.chunk_size or usual, settings.max_extraction_chunk_chars or room, room)

    async def read(self, chunk: Chunk, index: int, depth: int = 0) -> list[Findings]:
        document = self._run.document
        halves = split_chunk(document, chunk)
        try:
            reply, is_short = await self._run.ask(
                self._stage, self._question(chunk, is_divisible=bool(halves))
            )
        except ModelError as error:
            # A model that spends its whole limit on thinking about a quarter will do so for any piece.
            if isinstance(error, TooBig) and halves and (error.partial != "" or depth < 2):
                return [
                    part
                    for half in await together(self.read(half, index, depth + 1) for half in halves)
                    for part in half
                ]
            return [self._failed(chunk, index, error)]
        findings = self._ground(chunk, reply)
        if is_short:
            findings.errors.append(self._problem(chunk, index, _AT_BOUND))
        await separate_senses(self._run, self._stage, findings)
        return [findings]

    def _failed(self, chunk: Chunk, index: int, error: ModelError) -> Findings:
        """List the chunk in `errors`, and keep whatever a cut-off reply had finished saying."""
        self.failures.append(error)
        findings = Findings()
        with contextlib.suppress(ModelError):
            if isinstance(error, TooBig) and (partial := salvage_json(error.partial or "")):
                findings = self._ground(chunk, shape_reply(partial, self._run.schema))
        findings.errors.append(self._problem(chunk, index, str(error)))
        return findings

    def _problem(self, chunk: Chunk, index: int, error: str) -> Problem:
        return Problem(
            scope="chunk", index=index, error=error, stage=self._stage.key, start=chunk.start, end=chunk.end
        )

    def _ground(self, chunk: Chunk, reply: dict[str, Any]) -> Findings:
        self.replies[chunk] = reply
        return ground_reply(
            self._run.document, chunk, reply, self._run.schema, self._stage.key, self._examples
        )

    def _question(self, chunk: Chunk, *, is_divisible: bool) -> Question[tuple[dict[str, Any], bool]]:
        text = self._run.document.text[chunk.start : chunk.end]
        schema = self._schema
        if schema and self._stage.endpoint.provider == "local":
            schema = small_models.bounded(schema, text)
        has_sentences = self._run.document.sentence_at(chunk.start).end < chunk.end

        def parse(reply: str) -> tuple[dict[str, Any], bool]:
            """Return the reply, and whether a bound cut it short."""
            shaped = shape_reply(read_json(reply), self._run.schema)
            full = small_models.full_lists(shaped, schema or {})
            is_short = not all(map(small_models.repeats_itself, full))
            # Halves of a form, or of the sentence that states a relation, would lose more than they gain.
            if has_sentences:
                is_halved = is_short or (full and self._run.schema.lists_mentions)
            else:
                is_halved = is_short and self._run.schema.fields.keys() <= set(MENTION_KEYS)
            if is_halved and is_divisible:
                raise TooBig(_AT_BOUND)
            return shaped, is_short

        return Question(
            self._rules,
            f"{chunk.header.rstrip()}\n{text}" if chunk.header else text,
            parse,
            schema,
            self._examples,
            reply_tokens=1000 + 3 * estimate_tokens(text),
            is_divisible=is_divisible,
        )

    def _write_rules(self) -> str:
        fields = self._run.schema.fields
        rules = (
            [self._run.schema.description]
            if self._stage.task.schema_ or not self._stage.task.expected_output
            else []
        )
        if fields.keys() & MENTION_KEYS:
            rules.append("List each distinct mention once, spelled exactly as in the text. Give no offsets.")
        if "entities" in fields:
            rules.append("List a word with two meanings once for each label.")
        if fields.keys() - MENTION_KEYS or not fields:
            rules.append(
                "Copy names and wording from the text. Use null or [] for what the text does not say."
            )
        if not self._schema or any(path.endswith(QUOTE) for path, _ in walk(self._schema)):
            rules.append('A record\'s "quote" is a short passage, copied exactly, that supports it.')
        rules += field_notes(self._run.schema)
        for types in self._run.allowed_types(self._stage).values():
            rules += [
                f"{self._words.get(name, name)}: {meaning.strip()}"
                for name, meaning in types.items()
                if meaning
            ]
        rules.append(
            f"Reply only with JSON of this form: {outline(self._schema)}"
            if self._schema
            else "Reply only with JSON."
        )
        return "\n".join(filter(None, rules))
