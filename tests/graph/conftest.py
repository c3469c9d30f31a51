import pytest
from graph_stores import place  # noqa: F401

from structsense.graph.opening import open_graph


@pytest.fixture(scope="session")
def embedder_home(tmp_path_factory):
    """One data folder for many tests, so that the embedding model is loaded once."""
    folder = tmp_path_factory.getbasetemp() / "embedder-home"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def graph(place, embedder_home):  # noqa: F811
    with open_graph(place, create=True, home=embedder_home) as opened:
        yield opened
