import pytest
from graph_stores import place  # noqa: F401
from qa_samples import add_text, fill

from structsense.graph.opening import open_graph
from structsense.qa.naming import names_in
from structsense.qa.retrieval import retrieve
from structsense.qa.settings import QASettings


@pytest.fixture
def graph(place, ontologies):  # noqa: F811
    with open_graph(place, create=True) as made:
        fill(made)
        yield made


def titles(graph, query, **settings):
    return [hit.passage.title for hit in retrieve(graph, query, QASettings(**settings))]


def test_a_walk_reaches_a_passage_that_shares_no_word_with_the_question(graph):
    for town in ("Odense", "Esbjerg", "Randers"):
        add_text(graph, town, f"A firm was started in {town}, where it is located.")
    question = "Where is the firm that Orla Brandt started located?"
    assert "Nordlys Labs" not in titles(graph, question, top_k=3, use_graph=False)
    found = {hit.passage.title: hit for hit in retrieve(graph, question, QASettings(top_k=3))}
    link = found["Nordlys Labs"].link
    assert link.passage == found["Orla Brandt"].passage.id
    assert graph.nodes([link.node])[link.node].name == "Nordlys Labs"


def test_meaning_finds_what_words_cannot(graph):
    assert titles(graph, "diet: marine mammal", dense_weight=0) == []
    assert titles(graph, "diet: marine mammal")[0] == "Sea otter"


def test_the_longest_name_wins(graph):
    add_text(graph, "Labs", "Labs are dogs.")
    assert [name.text for name in names_in(graph, "Is nordlys labs in Aarhus?")] == ["nordlys labs", "Aarhus"]


@pytest.mark.parametrize("query", ['otter" OR (NEAR *', "otter\x00 -:^", "otter " * 300])
def test_any_text_is_a_query(graph, query):
    assert titles(graph, query)[0] == "Sea otter"
