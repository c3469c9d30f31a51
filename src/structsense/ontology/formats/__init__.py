"""Reading ontologies and vocabularies, whatever their format."""

from structsense.ontology.formats.reading import read_ontology

__all__ = ["read_ontology"]
