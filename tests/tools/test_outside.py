import pytest
from mock_http import mock_server
from qa_samples import OTTER_TEXT, OTTER_URL, wikipedia

from structsense.config.environment import Environment
from structsense.errors import ConfigError
from structsense.ontology.endpoint import Refused
from structsense.tools.outside import Page, Tavily, Wikipedia


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setattr("structsense.tools.outside.FIRST_WAIT", 0)
    with mock_server(wikipedia) as server:
        yield server


def opened(kind, mock, **variables):
    addresses = {"WIKIPEDIA_API_URL": mock.url, "TAVILY_API_URL": mock.url, "TAVILY_API_KEY": "tvly-secret"}
    return kind(Environment(addresses | variables), 30, 1)


def test_wikipedia_is_told_who_asks(mock):
    pages = opened(Wikipedia, mock, WIKIPEDIA_CONTACT="me@lab.example").search("otters & more\n", 3)
    (request,) = mock.requests
    assert pages == [Page("River otter", OTTER_URL, OTTER_TEXT)]
    assert "(me@lab.example) httpx/" in request.headers["User-Agent"]
    assert (request.params["gsrsearch"], request.params["exintro"]) == ("otters & more", "1")
    assert "Authorization" not in request.headers


def test_no_hit_is_no_error(mock):
    mock.answer = lambda _request: {"batchcomplete": True}
    assert opened(Wikipedia, mock).search("zzz", 3) == []


@pytest.mark.parametrize("kind", [Wikipedia, Tavily])
@pytest.mark.parametrize(
    "reply", [{"error": {"code": "badvalue"}}, b"<html>", [1], {"query": 1, "results": [1]}]
)
def test_a_strange_reply_is_a_failure(mock, kind, reply):
    mock.answer = lambda _request: reply
    with pytest.raises(Refused):
        opened(kind, mock).search("otters", 3)


def test_hits_without_text_or_a_web_address_are_dropped(mock):
    hits = [("javascript:alert(1)", "x"), ("https://a.example", None), ("https://b.example", "Otters swim.")]
    mock.answer = lambda _request: {"results": [{"url": url, "content": text} for url, text in hits]}
    assert opened(Tavily, mock).search("otters", 3) == [
        Page("https://b.example", "https://b.example", "Otters swim.")
    ]
    assert mock.requests[0].body == {"query": "otters", "max_results": 3, "search_depth": "basic"}


@pytest.mark.parametrize(("status", "requests"), [(429, 2), (500, 2), (401, 1), (432, 1), (433, 1), (307, 1)])
def test_only_passing_failures_are_retried_and_the_key_is_never_quoted(mock, status, requests):
    mock.answer = lambda _request: (
        status,
        {"detail": {"error": "tvly-secret"}},
        {"Location": f"{mock.url}/x"},
    )
    with pytest.raises(Refused, match=str(status)) as caught:
        opened(Tavily, mock).search("otters", 3)
    assert len(mock.requests) == requests
    assert "tvly-secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"TAVILY_API_KEY": ""}, "Set TAVILY_API_KEY"),
        ({"TAVILY_API_URL": "https://other.example"}, "no host but"),
    ],
)
def test_tavily_is_not_set_up_without_a_key_or_for_another_host(mock, variables, message):
    with pytest.raises(ConfigError, match=message):
        opened(Tavily, mock, **variables)
