"""What goes into and comes out of concept mapping, whatever the back end."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol


@dataclass(frozen=True)
class Query:
    """A term to map."""

    text: str
    context: str = ""
    """The sentence the term stands in."""
    long_form: str | None = None
    """What the document itself says this abbreviation stands for."""
    label: str | None = None
    """The extractor's label. What it means scopes the search, unless `ontologies` does."""
    ontologies: tuple[str, ...] | None = None
    """Search these only. An empty tuple means that the term is not to be mapped."""


@dataclass(frozen=True)
class Match:
    """A concept that may be what a term means."""

    curie: str
    ontology_id: str
    """The concept's IRI."""
    ontology_label: str
    ontology: str
    score: float
    matched_name: str
    method: str
    ontology_version: str | None = None


@dataclass(frozen=True)
class Lookup:
    """The answer to one query, best match first. No match and no error means that no concept fits."""

    matches: tuple[Match, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class MappingSettings:
    """Which back end to ask, and how."""

    backend: Literal["local", "bioportal"] = "local"
    home: Path | None = None
    url: str | None = None
    """A remote `/map/batch` service. Without one, `local` is the embedded index."""
    api_key: str | None = field(default=None, repr=False)
    model: str | None = None
    timeout: float = 30
    max_results: int = 1
    """The `top_k` to ask for when the caller gives none."""
    bioportal_url: str = "https://data.bioontology.org"
    bioportal_api_key: str | None = field(default=None, repr=False)
    bioportal_interval: float = 0.7
    bioportal_backoff: float = 2.0
    cache_size: int = 2000


class Mapper(Protocol):
    """A concept-mapping back end. Safe to call from several threads."""

    def prepare(self) -> None:
        """Do now any slow set-up that the first `map` would otherwise do."""
        ...

    def map(self, queries: Sequence[Query], top_k: int = 1, min_score: float | None = None) -> list[Lookup]:
        """Answer each query, in order. With `min_score` None, the back end's own threshold applies."""
        ...
