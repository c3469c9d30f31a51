"""Findings become the result: plain values under the schema's keys, with the evidence beside them."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from structsense.documents.document import Document, Span
from structsense.facts.findings import Alignment, Entity, Findings, Item, Node, Record, Value, plain
from structsense.facts.format import FORMAT_VERSION, RESULT_KEYS
from structsense.facts.legacy_keys import concept_mapping, entity_keys, record_keys, verification_keys
from structsense.facts.mentions import label_key
from structsense.facts.records import field_schema, output_name
from structsense.facts.support import sentence_around
from structsense.llm.request import JsonSchema
from structsense.llm.usage import Usage, total
from structsense.schemas.reply import holds_records
from structsense.schemas.schema import MENTION_KEYS, TEXT_KEYS, Schema, element, properties

Json = dict[str, Any]


@dataclass(frozen=True)
class RunFacts:
    """What the result says about the run itself."""

    extractor: str
    models: dict[str, str]
    usage: dict[str, Usage]
    elapsed_time: float
    include_references: bool


def write_result(findings: Findings, document: Document, schema: Schema, run: RunFacts) -> Json:
    writer = _Writer(findings, document, schema, run.extractor)
    found = writer.found()
    lifted = {
        key: value
        for output in findings.stage_outputs.values()
        for key, value in (output.items() if isinstance(output, dict) else ())
        if key not in RESULT_KEYS and key not in found
    }
    sections = [
        {
            "title": s.title,
            "start": s.start,
            "end": s.end,
            "skipped": s.is_references and not run.include_references,
        }
        for s in document.sections
    ]
    optional = {
        "concept_mapping": concept_mapping(findings),
        "stage_outputs": findings.stage_outputs,
        "edits": [edit.model_dump() for edit in findings.edits],
        "trajectory": [step.model_dump() for step in findings.trajectory],
    }
    return {
        "format_version": FORMAT_VERSION,
        "task_type": schema.task_type,
        **found,
        **lifted,
        **{key: value for key, value in optional.items() if value},
        "rejected": [entry.model_dump() for entry in findings.rejected],
        "errors": [problem.model_dump() for problem in findings.errors],
        "warnings": list(dict.fromkeys(findings.warnings)),
        **{key: value for key, value in verification_keys(findings, schema).items() if key not in found},
        **findings.methods,
        "models": run.models,
        "usage": {
            **asdict(total(run.usage.values())),
            "stages": {k: asdict(v) for k, v in run.usage.items()},
        },
        "elapsed_time": round(run.elapsed_time, 3),
        "schema": schema.to_json(),
        "document": {
            "name": document.name,
            "title": document.title,
            "doi": document.doi,
            "sha256": document.sha256,
            "page_starts": list(document.page_starts),
            "sections": sections,
            "text": document.text,
        },
    }


class _Writer:
    def __init__(self, findings: Findings, document: Document, schema: Schema, extractor: str) -> None:
        self._findings, self._document, self._schema, self._extractor = findings, document, schema, extractor
        self._ids = {entity: number for number, entity in enumerate(findings.entities, 1)}

    def found(self) -> Json:
        findings, fields = self._findings, self._schema.fields
        found: Json = {
            key if key in MENTION_KEYS else output_name(key, is_top_level=True): _empty(node)
            for key, node in fields.items()
        }
        for record in findings.records:
            if not record.key:
                found |= self._record(record)
            elif record.is_listed:
                found[record.key] = found.get(record.key) if isinstance(found.get(record.key), list) else []
                found[record.key].append(self._record(record))
            else:
                found[record.key] = self._record(record)
        if self._schema.lists_mentions or findings.entities:
            found["entities"] = [self._entity(entity) for entity in findings.entities]
        if "key_terms" in fields or findings.key_terms:
            found["key_terms"] = [{"term": term.text, **self._mentioned(term)} for term in findings.key_terms]
        return found

    def _entity(self, entity: Entity) -> Json:
        asked = element(self._schema.fields.get("entities", {}))
        # A schema that calls the text `name` or the label `type` gets them under those keys too.
        own = {
            next((key for key in TEXT_KEYS if key in properties(asked)), "entity"): entity.text,
            label_key(asked): entity.label,
        }
        conflicts = {name: values[1:] for name, values in entity.extra.items() if len(values) > 1}
        return {
            "id": self._ids[entity],
            "entity": entity.text,
            "label": entity.label,
            **{name: values[0] for name, values in entity.extra.items()},
            **own,
            **self._mentioned(entity),
            **({"conflicts": conflicts} if conflicts else {}),
            **entity_keys(entity, self._extractor),
        }

    def _mentioned(self, entity: Entity) -> Json:
        occurrences = []
        for span in entity.spans:
            sentence = sentence_around(self._document, span)
            occurrences.append(
                {
                    "start": span.start - sentence.start,
                    "end": span.end - sentence.start,
                    "global_start": span.start,
                    "global_end": span.end,
                    "sentence": self._document.text[sentence.start : sentence.end],
                    **self._place(span),
                }
            )
        return {
            **entity.spans[0]._asdict(),
            **_aligned(entity.alignment),
            **_judged(entity),
            "occurrences": occurrences,
        }

    def _record(self, record: Record) -> Json:
        values = list(record.values())
        declared = {
            output_name(name, is_top_level=not record.key): _empty(node)
            for name, node in properties(record.schema).items()
            if record.key or not (name in MENTION_KEYS or holds_records(name, node))
        }
        fields = {
            name: _filled(node, field_schema(record.schema, name)) for name, node in record.fields.items()
        }
        return {
            **declared,
            **fields,
            **{
                f"{path}_id": self._ids[v.entity]
                for path, v in values
                if v.entity and path in fields and f"{path}_id" not in fields
            },
            **record_keys(record, self._schema.task_type),
            **_judged(record),
            "evidence": [self._evidence(path, value) for path, value in values],
            "conflicts": [self._evidence(path, rival) for path, value in values for rival in value.rivals],
        }

    def _evidence(self, path: str, value: Value) -> Json:
        quotes = [
            {"quote": self._document.text[span.start : span.end], **span._asdict(), **self._place(span)}
            for span in value.spans
        ]
        entity = {"entity_id": self._ids[value.entity]} if value.entity else {}
        return {
            "field": path,
            "value": value.value,
            "inferred": value.is_inferred,
            "quotes": quotes,
            **entity,
            **_aligned(value.alignment),
        }

    def _place(self, span: Span) -> Json:
        return {"page": self._document.page_at(span.start), "section": self._document.section_at(span.start)}


def _empty(node: JsonSchema) -> Any:
    return [] if node.get("type") == "array" else None


def _filled(node: Node, schema: JsonSchema) -> Any:
    """Return plain values with every declared field present, so that all records have one shape."""
    if isinstance(node, list):
        return [_filled(member, element(schema)) for member in node]
    if isinstance(node, dict):
        blank = {name: _empty(field) for name, field in properties(schema).items()}
        return blank | {name: _filled(inner, field_schema(schema, name)) for name, inner in node.items()}
    return plain(node)


def _judged(item: Item) -> Json:
    judged = {"judge_score": item.verdict.score, "remarks": item.verdict.remark} if item.verdict else {}
    return judged | ({"reviewed": True} if item.is_reviewed else {})


def _aligned(alignment: Alignment | None) -> Json:
    if alignment is None:
        return {}
    best, *others = [asdict(match) for match in alignment.lookup.matches] or [{}]
    return {
        **{
            key: best.get(key)
            for key in ("ontology_id", "ontology_label", "ontology", "curie", "ontology_version")
        },
        "concept_score": None if math.isnan(best.get("score", math.nan)) else best["score"],
        "matched_name": best.get("matched_name"),
        "match_method": best.get("method"),
        "concept_mapping_status": "mapped" if best else "failed" if alignment.lookup.error else "no_match",
        "concept_mapping_provenance": alignment.provenance,
        **({"alternatives": others} if others else {}),
    }
