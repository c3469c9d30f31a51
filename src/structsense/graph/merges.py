"""Listing the merges, and undoing one for good."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from structsense.errors import ConfigError
from structsense.graph.graph import Graph
from structsense.graph.merging import parting_note
from structsense.graph.model import Entity, Node, Source
from structsense.graph.names import name_key
from structsense.graph.removal import part
from structsense.graph.store import Store


@dataclass(frozen=True)
class Merge:
    entity: Entity
    """Its id names the merge."""
    node: Node
    source: Source


def merges(graph: Graph, name: str | None = None) -> Iterator[Merge]:
    """Yield each entity that joined a node, or only those of the nodes with this name."""
    if name is None:
        entities = graph.store.scan(Entity)
    else:
        named = graph.nodes_named([name], 100).get(name, [])
        entities = iter(graph.store.find(Entity, "node", [node.id for node in named]))
    joined = (entity for entity in entities if entity.reason)
    while batch := list(islice(joined, 1000)):
        nodes, sources = graph.nodes([e.node for e in batch]), graph.sources([e.source for e in batch])
        yield from (Merge(entity, nodes[entity.node], sources[entity.source]) for entity in batch)


def undo_merge(graph: Graph, merge: int) -> Node:
    """Return the entity's new node.

    A name that differs from the node's leaves it in every source, present and future. A namesake leaves alone.
    """
    store = graph.store
    with store.writing():
        found = [entity for entity in store.find(Entity, "id", [merge]) if entity.reason]
        if not found:
            raise ConfigError(f"There is no merge {merge}. `structsense-cli graph merges` lists them.")
        entity, key = found[0], name_key(found[0].name)
        node, members = graph.nodes([entity.node])[entity.node], store.find(Entity, "node", [entity.node])
        if key != name_key(node.name):
            store.set_note(parting_note(entity.name, node.name), "undone")
            return part(graph, [member for member in members if name_key(member.name) == key])
        sources = graph.sources([member.source for member in members])
        own, others = sources[entity.source].key, [m for m in members if m.source != entity.source]
        _keep_apart(store, entity.name, own, [sources[other.source].key for other in others])
        for other in others:
            _keep_apart(store, other.name, sources[other.source].key, [own])
        return part(graph, [entity])


def _keep_apart(store: Store, name: str, source: str, others: list[str]) -> None:
    note = parting_note(name, source=source)
    store.set_note(note, json.dumps(sorted({*json.loads(store.note(note) or "[]"), *others})))
