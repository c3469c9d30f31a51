import base64
import hashlib
from pathlib import Path

import lxml.html
import pytest
from export.samples import FAILED_LOOKUP, MARKUP, RUNS, concept
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from structsense.export import export_result
from structsense.export.characters import visible


def page_of(result):
    export_result(result, "r.html")
    return lxml.html.fromstring(Path("r.html").read_text("utf-8"))


def texts(page, path):
    return [element.text_content() for element in page.xpath(path)]


def highlighted_by(page, link):
    """What the page's script selects when the link is followed."""
    start, end = int(link.get("href")[2:]), int(link.get("data-end"))
    marks = [mark for mark in page.xpath("//*[@id='text']//mark") if start <= int(mark.get("id")[1:]) < end]
    card = link.xpath("ancestor::article/@id")[0][1:]
    assert all(card in mark.get("data-cards").split() for mark in marks)
    return "".join(mark.text_content() for mark in marks)


def with_text(result, text):
    result["document"] |= {"text": text, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    return result


@pytest.mark.parametrize("name", RUNS)
def test_the_text_is_whole_and_every_link_leads_to_its_quote(sample, name):
    page, text = page_of(sample(name)), sample(name)["document"]["text"]
    assert texts(page, "//*[@id='text']") == [text]
    links = page.xpath("//a[@data-end]")
    assert bool(links) == (name != "empty")
    for link in links:
        assert highlighted_by(page, link) == text[int(link.get("href")[2:]) : int(link.get("data-end"))]


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.text("ab 🧠<&\n\r\x00", min_size=12, max_size=30),
    st.lists(st.sets(st.integers(0, 12), min_size=2), max_size=5),
)
def test_mentions_may_nest_and_overlap(sample, text, places):
    result = with_text(sample("entities"), text) | {"key_terms": []}
    result["document"]["page_starts"] = [0, 5]
    first = result["entities"][1]
    spans = [{"global_start": min(ends), "global_end": max(ends)} for ends in places]
    result["entities"] = [first | {"occurrences": [first["occurrences"][0] | span]} for span in spans]
    page = page_of(result)
    assert texts(page, "//*[@id='text']") == [visible(text)]
    assert page.xpath("//@data-page") == ["1", "2"]
    found = [highlighted_by(page, link) for link in page.xpath("//a[@data-end]")]
    assert found == [visible(text[min(ends) : max(ends)]) for ends in places]


@pytest.mark.parametrize("piece", ["A line.\n", "word ", "字"])
def test_a_long_text_is_cut_into_blocks(sample, piece):
    blocks = texts(page_of(with_text(sample("empty"), piece * 9000)), "//*[@id='text']/div")
    assert "".join(blocks) == piece * 9000
    assert max(map(len, blocks)) < 3300 and all(block.endswith(piece) for block in blocks if block)


def test_text_stays_text_and_only_the_pages_own_code_may_run(sample):
    result = sample("entities") | {"warnings": [MARKUP]}
    result["document"] |= {"title": MARKUP, "doi": f'10.1/"{MARKUP}'}
    result["entities"][0] |= concept("javascript:alert(1)") | {
        "label": f'"{MARKUP}',
        "remarks": MARKUP,
        MARKUP: MARKUP,
    }
    result["entities"][1] |= concept()
    page = page_of(result)
    assert not page.xpath("//img | //link | //@src | //@style | //@*[starts-with(name(), 'on')]")
    assert texts(page, "//h1") == [MARKUP]
    doi, iri = page.xpath("//@href[not(starts-with(., '#'))]")
    assert doi.startswith("https://doi.org/10.1/%22%3C") and iri == concept()["ontology_id"]
    (policy,) = page.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    for name in ("script", "style"):
        (source,) = texts(page, f"//{name}")
        assert (
            f"{name}-src 'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
            in policy
        )


def test_only_a_judges_score_is_a_score(sample):
    result = sample("unjudged")
    result["entities"][0] |= {"judge_score": 0.0, "remarks": "wrong"}
    result["entities"][1] |= {"judge_score": None, "remarks": None} | FAILED_LOOKUP
    page = page_of(result)
    assert page.xpath("//@data-score") == ["0.0"]
    assert texts(page, "//*[@data-group]//*[contains(@class, 'score')]")[:3] == [
        "0.00",
        "no score",
        "no score",
    ]
    assert texts(page, "//*[contains(@class, 'failed')]") == ["the concept lookup failed"]


def test_doubts_and_gaps_are_shown(sample):
    page = page_of(sample("nested"))
    assert texts(page, "//*[@data-group]//dd[*[.='inferred']]/span/a") == ["front"]
    assert texts(page, "//*[@class='conflict']//a") == ["20"]
    assert not page.xpath("//*[@class='partial']")
    page = page_of(sample("partial"))
    assert "partial" in texts(page, "//*[@class='partial']")[0]
    assert "20 mg" in "".join(texts(page, "//*[@class='affected']"))
    assert "too odd" in texts(page, "//section[@aria-label='Errors']")[0]
    (rejected,) = texts(page_of(sample("entities")), "//section[@aria-label='Rejected']")
    assert "not in the text" in rejected and "amygdala" in rejected
