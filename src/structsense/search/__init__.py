"""Lexical and dense retrieval."""
