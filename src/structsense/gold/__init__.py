"""Labelled data: what a person has said is in a text."""
