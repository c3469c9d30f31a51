"""Ontologies and concept mapping."""
