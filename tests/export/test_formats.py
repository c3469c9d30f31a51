import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from export.samples import FAILED_LOOKUP, RUNS, concept

from structsense.cli.main import main
from structsense.errors import ConfigError
from structsense.export import export_result

SUFFIXES = ("csv", "tsv", "xlsx", "jsonl", "jsonld", "ttl", "html")


def run(*arguments, **options):
    return CliRunner().invoke(main, ["export", *arguments], **options)


@pytest.fixture
def saved(sample):
    Path("r.json").write_text(json.dumps(sample("entities")))
    return Path("r.json")


@pytest.mark.parametrize("name", RUNS)
def test_json_lines_give_the_result_back(sample, name):
    result = sample(name)
    result["warnings"].append("one\u2028line\x85only")
    export_result(result, "r.jsonl")
    first, *lines = map(json.loads, Path("r.jsonl").read_text("utf-8").splitlines())
    for line in lines:
        first["item"][line["key"]].append(line["item"])
    assert first["item"] == result
    assert {line["partial"] for line in (first, *lines)} == {name == "partial"}


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (["-o", "out.CSV"], b"\xef\xbb\xbftable,id,"),
        (["--output", "new/folder/out.tsv"], b"table\tid\t"),
        (["--save_file", "out.xlsx"], b"PK"),
        (["--format", "JSON-LD", "-o", "out.json"], b'{"@context"'),
        (["--format", "ttl", "-o", "out.csv"], b"@prefix"),
    ],
)
def test_the_format_follows_the_flag_then_the_suffix(saved, arguments, start):
    outcome = run("r.json", *arguments)
    assert (outcome.exit_code, outcome.stdout) == (0, "")
    assert Path(arguments[-1]).read_bytes().startswith(start)


def test_a_pipe_carries_only_the_export(saved):
    outcome = run("-", "--format", "csv", input=saved.read_text())
    assert outcome.stdout.startswith("table,id,entity,label")
    assert "rejected (1)" in outcome.stderr
    assert os.listdir() == ["r.json"]  # noqa: PTH208


def test_a_partial_result_is_exported_and_exits_with_3(sample):
    outcome = run("-", "-o", "r.html", input=json.dumps(sample("partial")))
    assert outcome.exit_code == 3
    assert "partial" in outcome.stderr and "too odd" in outcome.stderr
    assert Path("r.html").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--format"),
        (["-o", "out.txt"], "does not tell the format"),
        (["--format", "xslx"], "xlsx"),
        (["--format", "xlsx"], "cannot go to standard output"),
        (["--format", "html", "--table", "rejected"], "csv and tsv only"),
        (["--format", "csv", "--table", "genes"], "entities, key_terms, rejected"),
        (["--format", "csv", "-o", "."], "is a folder"),
        (["--format", "csv", "-o", "./r.json"], "overwrite its input"),
        (["-o", "link.csv"], "overwrite its input"),
        (["--format", "reproschema", "-o", "form"], "no questionnaire"),
        (["-o", "out.sssom.tsv"], "Nothing in this result was aligned"),
    ],
)
def test_wrong_usage_is_named_and_writes_nothing(saved, arguments, message):
    Path("link.csv").symlink_to(saved)
    before = saved.read_bytes()
    outcome = run("r.json", *arguments)
    assert outcome.exit_code == 2
    assert message in outcome.stderr
    assert {path.name for path in Path().iterdir()} == {"link.csv", "r.json"}
    assert saved.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-9], "not valid JSON"),
        (lambda text: f"[{text}]", "no JSON object"),
        (lambda text: '{"entities": []}', "not a result"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 9'), "newer release"),
        (lambda text: text.replace("needs it", "needs them"), "offsets no longer hold"),
        (
            lambda text: text[:-1] + ', "a": {"evidence": 1, "conflicts": []}}',
            "evidence: Input should be a valid list",
        ),
        (lambda text: text[:-1] + ', "deep": ' + "[" * 150 + "]" * 150 + "}", "100 levels"),
    ],
)
def test_a_damaged_result_leaves_the_earlier_export(saved, change, message):
    Path("out.csv").write_text("earlier")
    saved.write_text(change(saved.read_text()))
    with pytest.raises(ConfigError, match=message):
        export_result(saved, "out.csv")
    assert Path("out.csv").read_text() == "earlier"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_no_format_can_hold_is_replaced(sample, suffix):
    result = sample("entities")
    result["entities"][0]["note"] = ["half \ud83e pair", float("nan")]
    export_result(result, target := Path(f"r.{suffix}"))
    if suffix == "xlsx":
        from openpyxl import load_workbook

        text = str(list(load_workbook(target)["entities"].values))
    else:
        text = target.read_text("utf-8")
    assert "half \ufffd pair" in text and "NaN" not in text


def test_sssom_has_mentions_and_values_and_says_what_is_missing(sample):
    result = sample("partial")
    name, page, *_ = result["trials"][0]["evidence"]
    name |= concept()
    page |= FAILED_LOOKUP
    result["entities"] = [sample("entities")["entities"][0] | concept()]
    notes = export_result(result, "r.sssom.tsv")
    lines = Path("r.sssom.tsv").read_text().splitlines()
    assert [line.split("\t")[1:4] for line in lines[-2:]] == [
        [term, "skos:exactMatch", "UBERON:0001885"] for term in ("dentate gyrus", "ALPHA")
    ]
    assert "partial" in lines[0]
    assert notes[-1] == "Terms left out because their lookup failed: 1."


def test_an_export_loads_only_its_own_library(saved):
    code = "import sys, structsense.export as e; e.export_result('r.json', 'r.csv'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "structsense.export.delimited" in loaded.split()
    assert not {"crewai", "openai", "xlsxwriter", "pyoxigraph"} & set(loaded.split())
