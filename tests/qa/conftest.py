import pytest
from mock_http import mock_server
from qa_samples import fill, tavily, wikipedia

from structsense.graph.opening import open_graph
from structsense.qa import ReActQAAgent


@pytest.fixture
def graph(ontologies):
    with open_graph(create=True) as made:
        fill(made)
        yield made


@pytest.fixture
def make_agent(graph, server):
    return lambda **settings: ReActQAAgent(graph, model="openai/scripted", base_url=server.url, **settings)


@pytest.fixture
def wiki(monkeypatch):
    monkeypatch.setattr("structsense.tools.outside.FIRST_WAIT", 0)
    with mock_server(wikipedia) as mock:
        monkeypatch.setenv("WIKIPEDIA_API_URL", mock.url)
        yield mock


@pytest.fixture
def web(monkeypatch):
    with mock_server(tavily) as mock:
        monkeypatch.setenv("TAVILY_API_URL", mock.url)
        monkeypatch.setenv("TAVILY_API_KEY", "tvly-secret")
        yield mock
