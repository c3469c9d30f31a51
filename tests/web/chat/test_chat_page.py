"""The real command, in Chromium. The tests share one server, and each gets the graph as it needs it."""

import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from mock_http import mock_server
from playwright.sync_api import expect
from qa_samples import (
    AARHUS,
    NORDLYS,
    OTTER_TEXT,
    OTTER_URL,
    OTTERS,
    QUESTION,
    add_text,
    fill,
    finish,
    in_turn,
    use,
    wikipedia,
)
from scripted import ScriptedServer, failure

from structsense.graph.model import Source
from structsense.graph.opening import open_graph
from structsense.graph.removal import remove

pytest_plugins = ["browser"]
pytestmark = pytest.mark.browser

CLI = Path(sys.executable).with_name("structsense-cli")
DAMAGES = "Epilepsy damages the amygdala."
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


@pytest.fixture(scope="module")
def running(tmp_path_factory, indexed_home):
    home, folder, scratch = (tmp_path_factory.mktemp(name) for name in ("home", "cwd", "tmp"))
    shutil.copytree(indexed_home, home, copy_function=os.link, dirs_exist_ok=True)
    (folder / ".env").write_text("TEAMS_APP_ID=a\nTEAMS_APP_PASSWORD=b\n")  # loaded, it would break Chainlit
    with ExitStack() as stack:
        model = stack.enter_context(ScriptedServer())
        wiki, stranger = (stack.enter_context(mock_server(answer)) for answer in (wikipedia, lambda _: {}))
        environment = {
            **{name: os.environ[name] for name in ("PATH", "HOME")},
            "STRUCTSENSE_HOME": str(home),
            "TMPDIR": str(scratch),
            "WIKIPEDIA_API_URL": wiki.url,
            "LITERAL_API_KEY": "of-another-project",
            "LITERAL_API_URL": stranger.url,
            "PROJECT": "not JSON",
        }
        command = [CLI, "chat", "--graph", "papers", "--model", "scripted", "--base_url", model.url]
        process = subprocess.Popen(
            [*command, "--no_cache", "--no_browser"],
            cwd=folder,
            env=environment,
            stderr=subprocess.PIPE,
            text=True,
        )
        stack.callback(process.kill)
        first = process.stderr.readline()
        assert first.startswith("Chat at http://127.0.0.1:"), first + process.stderr.read()
        graph = stack.enter_context(open_graph("papers", home=home))
        yield SimpleNamespace(
            address=first.split()[-1], model=model, wiki=wiki, stranger=stranger, graph=graph
        )
        process.terminate()
        assert "Traceback" not in (log := process.communicate()[1]), log
        assert process.returncode == 0, log
        assert [path.name for path in folder.iterdir()] == [".env"]
        assert list(scratch.glob("structsense-*")) == []


@pytest.fixture
def chat(running, page):
    """Whatever the test does, the page must ask nothing of another host, and set no cookie."""
    remove(running.graph, list(running.graph.store.scan(Source)))
    running.model.scripts.clear()
    running.model.calls.clear()
    running.wiki.requests.clear()
    asked = []
    page.context.on("request", lambda request: asked.append(request.url))
    page.on("websocket", lambda socket: asked.append(socket.url.replace("ws:", "http:", 1)))
    yield running
    assert asked
    assert [url for url in asked if not url.startswith((running.address, "data:", "blob:"))] == []
    assert (running.stranger.requests, page.context.cookies()) == ([], [])


def start(page, chat):
    page.goto(chat.address)
    expect(page.locator(".welcome")).to_be_visible()
    expect(page.locator("#upload-button")).to_be_enabled()


def select(page, menu, option):
    page.click(f"#mode-picker-trigger-{menu}")
    page.locator(f"#mode-picker-popover-{menu}").get_by_text(option, exact=True).click()


def send(page, text=""):
    """Return the card that answers it."""
    expect(page.locator("#upload-button")).to_be_enabled()
    cards = page.locator(".card").count()
    page.fill("#chat-input", text)
    page.click("#chat-submit")
    return page.locator(".card").nth(cards)


