"""Choosing a concept-mapping back end."""

from functools import lru_cache
from pathlib import Path

from structsense.ontology.records import Mapper, MappingSettings
from structsense.storage import home_folder


def open_mapper(settings: MappingSettings) -> Mapper:
    """Return the back end the settings name. Nothing is loaded or sent until it is used."""
    if settings.backend == "bioportal":
        from structsense.ontology.bioportal import BioPortalMapper

        return BioPortalMapper(settings)
    if settings.url:
        from structsense.ontology.remote import RemoteMapper

        return RemoteMapper(settings.url, settings)
    return _embedded(home_folder(settings.home))


@lru_cache(maxsize=2)
def _embedded(home: Path) -> Mapper:
    """Runs in one process share the loaded indexes."""
    from structsense.ontology.embedded import EmbeddedMapper

    return EmbeddedMapper(home)
