from concurrent.futures import ThreadPoolExecutor

import pytest
from sample_graph import sample_graph

from structsense.errors import SetupError
from structsense.graph.cypher import embedded, view
from structsense.graph.cypher.guard import Checked
from structsense.graph.cypher.query import CypherError, Limits, run_cypher
from structsense.graph.model import Node
from structsense.graph.opening import open_graph

PATIENT = Limits(seconds=300)


@pytest.fixture
def graph(tmp_path):
    with sample_graph(tmp_path / "it's [a] grâph*") as graph:
        yield graph


def entities(graph):
    return run_cypher(graph, "MATCH (e:Entity) RETURN count(e)", limits=PATIENT).rows[0].values[0]


def add_node(graph):
    with graph.store.writing():
        graph.store.put([Node(graph.store.allocate(1), "Turin", "city")])


def files(graph):
    return list((graph.store.folder / "cypher").iterdir())


def test_the_view_is_built_once_for_each_revision_however_many_ask(graph, monkeypatch):
    builds, build = [], view._build
    monkeypatch.setattr(view, "_build", lambda *arguments: builds.append(build(*arguments)))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(entities, [graph] * 3)) == [6, 6, 6]
    add_node(graph)
    assert (entities(graph), len(builds), len(files(graph))) == (7, 2, 1)


def test_a_failed_build_leaves_nothing_behind(graph, monkeypatch):
    def disk_full(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SetupError, match="No space left"):
        patch.setattr(view, "_write_parquet", disk_full)
        entities(graph)
    assert (files(graph), entities(graph)) == ([], 6)


def test_a_view_that_is_replaced_just_before_it_is_opened_is_no_error(graph, monkeypatch):
    stale = [view.current_view(graph.store)]
    add_node(graph)
    view.current_view(graph.store)
    monkeypatch.setattr(
        embedded, "current_view", lambda store: stale.pop() if stale else view.current_view(store)
    )
    assert entities(graph) == 7


def test_a_damaged_view_is_built_again(graph):
    view.current_view(graph.store).write_bytes(b"damaged" * 1000)
    assert entities(graph) == 6


def test_an_empty_graph_can_be_queried(tmp_path):
    with open_graph(tmp_path, create=True) as graph:
        assert entities(graph) == 0


def test_the_engine_refuses_a_write_even_without_the_guard(graph):
    with pytest.raises(CypherError, match="read-only"):
        embedded.run_embedded(graph.store, Checked("CREATE (:Entity {id: 99})", {}, []), PATIENT)
