"""Both stores behind one fixture: `from graph_stores import place  # noqa: F401`.

Tests on Neo4j need the server of .ci/neo4j/serve.py, whose database they empty.
"""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from filelock import FileLock

STORES = ["sqlite", pytest.param("neo4j", marks=pytest.mark.neo4j)]


def on_server(query, **parameters):
    """Run Cypher on the test server, as another of its users might."""
    from neo4j import GraphDatabase

    login = ("neo4j", os.environ["NEO4J_TEST_PASSWORD"])
    with GraphDatabase.driver(os.environ["NEO4J_TEST_URL"], auth=login, telemetry_disabled=True) as driver:
        return [record.values() for record in driver.execute_query(query, parameters).records]


@contextmanager
def empty_place(store, folder):
    if store == "sqlite":
        yield folder / "graph"
        return
    url = os.environ.get("NEO4J_TEST_URL")
    assert url, "These tests need a server. Run: python .ci/neo4j/serve.py pytest -m neo4j"
    # The Community edition has one database, so parallel tests take turns.
    turn = FileLock(Path(tempfile.gettempdir(), f"structsense-neo4j-{urlsplit(url).port}.lock"))
    with turn, pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_USERNAME", "neo4j")
        patch.setenv("NEO4J_PASSWORD", os.environ["NEO4J_TEST_PASSWORD"])
        patch.delenv("NEO4J_DATABASE", raising=False)
        on_server("MATCH (n) DETACH DELETE n")
        yield url


@pytest.fixture(params=STORES)
def place(request, tmp_path):
    """What `open_graph(place, create=True)` takes, with no graph there yet."""
    with empty_place(request.param, tmp_path) as where:
        yield where
