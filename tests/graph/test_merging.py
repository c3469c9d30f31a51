import pytest
from graphs import check, draft, names, source, triples

from structsense.errors import ConfigError
from structsense.graph.adding import add
from structsense.graph.merges import merges, undo_merge
from structsense.graph.removal import remove

FOOTBALL = (
    "John Smith scored twice for Leeds in the cup final, and the striker was then sold to a club in Spain."
)
NEURONS = (
    "John Smith recorded synaptic currents from hippocampal neurons and measured calcium channels in slices."
)
TRANSFER = (
    "The coach said that John Smith would miss the next league match, after the forward was hurt in training."
)


def build(graph, *documents):
    for number, (text, *items) in enumerate(documents):
        add(graph, draft(f"d{number}", text, *items))
    check(graph)
    return [(merge.entity.name, merge.node.name, merge.entity.reason) for merge in merges(graph)]


@pytest.mark.parametrize(
    ("first", "second", "merge"),
    [
        (
            ("A heart attack hurts.", "heart attack:disease:MONDO:5068"),
            ("Myocardial infarction kills.", "Myocardial infarction:condition:MONDO:5068"),
            ("Myocardial infarction", "heart attack", "concept"),
        ),
        (("IL-6 rose.", "IL-6:protein"), ("IL6 fell.", "IL6:gene"), ("IL6", "IL-6", "name")),
        (
            ("Long-term potentiation (LTP) lasts.", "LTP:process"),
            ("LTP needs calcium.", "LTP:process"),
            ("LTP", "Long-term potentiation", "abbreviation"),
        ),
        (
            ("LTP needs calcium.", "LTP:process"),
            ("Long-term potentiation (LTP) lasts.", "LTP:process"),
            ("Long-term potentiation", "LTP", "abbreviation"),
        ),
        (
            ("We saw hippocampal neurons.", "hippocampal neurons:cell type"),
            ("A neuron of the hippocampus fired.", "neuron of the hippocampus:cell"),
            ("neuron of the hippocampus", "hippocampal neurons", "embedding"),
        ),
        (
            (FOOTBALL, "John Smith:person"),
            (TRANSFER, "John Smith:person"),
            ("John Smith", "John Smith", "name"),
        ),
    ],
)
def test_one_thing_is_one_node(graph, first, second, merge):
    assert build(graph, first, second) == [merge]
    assert names(graph) == [merge[1]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("APC is mutated in colon cancer.", "APC:gene"), ("APC leads to colon cancer.", "APC:disease")),
        (("IL-6 rose.", "IL-6:protein"), ("IL-8 rose.", "IL-8:protein")),
        (("Cold hurts.", "Cold:disease:MONDO:1"), ("Cold hurts a lot.", "Cold:disease:MONDO:2")),
        (("It is hypertension.", "hypertension:disease"), ("It is hypotension.", "hypotension:disease")),
        (("A hyperthyroid cat.", "hyperthyroid:disease"), ("A hyperthermic cat.", "hyperthermic:disease")),
        (
            ("CD4+ CD8- T cells grew.", "CD4+ CD8- T cells:cell"),
            ("CD4- CD8+ T cells grew.", "CD4- CD8+ T cells:cell"),
        ),
        (("It is in Austria.", "Austria:country"), ("It is in Australia.", "Australia:country")),
        (("We saw Georgia.", "Georgia:name"), ("We saw George.", "George:name")),
        ((FOOTBALL, "John Smith:person"), (NEURONS, "John Smith:person")),
        (
            ("An antigen presenting cell (APC) acts.", "APC:entity"),
            ("The anaphase promoting complex (APC) acts.", "APC:entity"),
        ),
    ],
)
def test_namesakes_and_neighbours_stay_apart(graph, first, second):
    assert build(graph, first, second) == []
    assert len(names(graph)) == 2


