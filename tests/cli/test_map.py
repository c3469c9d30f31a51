import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from mock_http import map_batch, mock_server

from structsense.cli.main import main


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with mock_server(map_batch) as mock:
        monkeypatch.setenv("LOCAL_CONCEPT_MAPPING_URL", mock.url)
        yield mock


def run(*arguments, terms=None):
    result = CliRunner().invoke(
        main, ["map", *arguments, *(["--terms", "-"] if terms is not None else [])], terms
    )
    result.lines = [json.loads(line) for line in result.stdout.splitlines()]
    result.curies = [[match["curie"] for match in line["matches"]] for line in result.lines]
    return result


def test_one_json_line_a_term():
    result = run("neuron", "COCO")
    match = {
        "curie": "CL:0000540",
        "ontology_id": "http://purl.obolibrary.org/obo/CL_0000540",
        "ontology_label": "neuron",
        "ontology": "CL",
        "score": 0.98,
        "matched_name": "neuron",
        "method": "remote",
        "ontology_version": None,
    }
    assert result.lines == [{"term": "neuron", "matches": [match]}, {"term": "COCO", "matches": []}]
    assert result.exit_code == 0 and list(Path().iterdir()) == []


def test_flags_beat_the_env_file():
    Path("my.env").write_text("MAX_CONCEPT_MAPPING_RESULTS=2")
    assert run("neuron", "--env_file", "my.env").curies == [["CL:0000540", "CL:0000031"]]
    assert run("neuron", "--env_file", "my.env", "--top_k", "1").curies == [["CL:0000540"]]
    assert run("neuron", "--min_score", "0.99").curies == [[]]
    assert run("neuron", "cortex", "--ontologies", "cl, go").curies == [["CL:0000540"], []]


@pytest.mark.parametrize(
    "terms",
    [
        b"neuron\nPurkinje cell",
        ' neuron \r\n\r\n"Purkinje cell"\r\n'.encode("utf-16"),
        b'\xef\xbb\xbf{"Text": "neuron"}\n{"text": "PC", "context": "A Purkinje cell (PC) fires."}\n',
        b'```json\n{"term": "neuron"}\n{"text": "x", "long_form": "Purkinje cell"}\n```',
        b'[\n "neuron",\n {"text": "Purkinje cell"}\n]',
    ],
)
def test_terms_files(terms):
    assert run(terms=terms).curies == [["CL:0000540"], ["CL:0000121"]]


def test_a_name_in_brackets_is_not_json():
    names = ["[3H]dopamine", "{2-[amino]ethyl}urea"]
    assert [line["term"] for line in run(terms="\n".join(names)).lines] == names


@pytest.mark.parametrize(
    ("arguments", "terms", "status", "said"),
    [
        ([], None, 2, "Give terms"),
        (["a", "--top_k", "0"], None, 2, "at least 1"),
        (["a", "--min_score", "nan"], None, 2, "from 0 to 1"),
        (["a", "--sssom", "missing/a.tsv"], None, 2, "missing does not exist"),
        ([], "\n", 1, "is empty"),
        ([], 'a\n{"text": "b"', 1, "Line 2 of the --terms file is not valid JSON"),
        ([], '{"name": "b"}', 1, "Line 1 of the --terms file: A term is"),
        ([], "a\tb", 1, "several columns"),
    ],
)
def test_wrong_input_is_refused_before_any_lookup(server, arguments, terms, status, said):
    result = run(*arguments, terms=terms)
    assert (result.exit_code, result.lines, server.requests) == (status, [], [])
    assert said in result.stderr


def test_failed_lookups_are_in_the_result_and_the_exit_status(server):
    server.answer = lambda _: {"results": {"COCO": []}}
    partial = run("COCO", "neuron", "--sssom", "out.tsv")
    assert (partial.exit_code, ["error" in line for line in partial.lines]) == (3, [False, True])
    assert "1 of 2 lookups failed" in partial.stderr
    assert "COCO\tskos:exactMatch\tsssom:NoTermFound" in Path("out.tsv").read_text()
    failed = run("neuron")
    assert failed.exit_code == 1 and failed.lines[0]["error"]


def test_nothing_heavy_is_imported():
    code = "import sys, structsense.cli.map; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"crewai", "openai", "fastapi", "httpx", "pydantic", "rich", "yaml"}.intersection(loaded)
