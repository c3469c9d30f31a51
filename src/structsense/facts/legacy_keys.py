"""The keys of structsense's results that repeat, in its shapes, what the result says elsewhere."""

from typing import Any

from structsense.facts.findings import Alignment, Entity, Findings, Node, Record, Value, plain
from structsense.facts.mentions import NOT_IN_TEXT
from structsense.schemas.schema import Schema

Json = dict[str, Any]


def entity_keys(entity: Entity, extractor: str) -> Json:
    source = {"source_model": extractor, "weight": 1.0, "entity": entity.text}
    label = _concept(entity.label_alignment) if entity.label_alignment else {}
    return {
        **{f"label_{key}": value for key, value in label.items()},
        "weighted_score": 1.0,
        "model_count": 1,
        "provenance": [{"label": entity.label, "vote_weight": 1.0, "sources": [source]}],
    }


def record_keys(record: Record, task_type: str) -> Json:
    if task_type != "resource" or record.key != "resources":
        return {}
    keys: Json = {}
    groups = record.fields.get("mentions")
    if isinstance(groups, dict):
        keys["mentions"] = {name: _named(group) for name, group in groups.items()}
    for name, value in record.fields.items():
        if isinstance(value, Value) and value.alignment:
            keys[f"mapped_{name}_concept"] = _mapped(name, value, value.alignment)
    return keys


def _named(node: Node) -> Any:
    if not isinstance(node, list):
        return plain(node)
    return [
        {"name": member.value, **(_concept(member.alignment) if member.alignment else {})}
        if isinstance(member, Value)
        else plain(member)
        for member in node
    ]


def _mapped(path: str, value: Value, alignment: Alignment) -> list[Json]:
    concepts = [
        {
            "id": m.ontology_id,
            "label": m.ontology_label,
            "ontology": m.ontology,
            "concept_mapping_provenance": alignment.provenance,
        }
        for m in alignment.lookup.matches[:1]
    ]
    if path == "specific_target":
        return [{path: value.value, "mapped_target_concept": concept} for concept in concepts]
    return concepts


def with_plain_terms(result: Json) -> Json:
    """Return a result as a stage file or a single agent gives it, with `key_terms` as strings."""
    if "key_terms" not in result:
        return result
    terms = result["key_terms"]
    return result | {"key_terms": [term["term"] for term in terms], "key_term_details": terms}


def concept_mapping(findings: Findings) -> list[Json]:
    rows = []
    counts: dict[str, int] = {}
    for record in findings.records:
        index = counts[record.key] = counts.get(record.key, -1) + 1
        source = f"{record.key}[{index}]" if record.is_listed else record.key
        rows += [
            {"term": value.value, "source": f"{source}.{path}".lstrip("."), **_concept(value.alignment)}
            for path, value in record.values()
            if value.alignment
        ]
    return rows


def verification_keys(findings: Findings, schema: Schema) -> Json:
    absent = [entry.item for entry in findings.rejected if NOT_IN_TEXT in entry.reason]
    if schema.task_type in ("ner", "keyphrase_extraction"):
        entities = [item for item in absent if isinstance(item, dict)]
        verification = {
            "entities_present": len(findings.entities),
            "entities_dropped": len(entities),
            "entities_dropped_detail": entities,
            "key_terms_present": len(findings.key_terms),
            "key_terms_dropped": len(absent) - len(entities),
            "all_entities_present_in_text": not entities,
            "all_key_terms_present_in_text": len(absent) == len(entities),
        }
        metadata = {
            "total_chunks": findings.chunk_count,
            "entities_after_merge": len(findings.entities),
            "verification": verification,
        }
        return {"metadata": metadata, "verification": verification}
    noun = "resources" if schema.task_type == "resource" else "items"
    absent = [item for item in absent if not (isinstance(item, dict) and item.keys() == {"field", "value"})]
    verification = {
        f"{noun}_checked": len(findings.records) + len(absent),
        f"{noun}_present": len(findings.records),
        f"{noun}_dropped": len(absent),
        f"{noun}_dropped_detail": absent,
        "all_resources_present_in_text" if noun == "resources" else "all_present_in_text": not absent,
    }
    return {"verification": verification}


def _concept(alignment: Alignment) -> Json:
    match = next(iter(alignment.lookup.matches), None)
    concept = {key: getattr(match, key, None) for key in ("ontology_id", "ontology_label", "ontology")}
    return concept | {"concept_mapping_provenance": alignment.provenance}
