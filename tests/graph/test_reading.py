import pytest
from graphs import draft, source

from structsense.graph.adding import add
from structsense.graph.removal import remove


def texts(graph, hits):
    passages = graph.passages([hit.passage for hit in hits])
    return [passages[hit.passage].text for hit in hits]


@pytest.mark.parametrize(
    "query", ["Which drugs?", 'drug" OR', "title: NEAR(drug, *) ^ AND -", "drug\0 \ud800"]
)
def test_a_query_is_only_words(graph, query):
    add(graph, draft("a", "The drug works."))
    add(graph, draft("b", "Which river is it?"))
    assert texts(graph, graph.search_words(query, 5)) == ["The drug works."]
    assert graph.search_words("?!", 5) == []


def test_search_by_meaning_follows_additions_and_removals(graph):
    assert graph.search_meaning("a medicine", 1) == []
    add(graph, draft("a", "The river floods in spring."))
    add(graph, draft("b", "Aspirin relieves pain."))
    assert texts(graph, graph.search_meaning("a medicine", 1)) == ["Aspirin relieves pain."]
    remove(graph, source(graph, "b"))
    assert texts(graph, graph.search_meaning("a medicine", 2)) == ["The river floods in spring."]


def test_a_hub_gives_a_bounded_share_of_its_edges_and_its_whole_degree(graph):
    towns = ["Bergen", "Hamar", "Molde", "Narvik"]
    add(
        graph,
        draft("a", f"Norway has {', '.join(towns)}.", *(f"Norway::GAZ:1 > has > {town}" for town in towns)),
    )
    (hub,) = graph.nodes_named(["GAZ:1", "Sweden"])["GAZ:1"]
    assert len(graph.edges_of([hub.id], 2)[hub.id]) == 2
    assert graph.degrees([hub.id]) == {hub.id: (4, 1)}
