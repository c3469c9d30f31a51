import socket
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from structsense.errors import ConfigError, SetupError
from structsense.ontology.mapper import open_mapper
from structsense.ontology.records import Lookup, MappingSettings, Match, Query
from structsense.web.mapping_service import MAX_BODY_BYTES, create_app

TOKEN = "a-long-random-token"
IRI = "http://purl.obolibrary.org/obo/CL_0000540"


class Recorder:
    """Maps every term to one concept with a low score, and tells the context back as the matched name."""

    def __init__(self):
        self.calls = []

    def map(self, queries, top_k=1, min_score=None):
        self.calls.append((list(queries), top_k, min_score))
        if queries[0].ontologies == ("nope",):
            raise ConfigError("The ontology 'nope' is not installed.")
        if queries[0].ontologies == ("damaged",):
            raise SetupError("no index")
        special = {"nothing": Lookup(), "broken": Lookup(error="no index")}
        return [
            special.get(
                query.text,
                Lookup((Match("CL:0000540", IRI, "neuron", "CL", 0.3, query.context or "n", "exact", "v1"),)),
            )
            for query in queries
        ]


@contextmanager
def serving(token=None):
    mapper = Recorder()
    app = create_app(mapper, mapper, lambda: [{"name": "CL"}], token)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False) as client:
                client.calls, client.url = mapper.calls, url
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def client():
    with serving() as client:
        yield client


def test_the_request_of_structsense_0_0_5_gets_the_reply_it_expects(client, caplog):
    body = {
        "text": [{"text": "neuron"}, {"text": "nothing"}],
        "max_results": 1,
        "openrouter_api_key": "sk-or-1",
    }
    with caplog.at_level("DEBUG"):
        response = client.post("/map/batch", json=body)
    reply = response.json()
    assert (reply["type"], reply["total_results"], reply["results"]["nothing"]) == ("batch", 1, [])
    assert reply["results"]["neuron"] == [
        {
            "rank": 1,
            "curie": "CL:0000540",
            "ontology_id": IRI,
            "ontology_label": "neuron",
            "ontology": "CL",
            "ontology_version": "v1",
            "matched_name": "n",
            "method": "exact",
            "original_score": 0.3,
            "llm_score": None,
            "late_interaction_score": None,
            "final_score": 0.3,
            "retrieval_scores": None,
        }
    ]
    assert "sk-or-1" not in response.text + caplog.text + repr(client.calls)


@pytest.mark.parametrize("text", ["a, b,", ["a", "b"], ["a", {"text": "b"}]])
def test_every_way_to_list_terms(client, text):
    client.post("/map/batch", json={"text": text, "ontologies": "cl, go"})
    assert client.calls[-1] == ([Query(term, ontologies=("cl", "go")) for term in "ab"], 5, None)


def test_a_repeated_term_keeps_each_answer(client):
    reply = client.post("/map/batch", json={"text": [{"text": "APC", "context": c} for c in "xy"]}).json()
    assert [item["results"][0]["matched_name"] for item in reply["items"]] == ["x", "y"]


def test_concept_abstains_and_search_does_not(client):
    body = {"text": "PC", "context": "A Purkinje cell (PC) fires."}
    for path, floor in [("/map/concept", None), ("/map/search", 0)]:
        assert client.post(path, json=body).json()["results"][0]["curie"] == "CL:0000540"
        assert client.calls[-1] == ([Query("PC", body["context"], "Purkinje cell")], 5, floor)


def test_our_own_back_end_loses_nothing_on_the_way(client):
    queries = [Query("PC", "One.", "Purkinje cell", "cell", ("cl",)), Query("broken"), Query("nothing")]
    remote = open_mapper(MappingSettings(url=client.url))
    found, broken, nothing = remote.map(queries, 2)
    assert client.calls[-2] == (queries[:1], 2, None)
    assert [found, nothing] == Recorder().map([queries[0], queries[2]])
    assert broken.error.endswith("no index")
    assert "'nope' is not installed" in remote.map([Query("a", ontologies=("nope",))])[0].error


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({"text": []}, 400, "1 to 4000"),
        ({"text": ["a"] * 4001}, 400, "1 to 4000"),
        ({"text": [{"text": 5}]}, 400, "A term is a string"),
        ({"text": [{"text": "a", "context": "b" * 20_001}]}, 400, "over 20,000"),
        ({"text": "a", "ontologies": "x" * 500}, 400, "short names"),
        ({"text": "a", "max_results": 21}, 400, "max_results"),
        ({}, 400, "text: Field required"),
        ({"text": ["a"], "ontologies": "damaged"}, 503, "no index"),
    ],
)
def test_a_refusal_names_the_cause_and_never_the_key(client, body, status, said):
    response = client.post("/map/batch", json={**body, "openrouter_api_key": "sk-or-1"})
    assert response.status_code == status
    assert said in response.json()["detail"] and "sk-or-1" not in response.text


@pytest.mark.parametrize("body", [b"", b"\xff", b"[" * 100_000, b'{"text": "\\ud800"}'], ids=len)
def test_broken_json(client, body):
    assert client.post("/map/batch", content=body).status_code == 400


def test_an_oversize_body_is_refused_before_it_ends(client):
    head = b"POST /map/batch HTTP/1.1\r\nHost: localhost\r\n"
    size = MAX_BODY_BYTES + 1
    declared = b"Content-Length: %d\r\n\r\n" % size
    chunked = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (size, b" " * size)
    for rest in (declared, chunked):
        with socket.create_connection(("127.0.0.1", client.base_url.port), 10) as connection:
            connection.sendall(head + rest)
            assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "127.0.0.1.site.example"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_a_token_only_this_machine_is_answered(client, headers, status):
    assert client.post("/map/batch", json={"text": "a"}, headers=headers).status_code == status
    assert {client.get(path, headers=headers).status_code for path in ("/ontologies", "/health")} == {status}


def test_ontologies_are_listed_and_no_page_is_served(client):
    assert client.get("/ontologies").json()["ontologies"] == [{"name": "CL"}]
    assert {client.get(path).status_code for path in ("/docs", "/redoc")} == {404}


def test_with_a_token_everything_but_health_needs_it():
    with serving(TOKEN) as client:
        for given in (b"", b"Bearer wrong", b"Bearer \xe9", TOKEN.encode()):
            assert (
                client.post("/map/batch", json={"text": "a"}, headers={"Authorization": given}).status_code
                == 401
            )
        assert (client.get("/ontologies").status_code, client.get("/health").status_code) == (401, 200)
        assert client.calls == []
        assert open_mapper(MappingSettings(url=client.url, api_key=TOKEN)).map([Query("a")])[0].matches