def test_a_namesake_joins_the_node_whose_context_fits(graph):
    build(graph, *((text, "John Smith:person") for text in (NEURONS, FOOTBALL, TRANSFER)))
    (merge,) = merges(graph)
    passages = graph.passages([p.passage for p in graph.passages_of([merge.node.id])[merge.node.id]])
    assert [passage.text for passage in passages.values()] == [FOOTBALL, TRANSFER]


def test_titles_with_different_qualifiers_are_two_things(graph):
    add(graph, draft("a", "Mercury is a song by a rock band.", title="Mercury (song)"))
    add(graph, draft("b", "Mercury is an album by a rock band.", title="Mercury (album)"))
    assert len(graph.nodes_named(["mercury"])["mercury"]) == 2
    assert len(graph.nodes_named(["Mercury (song)"])["Mercury (song)"]) == 1


def test_a_document_has_one_node_for_a_person_however_it_names_them(graph):
    text = "Sir Edmund Ronald Leach studied in Burma. Leach taught at Cambridge."
    facts = ("Sir Edmund Ronald Leach:person > studied in > Burma", "Leach:person > taught at > Cambridge")
    add(graph, draft("a", text, *facts, title="Edmund Leach"))
    assert triples(graph) == [
        ("Edmund Leach", "studied in", "Burma"),
        ("Edmund Leach", "taught at", "Cambridge"),
    ]


def test_types_take_the_spelling_that_the_graph_has(graph):
    add(graph, draft("a", "Acme is in Oslo.", "Acme:organisation > located in > Oslo"))
    add(graph, draft("b", "Bolt is in Oslo.", "Bolt:organizations > is located in > Oslo"))
    assert triples(graph) == [("Acme", "located in", "Oslo"), ("Bolt", "located in", "Oslo")]
    assert graph.nodes_named(["Bolt"])["Bolt"][0].type == "organisation"


def test_an_undone_merge_of_two_names_holds_for_later_documents(graph):
    build(
        graph,
        ("A stroke harms the brain.", "stroke:disease:MONDO:1 > harms > brain"),
        ("An apoplexy harms speech.", "apoplexy:disease:MONDO:1 > harms > speech"),
    )
    undo_merge(graph, next(merges(graph)).entity.id)
    add(graph, draft("later", "An apoplexy harms sight.", "apoplexy:disease:MONDO:1 > harms > sight"))
    check(graph)
    assert triples(graph) == [
        ("apoplexy", "harms", "sight"),
        ("apoplexy", "harms", "speech"),
        ("stroke", "harms", "brain"),
    ]


@pytest.mark.parametrize("edited", ["d0", "d1"])
def test_an_undone_merge_of_namesakes_outlasts_an_edit_of_either(graph, edited):
    build(graph, ("Paris is in France.", "Paris:city"), ("Paris is in Texas.", "Paris:city"))
    undo_merge(graph, next(merges(graph)).entity.id)
    assert add(graph, draft(edited, "Paris is a city.", "Paris:city")) == "replaced"
    check(graph)
    assert names(graph) == ["Paris", "Paris"]


def test_an_unknown_merge_is_refused(graph):
    with pytest.raises(ConfigError, match="no merge 7"):
        undo_merge(graph, 7)


def test_removing_the_only_definition_parts_the_names_that_it_joined(graph):
    build(
        graph,
        ("Long-term potentiation lasts.", "Long-term potentiation:process"),
        ("Long-term potentiation (LTP) is studied.", "LTP:process"),
        ("LTP needs calcium.", "LTP:process > needs > calcium"),
    )
    assert triples(graph) == [("Long-term potentiation", "needs", "calcium")]
    remove(graph, source(graph, "d1"))
    check(graph)
    assert triples(graph) == [("LTP", "needs", "calcium")]


def test_a_document_may_use_both_names_of_a_node_without_defining_one(graph):
    build(
        graph,
        ("Long-term potentiation (LTP) lasts.", "LTP:process"),
        ("LTP needs calcium. Long-term potentiation fades.", "LTP:process", "Long-term potentiation:process"),
    )
    assert names(graph) == ["Long-term potentiation"]
