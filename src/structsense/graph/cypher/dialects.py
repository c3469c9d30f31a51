"""What each engine is sent for the parts of Cypher on which they differ. The meaning is always Neo4j's."""

from typing import Protocol

from structsense.graph.cypher.model import NEO4J_LABEL, NEO4J_TYPE, RELATIONSHIPS

AGGREGATES = ("count", "collect", "min", "max", "sum", "avg")
_SHARED = ("toLower", "toUpper", "trim", "ltrim", "rtrim", "size", "abs", "ceil", "floor", "sqrt", "log10")
_OF_PATHS = ("length", "nodes", "relationships")
# In ladybug, a null in the first row makes a function of three arguments give null for every row.
_SUBSTRING = "(CASE WHEN ({0}) IS NOT NULL THEN substring(coalesce({0}, ''), ({1}) + 1, LENGTH) END)"
_SLICE = "(CASE WHEN ({0}) IS NOT NULL THEN list_slice(coalesce({0}, []), {1}, {2}) END)"
# An index past the end is an error there, and not null.
_ITEM = "list_extract({0}, CASE WHEN size({0}) >= abs(INDEX) THEN INDEX END)"

FUNCTIONS: dict[str, dict[int, str]] = {
    **{name: {1: name + "({})"} for name in (*AGGREGATES, *_SHARED, *_OF_PATHS)},
    **{name: {2: name + "({}, {})"} for name in ("left", "right")},
    "coalesce": {count: f"coalesce({', '.join(['{}'] * count)})" for count in range(2, 6)},
    "sum": {1: "coalesce(sum({}), 0)"},
    "round": {1: "round(CAST({} AS DOUBLE), 0)", 2: "round(CAST({} AS DOUBLE), {})"},
    "split": {2: "string_split({}, {})"},
    "substring": {2: _SUBSTRING.replace("LENGTH", "1000000000"), 3: _SUBSTRING.replace("LENGTH", "{2}")},
    "head": {1: _ITEM.replace("INDEX", "1")},
    "last": {1: _ITEM.replace("INDEX", "-1")},
    "toString": {1: "CAST({} AS STRING)"},
    "toFloat": {1: "CAST({} AS DOUBLE)"},
    "toInteger": {1: "CAST(regexp_extract(CAST({} AS STRING), '[^.]*') AS INT64)"},
    "startNode": {1: "start_node({})"},
    "endNode": {1: "end_node({})"},
}
"""Every function that a query may call, with ladybug's form of it for each number of arguments."""


class Dialect(Protocol):
    repeats_relationships: bool
    """Whether one MATCH may use a relationship twice, unless it is told not to."""
    loses_order: bool
    """Whether the ORDER BY of a WITH is dropped when an aggregate follows, even with a LIMIT."""

    def label(self, label: str | None) -> str: ...

    def types(self, types: list[str]) -> str: ...

    def hops(self, least: int, most: int, shortest: str | None) -> str: ...

    def path(self, path: str, shortest: str | None) -> str: ...

    def call(self, function: str, arguments: list[str]) -> str: ...

    def item(self, items: str, index: int) -> str: ...

    def part(self, items: str, start: int, end: int | None) -> str: ...

    def each(self, variable: str, items: str, condition: str | None, result: str | None) -> str: ...


class Ladybug:
    repeats_relationships = loses_order = True

    def label(self, label: str | None) -> str:
        return f":{label}" if label else ""

    def types(self, types: list[str]) -> str:
        return ":" + "|".join(types) if types else ""

    def hops(self, least: int, most: int, shortest: str | None) -> str:
        way = {None: "TRAIL", "shortestPath": "SHORTEST", "allShortestPaths": "ALL SHORTEST"}[shortest]
        return f"* {way} {least}..{most}"

    def path(self, path: str, shortest: str | None) -> str:
        return path

    def call(self, function: str, arguments: list[str]) -> str:
        return FUNCTIONS[function][len(arguments)].format(*arguments)

    def item(self, items: str, index: int) -> str:
        return _ITEM.replace("INDEX", str(index + (index >= 0))).format(items)

    def part(self, items: str, start: int, end: int | None) -> str:
        """Its lists count from 1, and a slice includes its end."""
        return _SLICE.format(items, start + (start >= 0), -1 if end is None else end - (end < 0))

    def each(self, variable: str, items: str, condition: str | None, result: str | None) -> str:
        kept = f"list_filter({items}, {variable} -> {condition})" if condition else items
        return f"list_transform({kept}, {variable} -> {result})" if result else kept


class Neo4j:
    """Every node and relationship in a pattern gets one of our names, so a query sees nobody else's."""

    repeats_relationships = loses_order = False

    def label(self, label: str | None) -> str:
        return f":{NEO4J_LABEL}{label or ''}"

    def types(self, types: list[str]) -> str:
        return ":" + "|".join(NEO4J_TYPE + name for name in types or RELATIONSHIPS)

    def hops(self, least: int, most: int, shortest: str | None) -> str:
        return f"*{least}..{most}"

    def path(self, path: str, shortest: str | None) -> str:
        return f"{shortest}({path})" if shortest else path

    def call(self, function: str, arguments: list[str]) -> str:
        return f"{function}({', '.join(arguments)})"

    def item(self, items: str, index: int) -> str:
        return f"{items}[{index}]"

    def part(self, items: str, start: int, end: int | None) -> str:
        return f"{items}[{start}..{'' if end is None else end}]"

    def each(self, variable: str, items: str, condition: str | None, result: str | None) -> str:
        return f"[{variable} IN {items} WHERE {condition or 'true'} | {result or variable}]"


def quoted_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def quoted_text(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
