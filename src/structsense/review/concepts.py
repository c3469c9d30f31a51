"""Concepts during a review: the search, and the mapping of what was added or relabelled."""

from collections.abc import Sequence
from functools import cached_property

from structsense.config.environment import Environment
from structsense.config.mapping import mapping_settings
from structsense.decisions.docket import Docket
from structsense.decisions.mappings import preferred
from structsense.errors import ConfigError, SetupError
from structsense.facts.findings import Alignment, Entity, Item, mappable
from structsense.facts.format import SCOPES
from structsense.facts.queries import label_query, look_up_all, queries_of
from structsense.facts.reopening import OpenResult
from structsense.ontology.mapper import open_mapper
from structsense.ontology.records import Lookup, Mapper, Match, Query


class Concepts:
    def __init__(self, opened: OpenResult, docket: Docket, environment: Environment) -> None:
        self._opened, self._docket, self._settings = opened, docket, mapping_settings(environment)
        self._labels = {e.label: e.label_alignment for e in opened.findings.entities if e.label_alignment}
        self._offered: dict[str, Match] = {}

    @cached_property
    def _mapper(self) -> Mapper:
        return open_mapper(self._settings)

    def search(self, text: str, limit: int) -> list[Match]:
        if not text.strip():
            return []
        [found] = self._mapper.map([Query(text.strip())], limit, 0)
        if found.error and not found.matches:
            raise SetupError(found.error)
        self._offered |= {match.curie.casefold(): match for match in found.matches}
        return list(found.matches)

    def identified(self, curie: str, item: Item) -> Match:
        """An ID always comes from an ontology, so it must be one that was offered."""
        own = (match for part in mappable(item) if part.alignment for match in part.alignment.lookup.matches)
        known = self._offered | {match.curie.casefold(): match for match in own}
        if curie.strip().casefold() not in known:
            raise ConfigError(
                f"'{curie}' is not a concept that was offered. Search for its name, and choose a match."
            )
        return known[curie.strip().casefold()]

    def align(self, items: Sequence[Item]) -> None:
        """Map the parts that have no concept yet, if the run mapped the others."""
        if not self._opened.result.alignment_method:
            return
        document, scopes = self._opened.document, self._opened.result.schema_.get(SCOPES, {})
        parts = [(query, part) for query, part in queries_of(document, items, scopes) if not part.alignment]
        bare = [
            item for item in items if isinstance(item, Entity) and item.label and not item.label_alignment
        ]
        labels = {label_query(e.label, scopes): e.label for e in bare if e.label not in self._labels}
        found = preferred(self._docket.store, [q for q, _ in parts], self._docket.lineage) if parts else {}
        asked = list(dict.fromkeys([*(query for query, _ in parts if query not in found), *labels]))
        found |= dict(zip(asked, map(Alignment, self._look_up(asked)), strict=True))
        self._labels |= {label: found[query] for query, label in labels.items()}
        for query, part in parts:
            part.alignment = found[query]
        for entity in bare:
            entity.label_alignment = self._labels[entity.label]

    def _look_up(self, queries: Sequence[Query]) -> list[Lookup]:
        return look_up_all(self._mapper, queries, self._settings.max_results) if queries else []
