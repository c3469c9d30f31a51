"""Findings become the result: plain values under the schema's keys, with the evidence beside them."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from structsense.documents.document import Document, Span
from structsense.facts.findings import Alignment, Entity, Findings, Item, Node, Record, Value, plain
from structsense.facts.format import FORMAT_VERSION, RESULT_KEYS, SCOPES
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
    ids = {entity: number for number, entity in enumerate(findings.entities, 1)}
    found = ItemWriter(document, schema, run.extractor, ids.get).found(findings)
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
        **review_keys(findings),
        "collection": findings.collection,
        "trajectory": [step.model_dump() for step in findings.trajectory],
    }
    layout = {
        "tables": [[table.start, table.end] for table in document.tables],
        "asides": [[aside.start, aside.end, aside.page] for aside in document.asides],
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
        "schema": {
            k: v for k, v in (schema.to_json() | {SCOPES: findings.scopes}).items() if v or k != SCOPES
        },
        "document": {
            "name": document.name,
            "title": document.title,
            "doi": document.doi,
            "sha256": document.sha256,
            "page_starts": list(document.page_starts),
            "sections": sections,
            **{key: value for key, value in layout.items() if value},
            "text": document.text,
        },
    }


def review_keys(findings: Findings) -> Json:
    return {
        "edits": [edit.model_dump() for edit in findings.edits],
        "review_decisions": [
            _listed(applied.model_dump(exclude_defaults=True)) for applied in findings.decisions
        ],
    }


def _listed(value: Any) -> Any:
    """Turn tuples into lists, so that a result equals what is read back from its file."""
    return json.loads(json.dumps(value))


class ItemWriter:
    def __init__(
        self, document: Document, schema: Schema, extractor: str, id_of: Callable[[Entity], int | None]
    ) -> None:
        self._document, self._schema, self._extractor, self._id_of = document, schema, extractor, id_of

    def item(self, item: Item) -> Json:
        if isinstance(item, Record):
            return self._record(item) | item.kept
        return self._entity(item) if item.label else {"term": item.text, **self._mentioned(item), **item.kept}

    def found(self, findings: Findings) -> Json:
        fields = self._schema.fields
        found: Json = {
            key if key in MENTION_KEYS else output_name(key, is_top_level=True): empty_value(node)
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
            found["key_terms"] = [self.item(term) for term in findings.key_terms]
        return found

    def _entity(self, entity: Entity) -> Json:
        own = dict(zip(own_keys(self._schema), (entity.text, entity.label), strict=True))
        conflicts = {name: values[1:] for name, values in entity.extra.items() if len(values) > 1}
        return {
            "id": self._id_of(entity),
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
            **concept_keys(entity.alignment),
            **_judged(entity),
            "occurrences": occurrences,
        }

    def _record(self, record: Record) -> Json:
        values = list(record.values())
        declared = {
            output_name(name, is_top_level=not record.key): empty_value(node)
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
                f"{path}_id": self._id_of(v.entity)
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
        entity = {"entity_id": self._id_of(value.entity)} if value.entity else {}
        return {
            "field": path,
            "value": value.value,
            "inferred": value.is_inferred,
            "quotes": quotes,
            **entity,
            **concept_keys(value.alignment),
        }

    def _place(self, span: Span) -> Json:
        return {"page": self._document.page_at(span.start), "section": self._document.section_at(span.start)}


def own_keys(schema: Schema) -> tuple[str, str]:
    """A schema that calls an entity's text `name` or its label `type` gets them under those keys too."""
    asked = element(schema.fields.get("entities", {}))
    return next((key for key in TEXT_KEYS if key in properties(asked)), "entity"), label_key(asked)


def empty_value(node: JsonSchema) -> Any:
    return [] if node.get("type") == "array" else None


def _filled(node: Node, schema: JsonSchema) -> Any:
    """Return plain values with every declared field present, so that all records have one shape."""
    if isinstance(node, list):
        return [_filled(member, element(schema)) for member in node]
    if isinstance(node, dict):
        blank = {name: empty_value(field) for name, field in properties(schema).items()}
        return blank | {name: _filled(inner, field_schema(schema, name)) for name, inner in node.items()}
    return plain(node)


def _judged(item: Item) -> Json:
    judged = {"judge_score": item.verdict.score, "remarks": item.verdict.remark} if item.verdict else {}
    judged |= {} if item.agreement is None else {"agreement": item.agreement}
    return judged | ({"reviewed": True} if item.is_reviewed else {})


def concept_keys(alignment: Alignment | None) -> Json:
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
