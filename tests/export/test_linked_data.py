import json
from pathlib import Path
from urllib.parse import unquote

import pyoxigraph
import pytest
from export.samples import BRAIN, RUNS, concept
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from structsense.export import export_result
from structsense.export.linked_data import PREFIXES


def ask(result, query):
    """Check that both syntaxes hold one graph, and query it."""
    graphs = []
    for path in ("r.jsonld", "r.ttl"):
        export_result(result, path)
        graphs.append(set(pyoxigraph.parse(path=path)))
    assert graphs[0] == graphs[1]
    store = pyoxigraph.Store()
    store.extend(graphs[0])
    return sorted(tuple(term.value for term in row) for row in store.query(query, prefixes=PREFIXES))


@pytest.mark.parametrize("name", RUNS)
def test_both_selectors_of_every_quote_agree_with_the_text(sample, name):
    result = sample(name)
    spans = ask(
        result,
        """SELECT ?start ?end ?before ?exact ?after { [] a oa:Annotation; oa:hasBody [a []]; oa:hasTarget ?target .
        ?target oa:hasSource [a ss:Text]; oa:hasSelector [oa:start ?start; oa:end ?end],
            [oa:prefix ?before; oa:exact ?exact; oa:suffix ?after] }""",
    )
    text = result["document"]["text"]
    assert bool(spans) == (name != "empty")
    for start, end, before, exact, after in spans:
        assert text[int(start) : int(end)] == exact and before + exact + after in text
    assert isinstance(json.loads(Path("r.jsonld").read_bytes())["@context"], dict)


def test_an_entity_has_its_concept_and_places(sample):
    result = sample("unjudged")
    result["entities"][0] |= concept()
    query = """SELECT ?c ?at { ?e a label:REGION; skos:closeMatch ?c .
        [] oa:hasBody ?e; oa:hasTarget/oa:hasSelector/oa:start ?at }"""
    places = (BRAIN.index("dentate"), BRAIN.rindex("dentate"))
    assert ask(result, query) == [(concept()["ontology_id"], str(place)) for place in places]
    assert ask(result, "SELECT ?score { [] ss:judge_score ?score }") == []


def test_a_relation_is_a_statement_between_entities(sample):
    result = sample("relations")
    stated = "SELECT ?a ?p ?b { [a ss:Entity; rdfs:label ?a] ?p [a ss:Entity; rdfs:label ?b] }"
    described = "SELECT ?a ?p ?b { [] rdf:subject/rdfs:label ?a; rdf:predicate ?p; rdf:object/rdfs:label ?b }"
    both = [
        ("Aspirin", "urn:structsense.relation:inhibits", "COX1"),
        ("Aspirin", "urn:structsense.relation:is%20used%20for", "headache"),
    ]
    assert ask(result, stated) == ask(result, described) == both
    result["relations"][0]["negated"] = True
    assert (ask(result, stated), ask(result, described)) == (both[1:], both)


def test_nesting_marks_and_problems_are_in_the_graph(sample):
    result = sample("nested")
    assert ask(result, "SELECT ?mg ?at { [] field:dose/field:mg ?mg; field:arms/field:places ?at }") == [
        ("10", "Oslo")
    ]
    assert ask(result, "SELECT ?f ?v { [] ss:conflict [ss:field ?f; ss:value ?v] }") == [("dose.mg", "20")]
    assert ask(result, "SELECT ?f { [] ss:evidence [ss:field ?f; ss:inferred true] }") == [("page",)]
    assert ask(sample("partial"), "SELECT ?s { [] ss:partial true; ss:error/ss:scope ?s }") == [
        ("chunk",),
        ("pipeline",),
    ]
    assert ask(sample("entities"), "SELECT ?why { [] ss:rejected/ss:reason ?why }") == [("not in the text",)]


@pytest.mark.parametrize(
    ("given", "kept"), [("http://a.example/b c>", "http://a.example/b%20c%3E"), ("b c", "b c")]
)
def test_a_malformed_concept_is_not_dropped(sample, given, kept):
    result = sample("entities")
    result["entities"][0] |= concept(given)
    assert ask(result, "SELECT ?c { [] skos:closeMatch ?c }") == [(kept,)]


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(["@id", "@context", "//a", "a.", "-", "%", "", "~"]) | st.text(), st.text(min_size=1))
def test_any_name_and_text_come_back(sample, name, text):
    result = sample("relations")
    result["relations"][0] |= {name: text}
    result["entities"][0]["label"] = name
    fields = {(unquote(p), value) for p, value in ask(result, "SELECT ?p ?v { [] a ss:Record; ?p ?v }")}
    assert (PREFIXES["field"] + name, text) in fields
