import socket

import pytest

from structsense.errors import ConfigError, SetupError
from structsense.graph.opening import open_graph


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("bolt://neo4j:hunter2@127.0.0.1:1", "cannot hold a user or a password"),
        ("neo4j+s://127.0.0.1:1?password=hunter2", "malformed"),
        ("bolt://127.0.0.1:hunter2", "malformed"),
        ("bolt://", "malformed"),
    ],
)
def test_a_wrong_url_is_refused_and_not_shown(url, message):
    with pytest.raises(ConfigError, match=message) as raised:
        open_graph(url)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "bolt+s"])
def test_a_server_that_is_not_running_is_named(scheme, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "hunter2")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"{scheme}://127.0.0.1:{closed.getsockname()[1]}/papers"
        with pytest.raises(SetupError, match="does not answer") as raised:
            open_graph(url)
    assert url in str(raised.value)
    assert "hunter2" not in str(raised.value)
