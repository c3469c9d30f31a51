import httpx
import lxml.html
import pytest
from reviewing import MARKUP, TOKEN, item_named, saved, serving, statuses

from structsense.web.review.service import MAX_BODY_BYTES


@pytest.fixture
def client(run, server):
    with (
        serving(saved(run, server), server) as (session, address),
        httpx.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        client.session = session
        yield client


def decide(client, key, since, action, text=None, **options):
    named = {"id": item_named(client.session, text).id} if text else {}
    return client.post(
        "decisions", json={"key": key, "since": since, "decision": {"action": action, **named}}, **options
    )


def test_only_this_machines_own_page_with_the_token_is_answered(client):
    other = str(client.base_url).replace(TOKEN, "é-guess")
    for path in ("", "state", "concepts?text=a", "static/main.js"):
        assert client.get(other + path).status_code == 403
        assert client.get(path, headers={"Host": "site.example"}).status_code == 403
    for path in ("decisions", "finish"):
        assert client.post(other + path).status_code == 403
    for origin in ("http://site.example", "null", "http://127.0.0.1:1"):
        assert decide(client, "k", 0, "reject", "Epilepsy", headers={"Origin": origin}).status_code == 403
    assert statuses(client.session) == {}
    assert (
        client.get("static/..%2Fservice.py").status_code == client.get("static/page.html").status_code == 404
    )


def test_the_page_holds_the_text_as_text_and_allows_only_its_own_scripts(client):
    reply = client.get("")
    page = lxml.html.fromstring(reply.text)
    assert page.get_element_by_id("text").text_content() == client.session.document.text
    assert MARKUP in client.session.document.text and page.xpath("//img") == []
    assert "script-src 'self';" in reply.headers["content-security-policy"]
    assert reply.headers["cache-control"] == "no-store"


def test_bad_requests_are_explained_and_change_nothing(client):
    assert client.post("decisions", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413
    assert client.get("concepts", params={"text": "a" * 501}).status_code == 422
    for body in (b"{", b"[]", b"[" * 100_000, b'{"key": "k", "since": 0, "decision": {"action": "accept"}}'):
        reply = client.post("decisions", content=body)
        assert reply.status_code == 400 and "no decision" in reply.json()["detail"]
    outside = {"action": "add_mention", "start": -5, "end": 10**9, "label": "DISEASE"}
    assert client.post("decisions", json={"key": "k", "since": 0, "decision": outside}).status_code == 400
    assert statuses(client.session) == {}


def test_a_request_that_is_sent_again_is_made_once(client):
    decide(client, "1", 0, "reject", "Epilepsy")
    decide(client, "2", 1, "accept", "granule cells")
    first, again = (decide(client, "3", 2, "undo").json() for _ in range(2))
    assert first == again and statuses(client.session) == {"Epilepsy": "rejected"}


def test_a_tab_hears_of_anothers_decisions_and_does_not_undo_them_unseen(client):
    decide(client, "first tab", 0, "reject", "Epilepsy")
    assert "another tab" in decide(client, "second tab", 0, "undo").json()["detail"]
    reply = decide(client, "second tab again", 0, "accept", "granule cells").json()
    heard = {item["text"]: item["status"] for item in reply["items"]}
    assert heard == statuses(client.session) == {"Epilepsy": "rejected", "granule cells": "accepted"}
