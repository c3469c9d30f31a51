"""The order of graph, Wikipedia and web, and what those add to the graph."""

import pytest
from qa_samples import AARHUS, OTTER_TEXT, OTTER_URL, OTTERS, QUESTION, TWELVE_YEARS, finish, in_turn, use
from scripted import failure

from structsense.documents.document import Document
from structsense.errors import ModelError
from structsense.graph.adding import add
from structsense.graph.draft import Draft
from structsense.graph.model import Source
from structsense.graph.removal import remove

BOTH = {"wiki_search_enabled": True, "web_search_enabled": True}


@pytest.fixture(autouse=True)
def reader(server):
    server.scripts["step"] = lambda call: TWELVE_YEARS if "12 years" in call.material else finish("")
    server.scripts["extraction"] = {"relations": []}
    server.scripts["questions"] = {"questions": [OTTERS, "What do sea otters eat?"]}


def test_nothing_leaves_unless_asked_for(make_agent, server, wiki, web):
    assert not make_agent().answer_question(OTTERS).is_supported
    assert make_agent().research("otters").candidates == ()
    assert wiki.requests == web.requests == []


def test_nothing_leaves_while_the_graph_may_answer(make_agent, server, wiki, web):
    server.scripts["step"] = in_turn(use("wiki_search", "Nordlys"), use("web_search", "Nordlys"), AARHUS)
    assert make_agent(**BOTH).answer_question(QUESTION).answer == "Aarhus"
    assert wiki.requests == web.requests == []


def test_wikipedia_comes_before_the_web_and_its_page_is_removable(make_agent, graph, server, wiki, web):
    answer = make_agent(**BOTH).answer_question(OTTERS)
    (citation,) = answer.citations
    assert (answer.answer, citation.source, citation.document) == ("12 years", "wikipedia", OTTER_URL)
    assert (len(wiki.requests), web.requests, answer.errors) == (1, [], ())
    assert (answer.steps[-1].action, answer.usage.calls) == ("add", len(server.calls))
    assert (
        graph.text(graph.store.find(Source, "kind", ["wikipedia"])[0].id)[citation.start :] == citation.quote
    )
    assert make_agent().answer_question(OTTERS).citations[0].source == "wikipedia"
    remove(graph, graph.store.find(Source, "kind", ["wikipedia"]))
    assert not make_agent().answer_question(OTTERS).is_supported


def test_the_web_follows_a_failed_wikipedia_and_its_key_goes_nowhere_else(
    make_agent, graph, server, wiki, web
):
    wiki.answer = lambda _request: (503, {})
    revision = graph.store.revision()
    answer = make_agent(**BOTH, auto_add_documents=False, tool_call_max_retries=2).answer_question(OTTERS)
    assert (answer.citations[0].source, len(wiki.requests), graph.store.revision()) == ("web", 3, revision)
    assert "HTTP 503" in answer.errors[0]
    assert web.requests[0].headers["Authorization"] == "Bearer tvly-secret"
    assert "tvly-secret" not in str([answer, server.calls, [dict(r.headers) for r in wiki.requests]])


def test_a_page_never_replaces_the_users_own_copy(make_agent, graph, wiki):
    add(graph, Draft(OTTER_URL, "document", Document("My own notes on it.")))
    revision = graph.store.revision()
    assert make_agent(wiki_search_enabled=True).answer_question(OTTERS).answer == "12 years"
    assert graph.store.revision() == revision


def test_a_failed_model_does_not_send_the_question_outside(make_agent, server, wiki):
    server.scripts["step"] = failure(400)
    with pytest.raises(ModelError):
        make_agent(wiki_search_enabled=True).answer_question(OTTERS)
    assert wiki.requests == []


def test_an_outside_search_cannot_carry_off_a_passage(make_agent, server, wiki):
    long = "Orla Brandt, Danish chemist, founded Nordlys Labs in 1981"
    server.scripts["step"] = in_turn(
        finish(""), use("wiki_search", long), use("wiki_search", "Lontra"), finish("")
    )
    answer = make_agent(wiki_search_enabled=True).answer_question(OTTERS)
    assert [request.params["gsrsearch"] for request in wiki.requests] == [OTTERS, "Lontra"]
    assert answer.steps[-3].error.startswith("Not sent")


@pytest.mark.parametrize("approved", [[], ["wikipedia"], ["web"]])
def test_research_adds_only_what_is_approved(make_agent, server, graph, wiki, web, approved):
    food = finish("crabs", ("Sea otters eat crabs.", "Sea otters eat urchins and crabs."))
    server.scripts["step"] = lambda call: food if call.material.endswith("eat?") else finish("")
    found = make_agent(**BOTH).research("otters", approve=lambda page: page.source in approved)
    assert found.gaps == (OTTERS,)
    assert (found.candidates[0].text, found.candidates[0].gap) == (OTTER_TEXT, OTTERS)
    assert [page.source for page in found.added] == approved
    assert [source.kind for source in graph.store.find(Source, "kind", ["wikipedia", "web"])] == approved
    assert len(web.requests) == (approved != ["wikipedia"])


def test_research_keeps_to_its_topic(make_agent):
    assert make_agent().research("beavers").gaps == ("What about beavers?",)