def attach(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    expect(page.locator("#upload-button")).to_be_enabled()
    page.set_input_files("#upload-button-input", file)


def keys(chat, kind):
    return [source.key for source in chat.graph.store.find(Source, "kind", [kind])]


def test_the_agent_shows_steps_quotes_and_subgraph_and_takes_a_follow_up(page, chat):
    fill(chat.graph)
    seen, replies = threading.Event(), in_turn(use("graph_lookup", "Nordlys Labs"), AARHUS)
    chat.model.scripts["step"] = lambda call: seen.wait(60) and replies(call)
    start(page, chat)
    card = send(page, QUESTION)
    expect(card.locator(".steps li").first).to_contain_text("Searched the passages")
    expect(card.locator(".steps li").first).to_be_visible()
    seen.set()
    expect(card.locator(".verdict")).to_have_text("Aarhus")
    expect(card.locator(".steps")).to_contain_text("Looked up Nordlys Labs")

    citation = card.locator(".citation").nth(1)
    expect(citation.locator(".passage")).to_be_hidden()
    card.get_by_label("Open quote 2").click()
    expect(citation.locator("mark")).to_be_visible()
    expect(citation.locator("mark")).to_have_text("Its headquarters are in Aarhus.")
    expect(citation.locator(".passage")).to_have_text(NORDLYS[NORDLYS.index("Its") :])
    expect(citation.locator(".place")).to_have_text("Nordlys Labs.pdf, page 2")
    drawing = card.frame_locator("iframe")
    expect(drawing.locator("body[data-ready]")).to_be_attached()
    expect(drawing.locator("#names option")).to_have_count(3)

    chat.model.scripts["rewrite"] = {"question": "When did Orla Brandt found Nordlys Labs?"}
    chat.model.scripts["step"] = finish(
        "1981", ("Orla Brandt founded Nordlys Labs in 1981.", "In 1981 she founded Nordlys Labs.")
    )
    expect(send(page, "When did she found it?").locator(".verdict")).to_have_text("1981")
    assert "Answered: Aarhus" in chat.model.calls_of("rewrite")[0].material
    expect(citation.locator("mark")).to_be_visible()


def test_classic_mode_asks_which_namesake_is_meant(page, chat):
    fill(chat.graph)
    chat.model.scripts["step"] = finish("Hg", ("The symbol of Mercury is Hg.", "Its symbol is Hg."))
    start(page, chat)
    select(page, "mode", "Classic")
    card = send(page, "What is the symbol of Mercury?")
    expect(card.locator(".options button")).to_have_count(3)
    card.get_by_role("button", name="Mercury is a liquid metal.").click()
    expect(card.locator(".verdict")).to_have_text("Hg")
    (call,) = chat.model.calls
    assert "staff" not in call.material


def test_research_stays_at_home_until_asked_and_adds_only_what_is_approved(page, chat):
    fill(chat.graph)
    chat.model.scripts |= {
        "questions": {"questions": [OTTERS]},
        "step": finish(""),
        "extraction": {"relations": []},
    }
    start(page, chat)
    select(page, "mode", "Research")
    expect(send(page, "otters").locator(".gaps li")).to_have_text(f"{OTTERS} open")
    assert chat.wiki.requests == []

    select(page, "reach", "Wikipedia")
    for button, state, held in (("Skip", "skipped", []), ("Add", "page added", [OTTER_URL])):
        card = send(page, "otters")
        expect(card.locator(".choice .passage")).to_have_text(OTTER_TEXT)
        assert keys(chat, "wikipedia") == []
        card.get_by_role("button", name=button).click()
        expect(card.locator(".gaps li")).to_have_text(f"{OTTERS} {state}")
        assert keys(chat, "wikipedia") == held


def test_an_upload_fills_an_empty_graph_and_can_be_removed(page, chat):
    fact = {
        "head": "Epilepsy",
        "head_type": "disease",
        "relation": "damages",
        "tail": "amygdala",
        "tail_type": "region",
    }
    chat.model.scripts["extraction"] = {"relations": [fact]}
    chat.model.scripts["step"] = finish("the amygdala", (DAMAGES, DAMAGES))
    start(page, chat)
    expect(page.locator(".welcome")).to_contain_text("This graph is empty")
    attach(page, "blank.txt", "")
    expect(page.get_by_text("blank.txt: It is empty.")).to_be_visible()
    attach(page, "paper.pdf", "This is no PDF.")
    expect(send(page).get_by_role("alert")).to_contain_text("Cannot read paper.pdf.")

    attach(page, "my notes.txt", DAMAGES)
    card = send(page, "What does epilepsy damage?")
    expect(card.locator(".source")).to_contain_text("added, with 1 fact")
    expect(card.locator(".citation .place")).to_have_text("my notes.txt")
    assert keys(chat, "upload") == ["my notes.txt"]

    page.reload()
    page.get_by_text("Uploads and outside pages (1)").click()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Remove with its facts?").click()
    expect(page.locator(".source")).to_contain_text("Removed from the graph.")
    assert keys(chat, "upload") == []


def test_text_stays_text_an_error_is_a_message_and_a_reply_can_be_stopped(page, chat):
    markup = f"![a]({chat.stranger.url}/a) [b]({chat.stranger.url}/b) <img src={chat.stranger.url}/c> **d**"
    sentence = f"Voles dig 🐭 burrows {markup}"
    add_text(chat.graph, "Voles <i>", f"🐭 Read this. {sentence}")
    chat.model.scripts["step"] = {**finish("burrows", ("Voles dig burrows.", sentence)), "thought": markup}
    start(page, chat)
    card = send(page, "What do voles dig?")
    expect(card.locator(".citation mark")).to_have_text(sentence)
    expect(card.locator(".thought")).to_have_text(markup)

    chat.model.scripts["rewrite"] = failure(400, markup)
    expect(send(page, markup).get_by_role("alert")).to_contain_text(markup)
    expect(page.locator(".message-content").locator("img, a, strong")).to_have_count(0)

    release = threading.Event()
    chat.model.scripts["rewrite"] = lambda _call: release.wait(60) and {"question": "What do voles dig?"}
    card = send(page, "And what do they dig?")
    expect(card).to_have_attribute("data-status", "working")
    page.click("#stop-button")
    expect(card).to_have_attribute("data-status", "done")
    release.set()
    expect(send(page, "What do voles dig?").locator(".verdict")).to_have_text("burrows")
    expect(card.locator(".verdict")).to_have_count(0)


def test_an_upload_shows_its_progress_and_can_be_stopped(page, chat):
    release = threading.Event()
    chat.model.scripts["extraction"] = lambda _call: release.wait(60) and {"relations": []}
    start(page, chat)
    attach(page, "notes.txt", DAMAGES)
    card = send(page)
    expect(card.get_by_role("status")).to_have_text("Extracting…")
    page.click("#stop-button")
    expect(card).to_have_attribute("data-status", "done")
    release.set()
    assert keys(chat, "upload") == []


def test_only_its_own_page_gets_in(running):
    def status(url, **headers):
        with httpx.stream("GET", url, headers=headers, trust_env=False, timeout=60) as response:
            return response.status_code

    socket = f"{running.address}ws/socket.io/?EIO=4&transport=websocket"
    for url, headers, welcome in ((running.address, {}, 200), (socket, UPGRADE, 101)):
        assert status(url, **headers) == welcome
        assert status(url, **headers, Origin=running.stranger.url) == 403
        assert status(url, **headers, Host="rebound.example") == 403
        assert status(re.sub(r"(:\d+)/[^/]+", r"\1/guess", url), **headers) == 403
    assert [status(running.address + path) for path in ("mcp", "login", "docs")] == [404] * 3
    assert "//" not in httpx.get(running.address, trust_env=False).text
