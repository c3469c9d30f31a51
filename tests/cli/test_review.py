import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput
from reviewing import RELATION, saved

from structsense.cli.main import main
from structsense.review.session import Session

RIGHT, CTRL_C, CTRL_U = "\x1b[C", "\x03", "\x15"


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch):
    monkeypatch.setattr("structsense.web.browser.has_browser", lambda: False)


@pytest.fixture
def typing(monkeypatch):
    """Run `review` with all the keys typed ahead, and then the end of input."""
    monkeypatch.setattr("structsense.cli.review.has_terminal", lambda: True)

    def review(path, keys, *arguments):
        with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
            pipe.send_text(keys)
            pipe.close()
            done = CliRunner().invoke(main, ["review", str(path), *arguments], catch_exceptions=False)
        assert done.exit_code == 0 and done.stdout == "", done.stderr
        return done.stderr

    return review


def queue_of(path):
    with Session(path) as session:
        return [item.text for item in session.queue()]


def reach(path, text):
    return "j" * queue_of(path).index(text)


def entities_in(path):
    return {entity["entity"]: entity for entity in json.loads(path.read_text("utf-8"))["entities"]}


@pytest.mark.parametrize("ending", ["q", CTRL_C, "", "lhalf a lab", f"lhalf{CTRL_C}"])
def test_however_it_ends_the_decisions_are_in_the_file(run, server, typing, ending):
    path = saved(run, server)
    first, second, *rest = queue_of(path)
    assert "1 accepted, 1 rejected, 3 undecided." in typing(path, f"rruaru{ending}")
    assert set(entities_in(path)) == {second, *rest} and entities_in(path)[second]["reviewed"]
    assert first not in queue_of(path)


def test_a_mention_is_shown_in_its_sentence_and_corrected(run, server, typing):
    path = saved(run, server)
    shown = typing(path, f"{reach(path, 'dentate gyrus')}{RIGHT}olcell\rcamygdala\r1\rm杏仁核\rbrain\rq")
    assert (
        "海马体 and the [dentate gyrus] hold granule cells." in shown
        and "harms the [dentate gyrus]," in shown
    )
    entities = entities_in(path)
    changed = entities["dentate gyrus"]
    assert (changed["label"], changed["curie"], len(changed["occurrences"])) == (
        "CELL_TYPE",
        "UBERON:0001876",
        1,
    )
    assert entities["杏仁核"]["label"] == "BRAIN_REGION"


def test_a_relation_is_edited_and_another_is_added(run, server, typing):
    path = saved(run, server, "relations", {"relations": [RELATION]})
    relation = next(text for text in queue_of(path) if "harms" in text)
    keys = (
        f"{reach(path, relation)}e3\r{CTRL_U}damages\rnEpilepsy\rDISEASE\rspares\ramygdala\rBRAIN_REGION\rq"
    )
    assert "[Epilepsy] [harms] the [dentate gyrus]" in typing(path, keys)
    relations = json.loads(path.read_text("utf-8"))["relations"]
    assert sorted(relation["relation"] for relation in relations) == ["damages", "spares"]


def test_refusals_and_pasted_text_decide_nothing(run, server, typing):
    shown = typing(saved(run, server), "mthalamus\rbrain\r\rnl\r\x1b[200~array\x1b[201~q")
    assert "'thalamus' is not in the text." in shown and "Not done: This result's schema has no" in shown
    assert "5 undecided." in shown


def test_control_characters_do_not_reach_the_terminal(run, server, typing):
    path = saved(run, server)
    result = json.loads(path.read_text())
    for entity in result["entities"]:
        entity |= {"remarks": "odd\x1b]0;title\x07\x9b2J", "label": "A\x1bcB"}
    path.write_text(json.dumps(result))
    shown = typing(path, "alA\rq")
    assert "odd ]0;title  2J" in shown and not re.search("[\x07\x1b\x9b]", shown)


def test_feedback_uses_the_model_that_is_named(run, server, typing):
    path = saved(run, server)
    server.scripts["feedback"] = {"remove": [1]}
    typing(path, "fRemove the first\rq", "--model", "chosen", "--base_url", server.url)
    assert server.calls[-1].body["model"] == "chosen" and "海马体" not in entities_in(path)


def test_decisions_are_listed_and_forgotten_in_their_collection(run, server, typing):
    path = saved(run, server)
    typing(path, f"{reach(path, 'Epilepsy')}rq", "--collection", "mine")

    def review(*arguments):
        return CliRunner().invoke(main, ["review", *arguments])

    (listed,) = review("--list", "--collection", "mine").stdout.splitlines()
    assert "Epilepsy" in listed and review("--list", "--collection", "other").stdout == ""
    forgotten = review("--forget", listed.split("\t")[0], "--list", "--collection", "mine")
    assert forgotten.stderr == "Forgot 1 decision.\nNo decisions are stored.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give the result"),
        (["r.json"], "There is no terminal"),
        (["r.json", "--terminal", "--port", "0"], "does not go with"),
        (["r.json", "--page"], "r.json"),
    ],
)
def test_wrong_usage_is_explained(arguments, message):
    done = CliRunner().invoke(main, ["review", *arguments])
    assert done.exit_code == 2 and message in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="names a browser by BROWSER")
def test_a_desktop_gets_the_page_and_a_kill_loses_nothing(run, server, monkeypatch):
    path = saved(run, server)
    browser = Path("browser").resolve()
    browser.write_text('#!/bin/sh\necho "$1"; cat "${1#file://}"; echo\n')
    browser.chmod(0o700)
    monkeypatch.setenv("DISPLAY", ":99")
    monkeypatch.setenv("BROWSER", str(browser))
    command = [Path(sys.executable).with_name("structsense-cli"), "review", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if line.startswith("Review at"))
            argument, signpost = process.stdout.readline(), process.stdout.readline()
            assert address.startswith("http://127.0.0.1:") and address in signpost
            assert address.split("/")[3] not in argument
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                item = client.get("state").json()["items"][0]
                decision = {"action": "reject", "id": item["id"]}
                client.post("decisions", json={"key": "k", "since": 0, "decision": decision})
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait() == 0 and "1 rejected, 4 undecided." in process.stderr.read()
    assert len(entities_in(path)) == 4 and item["text"] not in entities_in(path)
