"""A saved stage becomes findings again. Nothing in it is trusted: each item is anchored again by its quote."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from structsense.documents.document import Chunk, Document, Span
from structsense.documents.evidence import locate_quote
from structsense.errors import ConfigError, ModelError
from structsense.facts.findings import Alignment, Entity, Findings, Item, Node, Record, Value, Verdict
from structsense.facts.format import (
    AUTO_APPROVED,
    FORMAT_VERSION,
    METHOD_KEYS,
    RESULT_KEYS,
    Aligned,
    FieldEvidence,
    Judged,
    Result,
    ResultRecord,
    is_record,
)
from structsense.facts.grounding import combine, ground_reply, shape_reply
from structsense.facts.mentions import entities_at
from structsense.facts.records import field_schema
from structsense.llm.replies import as_list
from structsense.llm.request import JsonSchema
from structsense.ontology.records import Lookup, Match
from structsense.schemas.reply import holds_records
from structsense.schemas.schema import MENTION_KEYS, Schema, element

_STAND_INS = ("direct-api: default score", "auto-approved: no items or API key")
"""The remarks with which structsense marks a score that no judge gave."""
_ADDED = ("judge_score", "remarks", "provenance")


def read_result(data: Mapping[str, Any], origin: str) -> Result:
    version = data.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ConfigError(f"{origin} was written by a newer release. Upgrade structsense-crew.")
    try:
        result = Result.model_validate(data)
        list(result.records())
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ConfigError(
            f"{origin} is not a result that `extract` saved ({where}: {first['msg']})."
        ) from None
    return result


def load_findings(data: Mapping[str, Any], document: Document, schema: Schema, stage: str) -> Findings:
    """Take one of our results, one of structsense's, or a bare reply."""
    origin = f"What was preloaded for {stage}"
    loader = _Loader(document, schema, stage)
    try:
        for saved in as_list(data.get("entities")):
            loader.add_mention("entities", saved)
        for saved in as_list(data.get("key_term_details") or data.get("key_terms")):
            loader.add_mention("key_terms", saved)
        if "format_version" in data:
            loader.add_result(read_result(data, origin))
        else:
            loader.add_foreign(data)
    except (ValidationError, ModelError, AttributeError, KeyError, TypeError) as error:
        raise ConfigError(f"{origin} is not a saved stage of this task: {error}") from None
    return combine(document, loader.parts, stage)


