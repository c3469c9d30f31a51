"""The review page, in Chromium."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect
from reviewing import MARKUP, RELATION, TEXT, item_named, saved, serving, statuses

pytest_plugins = ["browser"]
pytestmark = pytest.mark.browser

SELECT = """(words) => {
  const walker = document.createTreeWalker(document.querySelector("#text"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, at = node.data.indexOf(words);
    if (at >= 0) return getSelection().setBaseAndExtent(node, at + words.length, node, at);
  }
}"""


@pytest.fixture
def review(page, run, server):
    with ExitStack() as stack:

        def open_page(change=None, **arguments):
            path = saved(run, server, **arguments)
            if change:
                change(result := json.loads(path.read_text()))
                path.write_text(json.dumps(result))
            session, address = stack.enter_context(serving(path, server))
            page.goto(address)
            expect(page.locator("#tally")).to_contain_text("decided")
            return session

        yield open_page


def settle(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.locator("#saving")).to_have_text("All saved.")


def go_to(page, text):
    page.locator("#rows .name").get_by_text(text, exact=True).click()
    expect(page.locator("#card h2")).to_have_text(text)


def hold_decisions(page):
    """Keep the first request back until the returned function is called."""
    held = []
    page.route("**/decisions", lambda route: held.append(route), times=1)

    def release(how=lambda route: route.continue_()):
        while not held:
            page.evaluate("new Promise(requestAnimationFrame)")
        how(held[0])

    return release


def test_doubtful_items_come_first_and_every_highlight_is_its_mention(page, review):
    session = review(lambda result: result["entities"][3].update(judge_score=0.1, remarks=MARKUP))
    queue = session.queue()
    expect(page.locator("#rows .name")).to_have_text([item.text for item in queue])
    expect(page.locator(".doubts li")).to_have_text(list(queue[0].doubts))
    assert queue[0].text == "Epilepsy" and queue[0].doubts
    for item in queue:
        expect(page.locator("#text .current")).to_have_text([item.text])
        page.keyboard.press("j")
    assert page.locator("#text").text_content() == session.document.text
    expect(page.locator("img")).to_have_count(0)


def test_keys_typed_ahead_of_the_server_each_reach_their_own_item(page, review):
    session = review()
    names = [item.text for item in session.queue()]
    release = hold_decisions(page)
    page.keyboard.type("arualdis\najrarr")
    expect(page.locator("#saving")).to_have_text("Saving…")
    expect(page.locator("#card h2")).to_have_text("Every item is decided")
    release()
    settle(page)
    expected = ["accepted", "accepted", "changed", "accepted", "rejected"]
    assert statuses(session) == dict(zip(names, expected, strict=True))
    assert item_named(session, names[2]).label == "DISEASE"


def test_a_refused_decision_is_shown_and_its_undo_takes_back_no_other(page, review):
    session = review()
    first, second = (item.text for item in session.queue()[:2])
    page.keyboard.press("a")
    settle(page)
    release = hold_decisions(page)
    page.keyboard.type("ru")
    release(lambda route: route.fulfill(status=503, json={"detail": "The disk is full."}))
    expect(page.get_by_role("alert")).to_contain_text(f"Reject “{second}”: not done. The disk is full.")
    expect(page.locator("#saving")).to_have_text("1 failed.")
    assert statuses(session) == {first: "accepted"}
    page.keyboard.press("r")
    settle(page)
    assert statuses(session) == {first: "accepted", second: "rejected"}


def test_accept_confirms_the_feedback_agents_edit(page, review, server):
    session = review()
    server.scripts["feedback"] = {"add": {"entities": [{"entity": "amygdala", "label": "BRAIN_REGION"}]}}
    page.keyboard.type("fAdd the rest.\n")
    settle(page)
    go_to(page, "amygdala")
    page.keyboard.press("a")
    settle(page)
    assert statuses(session) == {"amygdala": "accepted"}


def test_a_lost_reply_is_asked_for_again(page, review):
    session = review()
    page.keyboard.type("ar")
    settle(page)
    release = hold_decisions(page)
    page.keyboard.press("u")
    release(lambda route: (route.fetch(), route.abort()))
    settle(page)
    assert list(statuses(session).values()) == ["accepted"]


def test_a_reloaded_page_shows_the_decisions_and_undoes_them(page, review):
    session = review()
    go_to(page, "Epilepsy")
    page.keyboard.press("r")
    settle(page)
    page.reload()
    expect(page.locator("#text .struck")).to_have_text(["Epilepsy"])
    page.keyboard.press("u")
    expect(page.locator("#text .current")).to_have_text(["Epilepsy"])
    assert statuses(session) == {}


@pytest.mark.parametrize(
    "text", [TEXT, "Some 🧠 more words here.\n" * 400 + TEXT], ids=["short", "several blocks"]
)
def test_mentions_are_added_at_code_points_by_selecting_or_by_typing(page, review, text):
    session = review(text=text)
    page.evaluate(SELECT, " amygdala ")
    page.keyboard.type("mbrain\n")
    page.keyboard.type("m杏仁核\nbrain\n")
    page.keyboard.type("mgyrus hold granule\nkey\n")
    settle(page)
    for words in ("amygdala", "杏仁核", "gyrus hold granule"):
        start = session.document.text.index(words)
        assert item_named(session, words).spans == ((start, start + len(words)),)
    expect(page.locator("#text .nested")).to_have_text(["gyrus", "granule"])
    go_to(page, "gyrus hold granule")
    expect(page.locator("#text .current")).to_have_text(["gyrus", " hold ", "granule"])
    assert page.locator("#text").text_content() == session.document.text


def test_one_place_is_rejected_and_a_concept_is_chosen_by_search(page, review):
    session = review()
    page.locator("#text mark", has_text="dentate gyrus").last.click()
    page.keyboard.type("ocamygdala")
    expect(page.locator("#choices li").first).to_contain_text("UBERON:0001876")
    page.keyboard.press("Enter")
    settle(page)
    item = item_named(session, "dentate gyrus")
    assert [span.start for span in item.spans] == [session.document.text.index("dentate")]
    assert item.concept.match.curie == "UBERON:0001876"
    page.keyboard.press("x")
    expect(page.locator("#card .concept")).to_have_text("no concept")


def test_enter_takes_no_concept_that_has_not_been_seen(page, review):
    session = review()
    page.keyboard.press("c")
    expect(page.locator("#choices li").last).to_have_text("No concept fits")
    page.route("**/concepts?*", lambda route: None)
    page.keyboard.type("neuron\nar")
    expect(page.locator("#answer")).to_have_value("neuronar")
    page.keyboard.press("Escape")
    settle(page)
    assert statuses(session) == {}


def test_a_relations_field_shows_its_evidence_and_is_edited(page, review):
    session = review(schema="relations", reply={"relations": [RELATION]})
    relation = next(item for item in session.items() if item.kind == "relation")
    go_to(page, relation.text)
    expect(page.locator("#text .current")).to_have_text(["Epilepsy"])
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#text .current")).to_have_text(["harms"])
    page.keyboard.type("edamages\n")
    page.keyboard.type("nEpilepsy\nDISEASE\nspares\namygdala\nBRAIN_REGION\n")
    settle(page)
    values = [
        [field.value for field in item.fields][2:4] for item in session.items() if item.kind == "relation"
    ]
    assert sorted(values) == [["damages", "dentate gyrus"], ["spares", "amygdala"]]


def test_the_filter_narrows_the_queue_and_the_highlights(page, review):
    session = review()
    page.keyboard.type("/gran\nr")
    expect(page.locator("#rows .name")).to_have_text(["granule cells"])
    expect(page.locator("#text mark:not(.off)")).to_have_count(0)
    settle(page)
    assert statuses(session) == {"granule cells": "rejected"}
    page.keyboard.type("?a")
    expect(page.get_by_role("dialog", name="Keys")).to_contain_text("Undo the last decision")


def test_feedback_goes_to_the_agent_and_finish_writes_the_file(page, review, server):
    session = review()
    server.scripts["feedback"] = {"remove": [1]}
    page.keyboard.type("fRemove the first, 海马体\n")
    settle(page)
    assert statuses(session) == {"海马体": "rejected"} and "Remove the first" in server.calls[-1].prompt
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("body")).to_contain_text("The review is saved")
    entities = json.loads(Path("result.json").read_text("utf-8"))["entities"]
    assert [entity["entity"] for entity in entities] == ["dentate gyrus", "granule cells", "Epilepsy", MARKUP]


def test_scores_that_tell_nothing_are_not_shown(page, review):
    review(lambda result: result.update(judge_informative={"entities": False, "records": None}))
    expect(page.locator("#card h2")).to_be_visible()
    expect(page.locator("aside")).not_to_contain_text("0.9")
