import json

import pytest
from click.testing import CliRunner
from sample_graph import sample_graph

from structsense.cli.main import main


@pytest.fixture
def cli():
    sample_graph(None).close()
    return lambda *arguments, **options: CliRunner().invoke(main, ["graph", *arguments], **options)


def query(cli, *arguments, **options):
    return cli("query", "--max_seconds", "300", *arguments, **options)


def test_a_query_from_standard_input_prints_rows_with_their_evidence(cli):
    text = b"\xef\xbb\xbfMATCH (a {name: $name})-[:FACT {page: $page}]->(b)\r\nRETURN b.name;\r\n"
    done = query(cli, "-", "--param", "name=Charles Babbage", "--param", "page=3", "--evidence", input=text)
    quote = {"quote": "So was Charles Babbage.", "page": 3, "document": "https://example.org/lives?a=1&b=2"}
    assert (done.exit_code, json.loads(done.stdout)) == (0, {"b.name": "London", "evidence": [quote]})


def test_cut_rows_are_a_partial_result(cli):
    done = query(cli, "MATCH (e:Entity) RETURN e.id AS id ORDER BY id", "--max_rows", "2")
    assert (done.exit_code, done.stdout) == (3, '{"id": 10}\n{"id": 11}\n')
    assert "Raise --max_rows" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["MATCH (n) DELETE n"], 1, "can only read"),
        (["RETURN $a", "--param", "a"], 2, "NAME=VALUE"),
        (["RETURN 1", "--max_rows", "0"], 2, "above 0"),
        (["RETURN 1", "--graph", "absent"], 2, "There is no graph"),
    ],
)
def test_a_mistake_is_one_message(cli, arguments, status, message):
    done = query(cli, *arguments)
    assert (done.exit_code, done.stdout, message in done.stderr) == (status, "", True)


def test_an_export_goes_to_standard_output_and_its_note_to_standard_error(cli):
    done = cli("export", "--format", "html", "--around", "London", "--max_nodes", "2")
    assert done.stdout.startswith("<!doctype html>")
    assert done.stderr.startswith("Shows 2 of 6 entities (the nearest)")
