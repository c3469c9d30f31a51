"""Choosing a concept-mapping back end."""

from structsense.ontology.records import Mapper, MappingSettings


def open_mapper(settings: MappingSettings) -> Mapper:
    """Return the back end the settings name. Nothing is loaded or sent until it is used."""
    if settings.backend == "bioportal":
        from structsense.ontology.bioportal import BioPortalMapper

        return BioPortalMapper(settings)
    if settings.url:
        from structsense.ontology.remote import RemoteMapper

        return RemoteMapper(settings.url, settings)
    from structsense.ontology.embedded import EmbeddedMapper

    return EmbeddedMapper(settings.home)
