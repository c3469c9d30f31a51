"""The report's script, in Chromium."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from export.samples import MARKUP
from playwright.sync_api import expect

from structsense.export import export_result

pytest_plugins = ["browser"]
pytestmark = pytest.mark.browser


@pytest.fixture
def report(page, sample):
    def show(name, change=lambda result: None):
        with ThreadPoolExecutor() as pool:
            result = pool.submit(sample, name).result()
        change(result)
        export_result(result, "r.html")
        page.goto(Path("r.html").resolve().as_uri())
        return page

    return show


def test_keys_step_through_the_highlights_and_their_cards(report):
    page = report("entities")
    for key, text in [("n", "dentate gyrus"), ("n", "SEPT2"), ("n", "MARCH1"), ("p", "SEPT2")]:
        page.keyboard.press(key)
        expect(page.locator("mark.current")).to_have_text([text])
        expect(page.locator("article.current b")).to_have_text(text)
    page.keyboard.press("Enter")
    expect(page.locator("article.current")).to_be_focused()


def test_a_highlight_opens_its_panel_and_a_link_leads_to_its_place(report):
    page = report("entities")
    page.locator("article", has_text="dentate gyrus").get_by_role("link", name="#2").click()
    expect(page.locator("mark.current")).to_have_id(
        page.locator("mark", has_text="dentate").last.get_attribute("id")
    )
    page.locator("mark", has_text="Memory").click()
    expect(page.locator("nav [aria-pressed=true]")).to_contain_text("Key terms")
    expect(page.locator("article.current")).to_be_visible()


def test_filters_hide_cards_and_their_highlights(report):
    page = report("entities", lambda result: result["entities"][1].update(judge_score=0.1))
    lit = page.locator("#text mark:not(.off)")
    page.get_by_role("button", name="None").click()
    page.get_by_label("GENE").check()
    expect(lit).to_have_text(["SEPT2", "MARCH1"])
    page.locator("#score").fill("0.5")
    expect(lit).to_have_text(["MARCH1"])
    page.get_by_role("button", name="All").click()
    page.keyboard.press("/")
    page.keyboard.type("onerror")
    expect(lit).to_have_text([MARKUP])
    expect(page.locator("#shown")).to_have_text("1 of 7 shown")


def test_a_records_value_leads_to_its_evidence(report):
    page = report("relations")
    page.locator("#panel0").get_by_role("link", name="headache").click()
    expect(page.locator("mark.current")).to_have_text(["headache"])
