"""GraphML, written a node and an edge at a time. Each quote is an edge, so every attribute is a plain value."""

import json
from collections.abc import Iterator
from typing import IO

from structsense.export.report.markup import join
from structsense.graph.graph import Graph
from structsense.graph.model import GRAPH_VERSION, Node, Source, Statement

# Gephi and Cytoscape show `label`.
_KEYS = {
    "graph": {"format_version": "int"},
    "node": dict.fromkeys(("label", "type", "aliases", "concept", "concept_label", "concept_iri"), "string"),
    "edge": dict.fromkeys(("relation", "quote", "document", "document_title"), "string")
    | dict.fromkeys(("page", "quote_start", "quote_end"), "int"),
}


def write_graphml(graph: Graph, output: IO[bytes]) -> None:
    output.writelines(f"{line}\n".encode() for line in _lines(graph))


def _lines(graph: Graph) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, keys in _KEYS.items():
        for name, kind in keys.items():
            yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
    yield f'<graph edgedefault="directed">{_data(format_version=GRAPH_VERSION)}'
    for node in graph.store.scan(Node):
        aliases = json.dumps(node.aliases, ensure_ascii=False) if node.aliases else None
        names = _data(label=node.name, type=node.type, aliases=aliases)
        concept = _data(concept=node.concept, concept_label=node.concept_label, concept_iri=node.concept_iri)
        yield f'<node id="n{node.id}">{names}{concept}</node>'
    sources = {s.id: _data(document=s.key, document_title=s.title) for s in graph.store.scan(Source)}
    for fact in graph.store.scan(Statement):
        said = _data(
            relation=fact.relation,
            quote=fact.quote,
            page=fact.page,
            quote_start=fact.start,
            quote_end=fact.end,
        )
        ends = f'source="n{fact.head}" target="n{fact.tail}"'
        yield f'<edge id="e{fact.id}" {ends}>{said}{sources.get(fact.source, "")}</edge>'
    yield "</graph></graphml>"


def _data(**values: str | int | None) -> str:
    return "".join(
        [
            f'<data key="{key}">{join([value]) if isinstance(value, str) else value}</data>'
            for key, value in values.items()
            if value not in (None, "")
        ]
    )
