"""A node with its edges and their evidence, for a person to read."""

from typing import Any

from structsense.graph.graph import Graph
from structsense.graph.model import Node


def describe(graph: Graph, node: Node, limit: int) -> dict[str, Any]:
    edges = graph.edges_of([node.id], limit)[node.id]
    ends = graph.nodes([end for edge in edges for end in (edge.head, edge.tail)])
    sources = graph.sources([statement.source for edge in edges for statement in edge.evidence])
    return {
        "name": node.name,
        "type": node.type,
        "aliases": node.aliases,
        "concept": node.concept,
        **graph.degrees([node.id])[node.id]._asdict(),
        "edges": [
            {
                "head": ends[edge.head].name,
                "relation": edge.relation,
                "tail": ends[edge.tail].name,
                "evidence": [
                    {
                        "quote": s.quote,
                        "source": sources[s.source].key,
                        "page": s.page,
                        "start": s.start,
                        "end": s.end,
                    }
                    for s in edge.evidence
                ],
            }
            for edge in edges
        ],
    }
