"""Saved results made straight from a reply, with no model and no ontology."""

import json

from samples import ENTITIES, TEXT

from structsense.documents.document import Chunk, Document
from structsense.facts.findings import Verdict
from structsense.facts.grounding import combine, ground_reply
from structsense.facts.writing import RunFacts, write_result
from structsense.schemas.repository import SchemaRepository


def mentions(labels=ENTITIES, key_terms=()):
    pairs = labels.items() if isinstance(labels, dict) else labels
    return {
        "entities": [{"entity": text, "label": label} for text, label in pairs],
        "key_terms": list(key_terms),
    }


def relation(head, verb, tail, head_type="DISEASE", tail_type="CELL_TYPE"):
    return {"head": head, "head_type": head_type, "relation": verb, "tail": tail, "tail_type": tail_type}


RELATIONS = {
    "relations": [
        relation("Epilepsy", "alters", "astrocytes"),
        relation("Epilepsy", "alters", "SCN1A", tail_type="GENE"),
        relation("DG", "makes", "granule cells", head_type="BRAIN_REGION"),
    ]
}


def result_of(reply=None, schema="entities", text=TEXT, scores=None, **document):
    """`scores` maps an entity's text to the judge's score. `document` may give a name and a DOI."""
    source, loaded = Document(text, **document), SchemaRepository().load(schema)
    part = ground_reply(source, Chunk(0, len(text)), reply or mentions(), loaded, "extraction_task")
    findings = combine(source, [part], "extraction_task")
    for entity in findings.entities if scores is not None else ():
        entity.verdict = Verdict(scores.get(entity.text, 0.9))
    facts = RunFacts("extractor_agent", {}, {}, 0, include_references=False)
    return json.loads(json.dumps(write_result(findings, source, loaded, facts)))


def id_of(session, text, label=None):
    """Return the ID of the first item with this text."""
    return next(item.id for item in session.items() if item.text == text and label in (None, item.label))


def statuses(session):
    return {item.text: item.status for item in session.items() if item.status != "pending"}


def labelled(result):
    return [(entity["entity"], entity["label"]) for entity in result["entities"]]


def triples(result):
    return [(one["head"], one["relation"], one["tail"]) for one in result["relations"]]
