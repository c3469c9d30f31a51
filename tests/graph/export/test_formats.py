import io
import json
import re
from pathlib import Path

import networkx
import pyoxigraph
import pytest
from graph_stores import place  # noqa: F401
from sample_graph import AWKWARD, FACTS, NAMES, TEXT, sample_graph

from structsense.errors import ConfigError
from structsense.export.linked_data import PREFIXES
from structsense.graph.export.formats import export_graph
from structsense.graph.model import Node

URL = "https://example.org/lives?a=1&b=2"


@pytest.fixture
def graph(place):  # noqa: F811
    with sample_graph(place) as graph:
        yield graph


def drawn(graph, **options):
    output = io.BytesIO()
    notes = export_graph(graph, output, "html", **options)
    data = json.loads(re.search('id="data">(.*?)</script>', output.getvalue().decode())[1])
    return [node["id"] for node in data["nodes"]], [edge["count"] for edge in data["edges"]], notes


def test_graphml_has_an_edge_for_each_quote(graph):
    with graph.store.writing():
        graph.store.put([Node(16, "escape\x1b", "")])
    assert export_graph(graph, "out/graph.GraphML") == []
    read = networkx.read_graphml("out/graph.GraphML")
    assert dict(read.nodes(data="label")) == {f"n{n}": name for n, (name, _) in NAMES.items()} | {
        "n16": "escape␛"
    }
    assert json.loads(read.nodes["n10"]["aliases"]) == ["Ada", "Countess of Lovelace"]
    edges = {key: (a, said, b) for a, b, key, said in read.edges(keys=True, data=True)}
    assert len(edges) == len(FACTS)
    for number, (head, relation, tail, quote, page) in FACTS.items():
        a, said, b = edges[f"e{number}"]
        assert (a, said["relation"], b, said.get("page")) == (f"n{head}", relation, f"n{tail}", page)
        assert said["quote"] == quote == TEXT[said["quote_start"] : said["quote_end"]]
        assert said["document"] == URL


def test_turtle_leads_from_a_triple_to_its_quote_and_from_an_entity_to_its_concept(graph):
    export_graph(graph, "graph.ttl")
    store = pyoxigraph.Store()
    store.load(path="graph.ttl")

    def ask(query):
        return {tuple(term and term.value for term in row) for row in store.query(query, prefixes=PREFIXES)}

    evidence = """SELECT ?head ?tail ?quote ?page ?url {
        ?a ?relation ?b; rdfs:label ?head. ?b rdfs:label ?tail.
        [oa:hasBody [rdf:subject ?a; rdf:predicate ?relation; rdf:object ?b]; oa:hasTarget ?span].
        ?span oa:hasSelector/oa:exact ?quote; oa:hasSource/dcterms:source ?url. OPTIONAL { ?span ss:page ?page } }"""
    assert ask(evidence) == {
        (NAMES[head][0], NAMES[tail][0], quote, page and str(page), URL)
        for head, _, tail, quote, page in FACTS.values()
    }
    assert ask(
        "SELECT ?name ?iri { [a label:brain%20region; rdfs:label ?name; skos:closeMatch ?iri] FILTER isIRI(?iri) }"
    ) == {("hippocampus", "http://purl.obolibrary.org/obo/UBERON_0002421")}


def test_a_page_is_bounded_and_says_what_it_leaves_out(graph):
    nodes, quotes, notes = drawn(graph)
    assert (sorted(nodes), sorted(quotes), notes) == (list(NAMES), [1, 1, 1, 2], [])
    nodes, quotes, notes = drawn(graph, max_nodes=3)
    assert (nodes, sorted(quotes)) == ([11, 10, 12], [1, 2])
    assert notes[0].startswith("Shows 3 of 6 entities (the best connected")
    assert drawn(graph, around=["analytical engine"], max_nodes=3)[0] == [13, 12, 11]
    assert drawn(graph, around=[AWKWARD])[0] == [15, 14]


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("old.txt", {}, "ends in .graphml"),
        ("old.txt", {"format": "turtel"}, "turtle"),
        ("old.txt", {"format": "ttl", "around": ["London"]}, "html only"),
        ("old.txt", {"format": "html", "around": ["Paris"]}, "no entity named 'Paris'"),
        ("old.txt", {"format": "html", "max_nodes": 0}, "from 1 to 2,000"),
        (".", {"format": "html"}, "is a folder"),
    ],
)
def test_a_refused_export_changes_no_file(tmp_path, target, options, message):
    Path("old.txt").write_text("kept")
    with sample_graph(tmp_path) as graph, pytest.raises(ConfigError, match=message):
        export_graph(graph, target, **options)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.txt": "kept"}
