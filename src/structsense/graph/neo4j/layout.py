"""Where each kind of record lies in Neo4j. A record's fields are its properties, under the same names."""

import unicodedata
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from structsense.graph.cypher.model import LABELS, NEO4J_LABEL, NEO4J_TYPE, RELATIONSHIPS
from structsense.graph.model import Entity, Mention, Node, Passage, SourceText, Statement
from structsense.graph.names import FUNCTION_WORDS, WORD
from structsense.graph.store import LOOKUPS, Record

NOTE, KEY, TALLY = (NEO4J_LABEL + name for name in ("Note", "Key", "Tally"))
WORD_INDEX, VECTOR_INDEX = "structsense_words", "structsense_vectors"

_QUERIED = {label.kind: name for name, label in LABELS.items()}
_LABELS = {**_QUERIED, SourceText: "Text", Entity: "Naming"}
_LINKS = {link.kind: name for name, link in RELATIONSHIPS.items()}


class Shape:
    """The queries for one kind of record, which they call `r`."""

    def __init__(self, kind: type[Record]) -> None:
        self.kind, self.is_relationship = kind, kind in (Mention, Statement)
        self.name = NEO4J_TYPE + _LINKS[kind] if self.is_relationship else NEO4J_LABEL + _LABELS[kind]
        self.pattern = f"()-[r:{self.name}]->()" if self.is_relationship else f"(r:{self.name})"
        self._names = [field.name for field in fields(kind)]
        self.columns = ", ".join(f"r.{name}" for name in self._names)

    def properties(self, record: Record) -> dict[str, Any]:
        values = {name: getattr(record, name) for name in self._names}
        if isinstance(record, Passage):
            values |= {"title_words": indexed(record.title or ""), "words": indexed(record.text)}
        return values

    def record(self, row: list[Any]) -> Any:
        return self.kind(*(tuple(v) if isinstance(v, list) else v for v in row))  # type: ignore[arg-type]

    def find(self, field: str, *, limited: bool) -> str:
        limit = "LIMIT $limit" if limited else ""
        if field == "id":
            found = self._by_id("value")
        elif field == "keys":
            holders = _ordered(KEY, f"(r:{KEY})", "key", "node")
            found = f"{holders} {limit} WITH r.node AS id CALL (id) {{ {self._by_id('id')} RETURN r }}"
        else:
            found = f"{_ordered(self.name, self.pattern, field, 'id')} {limit}"
        return f"UNWIND $values AS value CALL (value) {{ {found} RETURN r }} RETURN {self.columns}"

    def put(self) -> Iterator[str]:
        rows = "UNWIND $rows AS row"
        if self.is_relationship:  # deleted first, since a relationship cannot be given other ends
            yield f"{rows} {self._by_id('row.id')} DELETE r"
            yield f"{rows} {self._ends()} CREATE (a)-[r:{self.name}]->(b) SET r = row"
            return
        shared = f", r:{NEO4J_LABEL}" if self.kind in _QUERIED else ""
        yield f"{rows} MERGE (r:{self.name} {{id: row.id}}) SET r = row{shared}"
        if self.kind is Passage:
            yield f"{rows} {self._ends()} MERGE (a)-[:{NEO4J_TYPE}{_LINKS[Passage]}]->(b)"
        if self.kind is Node:
            yield f"{rows} MATCH (k:{KEY} {{node: row.id}}) USING INDEX SEEK k:{KEY}(node) DELETE k"
            keys = "UNWIND row.keys AS key WITH DISTINCT key, row.id AS id"
            yield f"{rows} {keys} CREATE (:{KEY} {{key: key, node: id}})"

    def delete(self) -> Iterator[str]:
        yield f"UNWIND $ids AS id {self._by_id('id')} {'DELETE' if self.is_relationship else 'DETACH DELETE'} r"
        if self.kind is Node:
            yield f"UNWIND $ids AS id MATCH (k:{KEY} {{node: id}}) USING INDEX SEEK k:{KEY}(node) DELETE k"

    def _by_id(self, value: str) -> str:
        return f"MATCH {self.pattern} USING INDEX SEEK r:{self.name}(id) WHERE r.id = {value}"

    def _ends(self) -> str:
        link = RELATIONSHIPS[_LINKS[self.kind]]
        ends = zip("ab", link.labels, link.ends, strict=True)
        return " ".join(f"MATCH ({end}:{NEO4J_LABEL}{label} {{id: row.{id_}}})" for end, label, id_ in ends)


def _ordered(name: str, pattern: str, field: str, order: str) -> str:
    """The index gives the order, so a hub costs no more than its limit.

    It is named, since a plan made while the graph was small would scan, and plans are kept.
    """
    return (
        f"MATCH {pattern} USING INDEX SEEK r:{name}({field}, {order}) "
        f"WHERE r.{field} = value AND r.{order} IS NOT NULL WITH r ORDER BY r.{field}, r.{order}"
    )


SHAPES: dict[type, Shape] = {kind: Shape(kind) for kind in LOOKUPS}


def indexed(text: str) -> str:
    """Return the words as the index holds them: only letters and digits, so never Lucene's syntax.

    Lucene's English analyser stems as SQLite does, but keeps accents and drops words such as "the". So accents
    are taken off here, and those words get a mark.
    """
    bare = "".join(c for c in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(c))
    return " ".join(f"{word}_" if word in FUNCTION_WORDS else word for word in WORD.findall(bare))


def definitions() -> Iterator[str]:
    for kind, shape in SHAPES.items():
        yield _unique(shape.name, shape.pattern, "r.id")
        for field in LOOKUPS[kind]:
            if field != "keys":
                yield _index(shape.name, shape.pattern, field, "id")
    yield _unique(NOTE, f"(r:{NOTE})", "r.key")
    yield _unique(TALLY, f"(r:{TALLY})", "(r.kind, r.value)")
    yield _index(KEY, f"(r:{KEY})", "key", "node")
    yield _index(KEY, f"(r:{KEY})", "node")
    yield _index(SHAPES[Node].name, SHAPES[Node].pattern, "name")
    passage = SHAPES[Passage].pattern
    yield (
        f"CREATE FULLTEXT INDEX {WORD_INDEX} IF NOT EXISTS FOR {passage} ON EACH [r.title_words, r.words] "
        "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}"
    )
    yield (
        f"CREATE VECTOR INDEX {VECTOR_INDEX} IF NOT EXISTS FOR {passage} ON r.vector OPTIONS {{indexConfig: "
        "{`vector.similarity_function`: 'cosine', `vector.quantization.enabled`: false}}"
    )
    yield "CALL db.awaitIndexes(600)"


def _unique(name: str, pattern: str, properties: str) -> str:
    return f"CREATE CONSTRAINT {name.lower()} IF NOT EXISTS FOR {pattern} REQUIRE {properties} IS UNIQUE"


def _index(name: str, pattern: str, *properties: str) -> str:
    listed = ", ".join(f"r.{one}" for one in properties)
    return f"CREATE INDEX {name.lower()}_{properties[0]} IF NOT EXISTS FOR {pattern} ON ({listed})"
