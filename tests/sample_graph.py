"""A small graph written straight into a store, for tests of queries and exports."""

from structsense.graph.model import Mention, Node, Passage, Source, Statement
from structsense.graph.names import name_key
from structsense.graph.opening import open_graph

AWKWARD = "</script><img src=x onerror=alert(1)> \"a\" 'b' \\u0027 & `c` <!-- {{ 7*7 }}\nβ 🧠"
NAMES = {
    10: ("Ada Lovelace", "person"),
    11: ("London", "city"),
    12: ("Charles Babbage", "person"),
    13: ("Analytical Engine", "machine"),
    14: ("hippocampus", "brain region"),
    15: (AWKWARD, ""),
}
FACTS = {
    20: (10, "born in", 11, "Ada Lovelace was born in London.", 3),
    21: (12, "born in", 11, "So was Charles Babbage.", 3),
    22: (12, "designed", 13, "He designed the Analytical Engine.", 4),
    23: (10, "born in", 11, "London is her birthplace.", 4),
    24: (14, AWKWARD, 15, AWKWARD, None),
}
TEXT = " ".join(fact[3] for fact in FACTS.values())
HIPPOCAMPUS = {
    "concept": "UBERON:0002421",
    "concept_label": "hippocampal formation",
    "concept_iri": "http://purl.obolibrary.org/obo/UBERON_0002421",
}


def records():
    yield Source(1, "https://example.org/lives?a=1&b=2", "document", "Lives", "0" * 64)
    yield Passage(2, 1, "Lives", TEXT, 0, len(TEXT), 3, None, bytes([1, 2, 3, 4]))
    for number, (name, kind) in NAMES.items():
        more = {10: {"aliases": ("Ada", "Countess of Lovelace")}, 14: HIPPOCAMPUS}.get(number, {})
        yield Node(number, name, kind, keys=(name_key(name),), **more)
    yield Mention(3, 1, 2, 10, "Ada Lovelace", 0, 12)
    for number, (head, relation, tail, quote, page) in FACTS.items():
        start = TEXT.index(quote)
        yield Statement(number, 1, 2, head, relation, tail, quote, start, start + len(quote), page, 0, 0)


def sample_graph(where):
    graph = open_graph(where, create=True)
    with graph.store.writing():
        graph.store.allocate(100)
        graph.store.put(records())
    return graph
