"""A conversation without Chainlit: messages go in, and what the page would draw comes out."""

import asyncio
import json
from pathlib import Path

import pytest
from mock_http import mock_server
from qa_samples import AARHUS, OTTER_URL, OTTERS, QUESTION, TWELVE_YEARS, fill, finish, wikipedia
from samples import TEXT
from scripted import failure

from structsense.graph.model import Source
from structsense.graph.opening import open_graph
from structsense.graph.removal import sources_named
from structsense.web.chat import parts
from structsense.web.chat.card import Card
from structsense.web.chat.conversation import Chat, Conversation, Message, reach_of
from structsense.web.chat.uploads import Upload

DAMAGES, HOLDS = "Epilepsy damages the amygdala.", "The amygdala holds astrocytes."


@pytest.fixture
def chat(server, ontologies):
    server.scripts["extraction"] = {"relations": []}
    with open_graph(create=True) as graph:
        yield Chat(graph, {"model": "scripted", "base_url": server.url})


@pytest.fixture
def say(chat):
    """Return the finished card's parts. `pick` is the label to click if the card asks."""
    conversation = Conversation(chat)

    async def exchange(message, pick):
        states = []

        async def send(state):
            states.append(json.loads(json.dumps(state)))
            for part in state["parts"]:
                if part.get("isOpen"):
                    card.pick(part["id"], [option["label"] for option in part["options"]].index(pick))

        async with Card(send) as card:
            await conversation.reply(card, message)
        return states[-1]["parts"]

    return lambda text="", files=(), pick=None, **menus: asyncio.run(
        exchange(Message(text, files, **menus), pick)
    )


@pytest.fixture
def file(tmp_path):
    def stored(name, text):
        path = tmp_path / str(len(list(tmp_path.iterdir())))
        path.write_text(text)
        return Upload(name, path)

    return stored


def texts(chat):
    return {source.key: chat.graph.text(source.id) for source in chat.graph.store.scan(Source)}


def test_an_answer_numbers_its_quotes_and_places_them(chat, say, server):
    fill(chat.graph)
    server.scripts["step"] = AARHUS
    (answer,) = say(QUESTION, mode="classic")
    assert [claim["citations"] for claim in answer["claims"]] == [[1], [2]]
    first, second = answer["citations"]
    assert first["before"].startswith("Orla Brandt is a Danish chemist.")
    assert "she founded Nordlys Labs" in first["quote"]
    assert first["after"].endswith(" She has two daughters.")
    assert (second["document"], second["place"]) == ("Nordlys Labs.pdf", "page 2")
    assert len(answer["facts"]) == 2


def test_uncertainty_shows_only_what_was_measured(chat, server):
    fill(chat.graph)
    server.scripts |= {"step": AARHUS, "extraction": "Aarhus"}  # samples are plain text
    footer = parts.answer_part(chat.agent().answer_question(QUESTION, classic=True, uncertainty=True))[
        "footer"
    ]
    assert "semantic entropy 0.00" in footer
    assert "perplexity" not in footer


def test_a_question_to_an_empty_graph_is_told_what_to_do(say):
    assert say(OTTERS, mode="classic")[1]["text"].startswith("The graph is empty. Attach a document")


def test_a_chain_of_follow_ups_keeps_its_subject(chat, say, server):
    fill(chat.graph)
    server.scripts |= {"step": finish(""), "rewrite": {"question": "Where does Orla Brandt live?"}}
    for question in ("Who is Orla Brandt?", "Where does she live?", "And before?"):
        answer, advice = say(question, mode="classic")
    assert "Asked: Where does Orla Brandt live?" in server.calls_of("rewrite")[-1].material
    assert (answer["text"], answer["citations"]) == ("I do not know.", [])
    assert advice["text"].endswith("or try Agent mode.")


def test_the_menu_decides_what_leaves_and_a_cited_page_is_removable(chat, say, server, monkeypatch):
    server.scripts["step"] = lambda call: TWELVE_YEARS if "12 years" in call.material else finish("")
    server.scripts["rewrite"] = {"question": OTTERS}
    chat.arguments["wiki_search_enabled"] = True
    with mock_server(wikipedia) as wiki:
        monkeypatch.setenv("WIKIPEDIA_API_URL", wiki.url)
        assert reach_of(chat.agent()) == "wikipedia"
        say(OTTERS, reach="graph")
        assert wiki.requests == []
        page, answer = say(OTTERS, reach="wikipedia")
    assert (page["name"], page["key"], answer["citations"][0]["place"]) == (
        "River otter",
        OTTER_URL,
        "Wikipedia",
    )
    chat.remove(OTTER_URL)
    assert texts(chat) == {}


def test_the_web_without_a_key_is_a_message(say):
    (note,) = say(OTTERS, reach="web")
    assert note["tone"] == "error"
    assert "TAVILY_API_KEY" in note["text"]


def test_a_bad_file_is_named_and_costs_the_others_nothing(chat, say, file):
    bad, good = say(files=[file("scan.tiff", "II*"), file("C:\\fakepath\\../Notes.MD", f"**{DAMAGES}**")])
    assert bad["text"].startswith("Cannot read scan.tiff. The format .tiff is not supported.")
    assert good["note"] == "Upload · added, with 0 facts"
    assert texts(chat) == {"Notes.MD": f"{DAMAGES}\n"}
    assert [source.kind for source in sources_named(chat.graph, ["Notes.MD"])] == ["upload"]
    assert list(Path().iterdir()) == []


def test_a_question_about_a_failed_upload_is_not_asked(chat, say, file, server):
    server.scripts["extraction"] = failure(400, "no good")
    failed, skipped = say("What is damaged?", [file("a.txt", DAMAGES)])
    assert failed["text"].startswith("a.txt was not added.")
    assert skipped["text"] == "No file was added, so the question was not asked."
    assert texts(chat) == {}


@pytest.mark.parametrize(
    ("pick", "held"),
    [
        ("Keep both", {"main.txt": DAMAGES, "main (2).txt": HOLDS}),
        ("Replace it", {"main.txt": HOLDS}),
        ("Skip this file", {"main.txt": DAMAGES}),
    ],
)
def test_a_file_takes_a_namesakes_place_only_if_the_user_says_so(chat, say, file, pick, held):
    say(files=[file("main.txt", DAMAGES), file("main.txt", HOLDS)], pick=pick)
    assert texts(chat) == held


def test_the_same_text_again_changes_nothing(chat, say, file):
    _, again, renamed = say(files=[file(name, DAMAGES) for name in ("a.txt", "a.txt", "b.txt")])
    assert again["note"] == "Upload · already in the graph"
    assert renamed["text"] == "The graph already has the text of b.txt, under another name."
    assert texts(chat) == {"a.txt": DAMAGES}


def test_a_saved_result_is_added_without_a_model(chat, say, file, run, server):
    saved = run()
    server.calls.clear()
    (source,) = say(files=[file("result.json", json.dumps(saved))])
    assert (source["key"], server.calls) == ("result.json", [])
    assert texts(chat) == {"result.json": TEXT}


def test_the_welcome_offers_to_remove_only_what_a_chat_adds(chat, say, file, monkeypatch):
    monkeypatch.setattr(parts, "MOST_LISTED", 1)
    fill(chat.graph)
    say(files=[file("a.txt", DAMAGES), file("b.txt", HOLDS)])
    chat.remove("/papers/Sea otter.pdf")
    welcome = parts.welcome_part(chat.graph, "scripted", "50 MB")
    assert welcome["sizes"].startswith("7 sources")
    assert ([source["key"] for source in welcome["added"]], welcome["unlisted"]) == (["b.txt"], 1)
