"""Which of the graph's entities a text names."""

import re
from dataclasses import dataclass

from structsense.graph.graph import Graph
from structsense.graph.model import Node
from structsense.qa.terms import terms

_LONGEST_NAME = 10
_MOST_WORDS = 80
_PIECE = re.compile(r"\w+[+#]*")


@dataclass(frozen=True)
class Name:
    text: str
    nodes: tuple[Node, ...]
    """Several if they are namesakes."""


def names_in(graph: Graph, text: str) -> list[Name]:
    """Return the names that are no part of a longer one: "New York Times", and not "York"."""
    words = list(_PIECE.finditer(text))[:_MOST_WORDS]
    spans = [
        (first.start(), last.end())
        for index, first in enumerate(words)
        for last in words[index : index + _LONGEST_NAME]
    ]
    known = graph.nodes_named([text[start:end] for start, end in spans if terms(text[start:end])])
    names, reach = {}, 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > reach and (nodes := known.get(text[start:end])):
            names[text[start:end]], reach = tuple(nodes), end
    return [Name(*pair) for pair in names.items()]
