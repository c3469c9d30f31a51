"""Which part of a graph one page shows."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from structsense.errors import ConfigError
from structsense.graph.graph import Graph, as_edges
from structsense.graph.model import Edge, Node, Statement

DEFAULT_NODES, MOST_NODES = 300, 2000
EDGES_PER_NODE = 5
_NEIGHBOURS_OF_HUB = 12


class Selection(NamedTuple):
    nodes: list[int]
    edges: list[Edge]
    centre: list[int]
    note: str
    """Says what is left out, if anything."""


def select(graph: Graph, around: Sequence[str], max_nodes: int) -> Selection:
    """Take the nodes nearest to the names, or else the best connected ones with some of their neighbours."""
    if not 1 <= max_nodes <= MOST_NODES:
        raise ConfigError(f"A page shows from 1 to {MOST_NODES:,} entities. For more, export GraphML.")
    named = graph.nodes_named(around)
    if unknown := [name for name in around if name not in named]:
        raise ConfigError(f"The graph has no entity named '{unknown[0]}'. Look for it with `graph query`.")
    centre = [node.id for nodes in named.values() for node in nodes]
    chosen: dict[int, int] = {}
    for node in _nearest(graph, centre, max_nodes) if centre else _best_connected(graph):
        if len(chosen) == max_nodes:
            break
        chosen.setdefault(node, len(chosen))
    between = as_edges(found for found in graph.store.find(Statement, "head", chosen) if found.tail in chosen)
    edges = _thinned(between, chosen, max_nodes * EDGES_PER_NODE)
    total, note = graph.store.count(Node), ""
    if len(chosen) < total or len(edges) < len(between):
        which = "the nearest" if centre else "the best connected and their neighbours"
        relations = f", and {len(edges):,} of the {len(between):,} relations among them" * (edges != between)
        note = (
            f"Shows {len(chosen):,} of {total:,} entities ({which}){relations}. "
            "Export with --around NAME or --max_nodes N for others."
        )
    return Selection(list(chosen), edges, [node for node in centre if node in chosen], note)


def _thinned(edges: list[Edge], ranks: dict[int, int], most: int) -> list[Edge]:
    """Keep the edges of the nodes that were chosen first, which are those that led to the others."""
    if len(edges) <= most:
        return edges
    return sorted(edges, key=lambda edge: min(ranks[edge.head], ranks[edge.tail]))[:most]


def _nearest(graph: Graph, centre: list[int], limit: int) -> Iterator[int]:
    seen, ring = set(centre), centre
    while ring:
        yield from ring
        ring = [node for node in _neighbours(graph, ring, limit) if node not in seen]
        seen.update(ring)


def _best_connected(graph: Graph) -> Iterator[int]:
    degrees = graph.degrees([node.id for node in graph.store.scan(Node)])
    for node in sorted(degrees, key=degrees.__getitem__, reverse=True):
        yield node
        yield from islice(_neighbours(graph, [node], _NEIGHBOURS_OF_HUB), _NEIGHBOURS_OF_HUB)


def _neighbours(graph: Graph, nodes: Collection[int], limit: int) -> list[int]:
    edges = (edge for own in graph.edges_of(nodes, limit).values() for edge in own)
    return list(dict.fromkeys(end for edge in edges for end in (edge.head, edge.tail)))
