"""One RDF graph, built as JSON-LD with its context inline. Turtle is that document, parsed and written again."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import pyoxigraph

from structsense.export.contents import (
    Contents,
    Entry,
    Leaf,
    Mention,
    Tree,
    as_json,
    as_text,
    leaves,
    text_of,
)
from structsense.export.formats import Rendered
from structsense.export.statements import statement_of
from structsense.facts.format import Aligned, FieldEvidence, Judged, Occurrence, Part, Quote, ResultEntity

Node = dict[str, Any]

CONTEXT_CHARACTERS = 32
PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "oa": "http://www.w3.org/ns/oa#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "dcterms": "http://purl.org/dc/terms/",
    "ss": "urn:structsense.vocabulary:",
    "field": "urn:structsense.field:",
    "label": "urn:structsense.label:",
    "relation": "urn:structsense.relation:",
}
_TERMS = {
    **{name: {"@type": "@id"} for name in ("oa:hasBody", "oa:hasSource", "oa:motivatedBy")},
    **{name: {"@type": "xsd:nonNegativeInteger"} for name in ("oa:start", "oa:end")},
}


def render_jsonld(contents: Contents) -> Rendered:
    return Rendered(_Graph(contents).as_json_ld())


def render_turtle(contents: Contents) -> Rendered:
    graph = _Graph(contents)
    # Every node starts with its @type and then its @id, as the streaming parser requires.
    # Lenient, since each IRI was escaped or checked here and checking again takes most of the time.
    quads = pyoxigraph.parse(graph.as_json_ld(), pyoxigraph.RdfFormat.STREAMING_JSON_LD, lenient=True)
    return Rendered(
        pyoxigraph.serialize(quads, format=pyoxigraph.RdfFormat.TURTLE, prefixes=graph.prefixes) or b""
    )


class _Graph:
    """Every node has an IRI, so the same result always gives the same bytes and graphs can be merged."""

    def __init__(self, contents: Contents) -> None:
        self._contents, self._text = contents, contents.document.text
        digest = hashlib.sha256(as_json(contents.saved).encode()).hexdigest()[:32]
        self.prefixes = PREFIXES | {"this": f"urn:structsense.result:{digest}:"}
        self._targets: dict[tuple[int, int], Node] = {}
        self._annotations: list[Node] = []

    def as_json_ld(self) -> bytes:
        lines = ",\n".join(as_json(node) for node in self._nodes())
        context = as_json({"@version": 1.1, **self.prefixes, **_TERMS})
        return f'{{"@context": {context},\n"@graph": [\n{lines}\n]}}\n'.encode()

    def _nodes(self) -> Iterator[Node]:
        contents, result, document = self._contents, self._contents.result, self._contents.document
        listed: dict[str, Sequence[Part]] = {
            "rejected": result.rejected,
            "error": result.errors,
            "edit": result.edits,
        }
        yield {
            "@type": "ss:Result",
            "@id": "this:result",
            **_literals({**contents.about, "other": contents.other or None}),
            "ss:text": {"@id": "this:text"},
            "ss:warning": result.warnings,
            **{
                f"ss:{name}": [
                    {"@id": f"this:{name}-{n}", **_literals(dict(part))} for n, part in enumerate(parts, 1)
                ]
                for name, parts in listed.items()
            },
        }
        source = {"dcterms:source": _iri(f"https://doi.org/{quote(document.doi)}")} if document.doi else {}
        yield {"@type": "ss:Text", "@id": "this:text", **source, "rdf:value": self._text}
        for entity in result.entities:
            yield self._entity(entity)
        for number, term in enumerate(contents.terms, 1):
            yield self._mention(term, f"this:term-{number}", "ss:KeyTerm")
        for number, entry in enumerate(contents.entries, 1):
            yield from self._record(entry, f"this:record-{number}")
        yield from self._annotations
        yield from self._targets.values()

    def _entity(self, entity: ResultEntity) -> Node:
        name = f"this:entity-{entity.id}"
        node = self._mention(entity, name, ["ss:Entity", _named("label", entity.label)])
        node |= _literals({"label": entity.label, "conflicts": entity.conflicts or None})
        if entity.label_ontology_id:
            node["ss:label_concept"] = _iri(entity.label_ontology_id)
        extra = (entity.model_extra or {}).items()
        return node | {_named("field", key): _literal(value) for key, value in extra if value is not None}

    def _mention(self, mention: Mention, name: str, kind: str | list[str]) -> Node:
        for place in mention.occurrences:
            self._annotate(name, "oa:identifying", place.global_start, place.global_end, place)
        return {
            "@type": kind,
            "@id": name,
            "rdfs:label": text_of(mention),
            **_aligned(mention, name),
            **_judged(mention),
        }

    def _record(self, entry: Entry, name: str) -> Iterator[Node]:
        proofs = [leaf.evidence for leaf in leaves(entry.fields) if leaf.evidence]
        node = {
            "@type": ["ss:Record"],
            **_object(entry.fields, name),
            **_literals({"key": entry.key, "number": entry.number}),
            **_judged(entry.saved),
            "ss:evidence": [self._value(proof, f"{name}-value-{n}") for n, proof in enumerate(proofs, 1)],
            "ss:conflict": [
                self._value(p, f"{name}-conflict-{n}") for n, p in enumerate(entry.saved.conflicts, 1)
            ],
        }
        if statement := statement_of(entry, self._contents.result.schema_):
            head, tail = ({"@id": f"this:entity-{end}"} for end in (statement.head, statement.tail))
            predicate = _named("relation", statement.relation)
            node["@type"].append("rdf:Statement")
            node |= {"rdf:subject": head, "rdf:predicate": {"@id": predicate}, "rdf:object": tail}
            if not statement.is_qualified:
                yield head | {predicate: tail}
        yield node

    def _value(self, proof: FieldEvidence, name: str) -> Node:
        for place in proof.quotes:
            self._annotate(
                name, "oa:describing" if proof.inferred else "oa:identifying", place.start, place.end, place
            )
        entity = {} if proof.entity_id is None else {"ss:entity": {"@id": f"this:entity-{proof.entity_id}"}}
        said = _literals({"field": proof.field, "value": proof.value, "inferred": proof.inferred})
        return {"@type": "ss:Value", "@id": name, **said, **entity, **_aligned(proof, name)}

    def _annotate(self, body: str, motive: str, start: int, end: int, place: Occurrence | Quote) -> None:
        name = f"this:span-{start}-{end}"
        self._annotations.append(
            {
                "@type": "oa:Annotation",
                "@id": f"this:annotation-{len(self._annotations) + 1}",
                "oa:motivatedBy": motive,
                "oa:hasBody": body,
                "oa:hasTarget": {"@id": name},
            }
        )
        by_quote = {
            "oa:exact": self._text[start:end],
            "oa:prefix": self._text[max(start - CONTEXT_CHARACTERS, 0) : start],
            "oa:suffix": self._text[end : end + CONTEXT_CHARACTERS],
        }
        by_position = {"oa:start": str(start), "oa:end": str(end)}
        self._targets[start, end] = {
            "@type": "oa:SpecificResource",
            "@id": name,
            "oa:hasSource": "this:text",
            **_literals({"page": place.page, "section": place.section}),
            "oa:hasSelector": [
                {"@type": "oa:TextQuoteSelector", "@id": f"{name}-quote", **by_quote},
                {"@type": "oa:TextPositionSelector", "@id": f"{name}-position", **by_position},
            ],
        }


def _object(fields: dict[str, Tree], name: str) -> Node:
    filled = enumerate(((key, tree) for key, tree in fields.items() if tree), 1)
    return {
        "@id": name,
        **{_named("field", key): list(_members(tree, f"{name}-{n}")) for n, (key, tree) in filled},
    }


def _members(tree: Tree, name: str) -> Iterator[Any]:
    if isinstance(tree, Leaf):
        yield _literal(tree.value)
    elif isinstance(tree, dict):
        yield _object(tree, name)
    else:
        for number, inner in enumerate(tree or (), 1):
            yield from _members(inner, f"{name}-{number}")


def _aligned(item: Aligned, name: str) -> Node:
    keys = (
        "curie",
        "ontology_label",
        "ontology",
        "ontology_version",
        "concept_score",
        "concept_mapping_status",
    )
    node = _literals({key: getattr(item, key) for key in keys})
    if item.ontology_id:
        node["skos:closeMatch"] = _iri(item.ontology_id)
    if item.alternatives:
        node["ss:alternative"] = [
            {
                "@id": f"{name}-alternative-{n}",
                "ss:concept": _iri(other.ontology_id),
                **_literals(dict(other)),
            }
            for n, other in enumerate(item.alternatives, 1)
        ]
    return node


def _judged(item: Judged) -> Node:
    return _literals(
        {"judge_score": item.judgement, "remarks": item.remarks, "reviewed": item.reviewed or None}
    )


def _literals(values: dict[str, Any]) -> Node:
    return {
        f"ss:{key}": _literal(value) for key, value in values.items() if value is not None and value != []
    }


def _literal(value: Any) -> Any:
    """Numbers are typed here, since JSON-LD processors differ over 1.0 and over long integers."""
    if isinstance(value, str | bool):
        return value
    if isinstance(value, int | float):
        return {"@type": "xsd:integer" if isinstance(value, int) else "xsd:double", "@value": repr(value)}
    return {"@type": "rdf:JSON", "@value": as_text(value)}


@lru_cache(maxsize=4096)
def _named(prefix: str, name: str) -> str:
    return f"{prefix}:{quote(name, safe='')}"


@lru_cache(maxsize=4096)
def _iri(text: str) -> Any:
    """A parser would drop a triple with a malformed IRI, so one that cannot be mended stays as text."""
    for candidate in (text, quote(text, safe="%/:#?&=@+,;")):
        try:
            return {"@id": pyoxigraph.NamedNode(candidate).value}
        except ValueError:
            continue
    return text
