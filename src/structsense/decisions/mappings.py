"""A concept that a reviewer chose is preferred in later documents of the collection."""

import json
from collections.abc import Sequence

from structsense.decisions.store import DecisionStore, Preference
from structsense.documents.document import Document
from structsense.facts.findings import Alignment, Entity
from structsense.facts.format import Aligned, Decision
from structsense.facts.opening import read_alignment, read_item
from structsense.facts.queries import queries_of
from structsense.facts.writing import concept_keys
from structsense.ontology.records import Lookup, Query
from structsense.schemas.schema import Schema

PREFERRED = "preferred_mapping"


def preferences_in(decision: Decision, document: Document, schema: Schema) -> list[Preference]:
    changed = (ruling.right for ruling in decision.rulings if ruling.action == "change" and ruling.right)
    items = (read_item(snapshot, schema) for snapshot in changed)
    placed = [item for item in items if not isinstance(item, Entity) or item.spans]
    return [
        Preference(
            *_key(query), json.dumps(concept_keys(Alignment(Lookup(found.lookup.matches[:1]), PREFERRED)))
        )
        for query, part in queries_of(document, placed, {})
        if (found := part.alignment) and found.provenance == "reviewer"
    ]


def preferred(store: DecisionStore, queries: Sequence[Query], lineage: str | None) -> dict[Query, Alignment]:
    """Answer the queries that reviewers of other documents than `lineage` have settled."""
    keys = {query: _key(query) for query in queries if query.ontologies != ()}
    concepts = {}
    for term, label, long_form, concept in store.preferences([key[0] for key in keys.values()], lineage):
        # An abbreviation that a document defines takes only a choice that was made under the same definition.
        concepts[term, label, long_form] = concepts[term, label, ""] = concept
    return {
        query: found
        for query, key in keys.items()
        if key in concepts and (found := read_alignment(Aligned.model_validate(json.loads(concepts[key]))))
    }


def _key(query: Query) -> tuple[str, str, str]:
    term, label = Entity(query.text, (query.label or "").casefold(), []).meaning
    long_form = " ".join((query.long_form or "").casefold().split())
    return json.dumps(term), json.dumps(label), long_form  # a model's words need not be valid Unicode