class _Loader:
    def __init__(self, document: Document, schema: Schema, stage: str) -> None:
        self._document, self._schema, self._stage = document, schema, stage
        self._findings = Findings()
        self.parts = [self._findings]

    def add_result(self, result: Result) -> None:
        findings = self._findings
        findings.rejected[:0] = result.rejected
        findings.errors, findings.edits, findings.stage_outputs = (
            result.errors,
            result.edits,
            result.stage_outputs,
        )
        findings.trajectory = result.trajectory
        findings.methods = result.model_dump(include=set(METHOD_KEYS), exclude_unset=True)
        findings.chunk_count = ((result.model_extra or {}).get("metadata") or {}).get("total_chunks", 0)
        if result.document.sha256 != self._document.sha256:
            findings.warnings.append(
                f"{self._stage} was saved from another text, and was anchored again by quote."
            )
        for key, saved in result.records():
            self._add_record(key, saved, isinstance((result.model_extra or {}).get(key), list))
        for key, members in (result.model_extra or {}).items():  # records that a person has added to the file
            if holds_records(key, field_schema(self._schema.root, key)):
                self._ground({key: [m for m in as_list(members) if not is_record(m)]})

    def add_foreign(self, data: Mapping[str, Any]) -> None:
        reply = {
            k: v for k, v in data.items() if k not in RESULT_KEYS | {"metadata"} and not k.startswith("_")
        }
        if not data.keys() & MENTION_KEYS:
            reply = shape_reply(reply, self._schema)
        self._ground({key: _plain_records(v) if isinstance(v, list) else v for key, v in reply.items()})

    def add_mention(self, key: str, saved: Any) -> None:
        fields = saved if isinstance(saved, dict) else {"term": saved}
        text = str(fields.get("entity") or fields.get("term") or fields.get("text") or "")
        places = fields.get("occurrences") or []
        spans = [self._anchor(text, place.get("global_start"), place.get("sentence")) for place in places]
        # Grounding the mention afresh checks its label and reads its other fields.
        proposal = (
            {name: value for name, value in fields.items() if name != "id"} if fields is saved else saved
        )
        part = self._ground({key: [proposal]}, next(filter(None, spans), None))
        entities: list[Entity] = getattr(part, key)
        if entities and any(spans):
            extra = {
                name: [*values, *fields.get("conflicts", {}).get(name, ())]
                for name, values in entities[0].extra.items()
            }
            entities[:] = entities_at(self._document, filter(None, spans), entities[0].label, extra)
        for entity in entities:
            entity.alignment = read_alignment(Aligned.model_validate(fields))
            label = {
                name.removeprefix("label_"): value
                for name, value in fields.items()
                if name.startswith("label_")
            }
            entity.label_alignment = read_alignment(Aligned.model_validate(label))
            _restore_verdict(entity, Judged.model_validate(fields))

    def _ground(self, reply: Mapping[str, Any], within: Span | None = None) -> Findings:
        chunk = Chunk(*(within or (0, len(self._document.text))))
        self.parts.append(ground_reply(self._document, chunk, reply, self._schema, self._stage))
        return self.parts[-1]

    def _anchor(self, quote: str, start: int | None, sentence: str | None = None) -> Span | None:
        text = self._document.text
        within = locate_quote(self._document, sentence, near=start) if sentence else None
        is_in_place = quote and start is not None and start >= 0 and text.startswith(quote, start)
        if start is not None and is_in_place and (not within or within.start <= start < within.end):
            return Span(start, start + len(quote))
        return locate_quote(self._document, quote, within, start) if within or not sentence else None

    def _add_record(self, key: str, saved: ResultRecord, is_listed: bool) -> None:
        schema = element(field_schema(self._schema.root, key)) if key else self._schema.root
        rivals: dict[str, list[FieldEvidence]] = {}
        for entry in saved.conflicts:
            rivals.setdefault(entry.field, []).append(entry)
        evidence = {entry.field: [entry, *rivals.get(entry.field, ())] for entry in saved.evidence}
        derived = {f"{entry.field}_id" for entry in saved.evidence if entry.entity_id}
        derived |= {f"mapped_{entry.field}_concept" for entry in saved.evidence}
        given = {k: v for k, v in (saved.model_extra or {}).items() if k not in derived or k in evidence}
        try:
            fields = {
                name: node
                for name, value in given.items()
                if (node := self._restore(value, field_schema(schema, name), name, evidence))
            }
        except LookupError:
            # The text or the record has changed, so neither the old evidence nor the old score holds.
            self._ground({key: [given] if is_listed else given} if key else given)
        else:
            self._findings.records.append(record := Record(key, fields, schema, is_listed))
            _restore_verdict(record, saved)

    def _restore(
        self, value: Any, schema: JsonSchema, path: str, evidence: Mapping[str, list[FieldEvidence]]
    ) -> "Node | None":
        if isinstance(value, list):
            members = (
                self._restore(v, element(schema), f"{path}[{i}]", evidence) for i, v in enumerate(value)
            )
            return [member for member in members if member]
        if isinstance(value, dict) and path not in evidence:
            fields = {
                n: self._restore(v, field_schema(schema, n), f"{path}.{n}", evidence)
                for n, v in value.items()
            }
            return {name: node for name, node in fields.items() if node}
        if value is None:
            return None
        first, *rivals = [self._value(entry, schema) for entry in evidence[path]]
        if first.value != (value.get("name") if isinstance(value, dict) else value):
            raise LookupError(path)
        first.rivals = rivals
        return first

    def _value(self, entry: FieldEvidence, schema: JsonSchema) -> Value:
        spans = [span for quote in entry.quotes if (span := self._anchor(quote.quote, quote.start))]
        if not spans:
            raise LookupError(entry.field)
        return Value(entry.value, schema, spans, entry.inferred, alignment=read_alignment(entry))


def _plain_records(members: list[Any]) -> list[Any]:
    """Undo structsense's shapes: its own keys on a record, and all resources as one record of parallel lists."""
    records = []
    for member in members:
        if isinstance(member, dict):
            member = {k: v for k, v in member.items() if k not in _ADDED and not k.startswith("mapped_")}
        names = member.get("resource_name") if isinstance(member, dict) else None
        if isinstance(names, list):
            columns = {
                k.removeprefix("resource_"): v for k, v in member.items() if len(as_list(v)) == len(names)
            }
            records += [{key: as_list(v)[index] for key, v in columns.items()} for index in range(len(names))]
        else:
            records.append(member)
    return records


def _restore_verdict(item: Item, saved: Judged) -> None:
    if "judge_score" in saved.model_fields_set:
        remark = AUTO_APPROVED if saved.remarks == "auto-approved: judge LLM skipped" else saved.remarks
        item.verdict = Verdict(None if remark in _STAND_INS else saved.judge_score, remark)
    item.is_reviewed = saved.reviewed


def read_alignment(saved: Aligned) -> Alignment | None:
    if "ontology_id" not in saved.model_fields_set:
        return None
    matches = [Match(**candidate.model_dump()) for candidate in saved.alternatives]
    if saved.ontology_id:
        best = Match(
            curie=saved.curie or saved.ontology_id,
            ontology_id=saved.ontology_id,
            ontology_label=saved.ontology_label or "",
            ontology=saved.ontology or "",
            score=math.nan if saved.concept_score is None else saved.concept_score,  # structsense saves none
            matched_name=saved.matched_name or "",
            method=saved.match_method or "preloaded",
            ontology_version=saved.ontology_version,
        )
        matches.insert(0, best)
    error = "the lookup failed" if saved.concept_mapping_status == "failed" else None
    return Alignment(Lookup(tuple(matches), error), saved.concept_mapping_provenance or "tool")
