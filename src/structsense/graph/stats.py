"""What a graph holds, in numbers."""

from collections import Counter
from typing import Any

from structsense.graph.graph import EMBEDDING_NOTE, Graph
from structsense.graph.model import Mention, Node, Passage, Source, Statement

_COMMONEST = 20


def stats(graph: Graph) -> dict[str, Any]:
    store = graph.store
    with store.reading():
        types, relations = store.tally(Node, "type"), store.tally(Statement, "relation")
        return {
            "graph": store.location,
            "sources": dict(sorted(store.tally(Source, "kind").items())),
            "partial_sources": sum(source.is_partial for source in store.scan(Source)),
            "passages": store.count(Passage),
            "nodes": sum(types.values()),
            "mentions": store.count(Mention),
            "statements": sum(relations.values()),
            "entity_types": len(types.keys() - {""}),
            "relation_types": len(relations),
            "commonest_entity_types": _commonest(types),
            "commonest_relation_types": _commonest(relations),
            "embedding_model": store.note(EMBEDDING_NOTE),
        }


def _commonest(counts: dict[str, int]) -> dict[str, int]:
    return dict(Counter({name: counts[name] for name in sorted(counts) if name}).most_common(_COMMONEST))
