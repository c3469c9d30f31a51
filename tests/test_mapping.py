import asyncio
import json

import pytest
from click.testing import CliRunner
from mock_http import map_batch, mock_server
from scripted import ScriptedServer, failure

from structsense.cli.main import main
from structsense.errors import ConfigError, SetupError
from structsense.mapping import map_terms

CORTEX = {"text": "cortex", "context": "Neurons of the cortex fire."}


@pytest.fixture(autouse=True)
def service(monkeypatch):
    with mock_server(map_batch) as mock:
        monkeypatch.setenv("LOCAL_CONCEPT_MAPPING_URL", mock.url)
        monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or-model-key")
        yield mock


@pytest.fixture
def model(monkeypatch):
    with ScriptedServer() as server:
        monkeypatch.setenv("LOCAL_CONCEPT_MAPPING_MODEL", "chooser")
        monkeypatch.setenv("LOCAL_CONCEPT_MAPPING_MODEL_URL", server.url)
        server.answer = lambda _: {"choices": [{"id": 1, "concept": "UBERON:0000956"}]}
        yield server


def curies(results):
    return [[match["curie"] for match in result["matches"]] for result in results]


def test_the_call_gives_the_lines_of_the_command():
    printed = CliRunner().invoke(main, ["map", "neuron", "COCO"]).stdout
    assert map_terms(iter(["neuron", "COCO"])) == [json.loads(line) for line in printed.splitlines()]


def test_a_lone_string_is_one_term_and_calls_share_a_cache(service):
    assert curies(map_terms("neuron", "cl") + map_terms(["neuron"], ["cl"])) == [["CL:0000540"]] * 2
    assert len(service.requests) == 1 and map_terms([]) == []


def test_the_model_key_never_reaches_the_mapping_service(service):
    map_terms("neuron")
    assert "sk-or" not in f"{service.requests[0].headers} {service.requests[0].body}"


def test_failures_raise_named_exceptions(service):
    with pytest.raises(ConfigError, match="A term is a string"):
        map_terms([float("nan")])
    service.answer = lambda _: (500, b"")
    with pytest.raises(SetupError, match="HTTP 500"):
        map_terms("neuron")


def test_a_model_settles_only_the_uncertain_term_in_its_context(model):
    assert curies(map_terms(["neuron", CORTEX])) == [["CL:0000540"], ["UBERON:0000956"]]
    [call] = model.calls
    assert CORTEX["context"] in call.material and len(call.numbered) == 1
    assert "sk-or" not in str(call.headers)


def test_reranking_works_under_a_running_event_loop(model):
    async def notebook():
        return map_terms(CORTEX)

    assert curies(asyncio.run(notebook())) == [["UBERON:0000956"]]


def test_a_failed_model_leaves_the_ranking_and_a_partial_status(model):
    model.answer = lambda _: failure(401)
    result = CliRunner().invoke(main, ["map", "cortex"])
    line = json.loads(result.stdout)
    assert (result.exit_code, curies([line])) == (3, [["UBERON:0001225"]])
    assert "re-ranking failed" in line["error"]
