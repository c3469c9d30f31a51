"""An ontology as its readers hand it to the store."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Scope = Literal["exact", "related", "broad", "narrow"]


class Synonym(NamedTuple):
    """Another name for a concept."""

    text: str
    scope: Scope = "exact"


class Concept(NamedTuple):
    """One class of an ontology. Other concepts are referred to by CURIE."""

    curie: str
    iri: str
    label: str
    synonyms: tuple[Synonym, ...] = ()
    alt_ids: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    obsolete: bool = False
    replaced_by: str | None = None


class Ontology(NamedTuple):
    """A named set of concepts."""

    name: str
    version: str | None
    source: str
    """The file, URL or package it came from."""
    concepts: Iterable[Concept]
    """May be a generator: read it once."""
