"""OBO Graph JSON."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

from structsense.errors import SourceError
from structsense.ontology.concepts import Concept
from structsense.ontology.formats.drafts import OBO_IN_OWL, OWL, RDFS, Draft, Parsed, release
from structsense.ontology.formats.identifiers import Identifiers
from structsense.ontology.formats.streams import read_whole

MAX_JSON_BYTES = 500_000_000
"""JSON is parsed whole, at several times its size in memory."""


def read_obograph(stream: IO[bytes]) -> Parsed:
    """Read the graphs of a document; the first one names the ontology."""
    data = read_whole(stream, MAX_JSON_BYTES, "JSON (OBO and OWL files may be larger)")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise SourceError(f"it is not valid JSON ({error}). Download or export it again.") from error
    try:
        first = document["graphs"][0]
        meta = first.get("meta") or {}
        version = release(dict(_properties(meta)).get(OWL + "versionInfo"), meta.get("version"))
        identifiers = Identifiers()
        concepts = [concept for graph in document["graphs"] for concept in _concepts(graph, identifiers)]
        return Parsed(str(first.get("id") or ""), version and str(version), iter(concepts))
    except (LookupError, TypeError, AttributeError) as error:
        raise SourceError(
            'it is JSON but not an OBO Graph: that has the shape {"graphs": [{"nodes": [{"id", "lbl"}]}]}.'
        ) from error


def _properties(meta: dict[str, Any]) -> list[tuple[str, str]]:
    return [(entry["pred"], str(entry.get("val", ""))) for entry in meta.get("basicPropertyValues") or ()]


def _concepts(graph: dict[str, Any], identifiers: Identifiers) -> Iterator[Concept]:
    parents = defaultdict(list)
    for edge in graph.get("edges") or ():
        if edge["pred"] == "is_a":
            parents[edge["sub"]].append((RDFS + "subClassOf", edge["obj"]))
    for node in graph.get("nodes") or ():
        if node.get("type", "CLASS") != "CLASS":
            continue
        meta = node.get("meta") or {}
        draft = Draft()
        draft.obsolete = meta.get("deprecated") in (True, "true")
        draft.state(RDFS + "label", node.get("lbl") or "")
        for synonym in meta.get("synonyms") or ():
            draft.state(OBO_IN_OWL + synonym.get("pred", "hasSynonym").rpartition("#")[2], synonym["val"])
        for predicate, value in _properties(meta) + parents[node["id"]]:
            draft.state(predicate, value)
        if concept := draft.concept(node["id"], identifiers):
            yield concept
