"""The ontologies as `ontology list` and the service show them."""

from typing import Any

from structsense.ontology.store import OntologyStore


def catalogue(store: OntologyStore) -> list[dict[str, Any]]:
    """Describe what is installed, then the defaults that have not been needed yet."""
    rows: list[tuple[object, ...]] = [
        (info.name, info.concept_count, info.version, info.source) for info in store.list()
    ]
    rows += [(name, None, None, "the defaults, prepared at first use") for name in store.pending()]
    return [dict(zip(("name", "concepts", "version", "source"), row, strict=True)) for row in rows]
