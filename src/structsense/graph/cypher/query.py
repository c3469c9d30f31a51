"""Run one read-only query, on whichever store holds the graph."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from structsense.graph.cypher.dialects import Ladybug, Neo4j
from structsense.graph.cypher.guard import check
from structsense.graph.cypher.limits import Limits
from structsense.graph.cypher.model import DESCRIPTION, LABELS, RELATIONSHIPS
from structsense.graph.cypher.tokens import CypherError
from structsense.graph.graph import Graph
from structsense.graph.model import Passage, Statement
from structsense.graph.sqlite.store import SqliteStore

__all__ = ["DESCRIPTION", "CypherError", "Limits", "Row", "Rows", "run_cypher"]

_PROPERTIES = {name: shape.properties for name, shape in (LABELS | RELATIONSHIPS).items()}


class Row(NamedTuple):
    values: list[Any]
    """JSON values. A node or a relationship is a map of its properties and its `label`."""
    facts: list[Statement]
    """The facts that the row matched or returns, whether or not the query asks for their quotes."""
    passages: list[Passage]


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[Row]
    truncated: bool


def run_cypher(
    graph: Graph, query: str, parameters: Mapping[str, object] | None = None, limits: Limits | None = None
) -> Rows:
    """Raise `CypherError` if the query does more than read, is wrong, or passes the time or memory limit."""
    store, limits, given = graph.store, limits or Limits(), _as_json(parameters or {})
    if isinstance(store, SqliteStore):
        from structsense.graph.cypher.embedded import run_embedded

        checked = check(query, given, Ladybug(), limits.rows + 1)
        found = run_embedded(store, checked, limits)
    else:
        from structsense.graph.neo4j.queries import run_on_server

        checked = check(query, given, Neo4j(), limits.rows + 1)
        found = run_on_server(store, checked, limits)
    width, kept = len(checked.columns), found[: limits.rows]
    cited = [list(dict.fromkeys([*_ids(row), *_numbers(row[width:])])) for row in kept]
    wanted = {one for ids in cited for one in ids}
    facts, passages = {f.id: f for f in store.find(Statement, "id", wanted)}, graph.passages(wanted)
    rows = [
        Row(
            _shown(row[:width]),
            [facts[n] for n in ids if n in facts],
            [passages[n] for n in ids if n in passages],
        )
        for row, ids in zip(kept, cited, strict=True)
    ]
    return Rows(checked.columns, rows, len(found) > limits.rows)


def _as_json(parameters: Mapping[str, object]) -> dict[str, object]:
    try:
        return dict(json.loads(json.dumps(dict(parameters), allow_nan=False, ensure_ascii=False).encode()))
    except (TypeError, ValueError, RecursionError) as error:
        raise CypherError(f"A parameter is no JSON value: {error}.") from None


def _shown(value: Any) -> Any:
    """Both engines give a node or a relationship as a map with `_LABEL`, and a path as `_NODES` and `_RELS`."""
    if isinstance(value, list):
        return [_shown(item) for item in value]
    if not isinstance(value, dict):
        return value
    if (label := str(value.get("_LABEL"))) in _PROPERTIES:
        return {"label": label, **{name: value.get(name) for name in _PROPERTIES[label]}}
    if isinstance(nodes := value.get("_NODES"), list) and isinstance(steps := value.get("_RELS"), list):
        is_path = len(nodes) > len(steps)  # ladybug gives `r` of `[r*]` with only the nodes between
        return {"nodes": _shown(nodes), "relationships": _shown(steps)} if is_path else _shown(steps)
    return {name: _shown(item) for name, item in value.items()}


def _ids(value: Any) -> Iterator[int]:
    if isinstance(value, dict) and "_LABEL" in value:
        yield from _numbers(value.get("id"))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _ids(item)


def _numbers(value: Any) -> Iterator[int]:
    if isinstance(value, list):
        for item in value:
            yield from _numbers(item)
    elif isinstance(value, int):
        yield value
