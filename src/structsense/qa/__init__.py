"""Answer questions from the knowledge graph, with a quote for every claim."""

from structsense.qa.agent import ReActQAAgent

__all__ = ["ReActQAAgent"]
