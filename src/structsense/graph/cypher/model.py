"""The graph as Cypher sees it, on either store."""

from typing import NamedTuple

from structsense.graph.model import Mention, Node, Passage, Source, Statement
from structsense.graph.store import Record


class Label(NamedTuple):
    kind: type[Record]
    properties: tuple[str, ...]


class Relationship(NamedTuple):
    kind: type[Record]
    properties: tuple[str, ...]
    labels: tuple[str, str]
    ends: tuple[str, str]
    """The fields of the record that hold the ids of the two nodes."""


LABELS = {
    "Entity": Label(Node, ("id", "name", "type", "aliases", "concept", "concept_label")),
    "Passage": Label(Passage, ("id", "title", "text", "page", "section", "start", "end")),
    "Document": Label(Source, ("id", "key", "kind", "title")),
}
RELATIONSHIPS = {
    "FACT": Relationship(
        Statement,
        ("id", "relation", "quote", "page", "start", "end", "passage", "source"),
        ("Entity", "Entity"),
        ("head", "tail"),
    ),
    "MENTIONS": Relationship(
        Mention, ("id", "quote", "start", "end"), ("Passage", "Entity"), ("passage", "node")
    ),
    "PART_OF": Relationship(Passage, (), ("Passage", "Document"), ("id", "source")),
}

# A Neo4j database may hold other people's `Entity` nodes, so there every name of ours has a prefix.
NEO4J_LABEL, NEO4J_TYPE = "StructSense", "STRUCTSENSE_"

DESCRIPTION = """\
Graph for read-only Cypher (MATCH, WHERE, WITH, RETURN, ORDER BY, LIMIT):
(:Entity {name, type, aliases, concept})-[:FACT {relation, quote, page}]->(:Entity)
(:Passage {title, text, page})-[:MENTIONS]->(:Entity)
(:Passage)-[:PART_OF]->(:Document {title, key})
There are no other labels or relationship types. `type` and `relation` are lower-case text.
Examples:
MATCH (a:Entity {name: 'Ada Lovelace'})-[f:FACT]-(b:Entity) RETURN f.relation, b.name, f.quote
MATCH (a:Entity)-[f:FACT {relation: 'born in'}]->(b:Entity) WHERE toLower(b.name) CONTAINS 'london' RETURN a.name"""
"""The model in a few lines, for a language model's prompt."""
