"""Turtle, written a triple at a time, in the vocabulary of a result's export."""

from collections.abc import Iterator
from functools import lru_cache
from typing import IO
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from structsense.export.linked_data import PREFIXES
from structsense.graph.graph import Graph
from structsense.graph.model import GRAPH_VERSION, Node, Source, Statement

Value = NamedNode | Literal | str | int | None


def write_turtle(graph: Graph, output: IO[bytes]) -> None:
    base = f"urn:structsense.graph:{graph.store.note('identity')}:"
    serialize(_Triples(base).of(graph), output, RdfFormat.TURTLE, prefixes=PREFIXES | {"this": base})


class _Triples:
    def __init__(self, base: str) -> None:
        self._base = base

    def of(self, graph: Graph) -> Iterator[Triple]:
        yield from _about(self._own("graph"), "ss:Graph", {"ss:format_version": GRAPH_VERSION})
        for source in graph.store.scan(Source):
            said: dict[str, Value] = {
                "dcterms:title": source.title,
                "dcterms:source": _iri(source.key) if source.url else source.key,
                "ss:kind": source.kind,
                "ss:sha256": source.sha256,
            }
            yield from _about(self._own(f"text-{source.id}"), "ss:Text", said)
        for node in graph.store.scan(Node):
            yield from self._entity(node)
        for fact in graph.store.scan(Statement):
            yield from self._statement(fact)

    def _own(self, name: str) -> NamedNode:
        return NamedNode(self._base + name)

    def _entity(self, node: Node) -> Iterator[Triple]:
        entity = self._own(f"entity-{node.id}")
        said: dict[str, Value] = {
            "rdf:type": _term(f"label:{node.type}") if node.type else None,
            "rdfs:label": node.name,
            "ss:label": node.type or None,
            "skos:closeMatch": _iri(node.concept_iri) if node.concept_iri else None,
            "ss:curie": node.concept,
            "ss:ontology_label": node.concept_label,
        }
        yield from _about(entity, "ss:Entity", said)
        yield from (Triple(entity, _term("skos:altLabel"), Literal(alias)) for alias in node.aliases)

    def _statement(self, fact: Statement) -> Iterator[Triple]:
        head, tail = self._own(f"entity-{fact.head}"), self._own(f"entity-{fact.tail}")
        relation, offset = _term(f"relation:{fact.relation}"), _term("xsd:nonNegativeInteger")
        parts = ("statement", "annotation", "span", "quote", "position")
        statement, annotation, span, by_quote, by_position = (
            self._own(f"{part}-{fact.id}") for part in parts
        )
        start, end = (Literal(str(at), datatype=offset) for at in (fact.start, fact.end))
        text = self._own(f"text-{fact.source}")
        yield Triple(head, relation, tail)
        yield from _about(
            statement, "rdf:Statement", {"rdf:subject": head, "rdf:predicate": relation, "rdf:object": tail}
        )
        yield from _about(annotation, "oa:Annotation", {"oa:hasBody": statement, "oa:hasTarget": span})
        yield from _about(span, "oa:SpecificResource", {"oa:hasSource": text, "ss:page": fact.page})
        yield from (Triple(span, _term("oa:hasSelector"), selector) for selector in (by_quote, by_position))
        yield from _about(by_quote, "oa:TextQuoteSelector", {"oa:exact": fact.quote})
        yield from _about(by_position, "oa:TextPositionSelector", {"oa:start": start, "oa:end": end})


def _about(subject: NamedNode, kind: str, said: dict[str, Value]) -> Iterator[Triple]:
    yield Triple(subject, _term("rdf:type"), _term(kind))
    for name, value in said.items():
        if value is not None:
            yield Triple(subject, _term(name), Literal(value) if isinstance(value, str | int) else value)


@lru_cache(maxsize=4096)
def _term(name: str) -> NamedNode:
    prefix, _, local = name.partition(":")
    return NamedNode(PREFIXES[prefix] + quote(local, safe=""))


def _iri(text: str) -> NamedNode | str:
    try:
        return NamedNode(text)
    except ValueError:
        return text
