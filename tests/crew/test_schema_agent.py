import asyncio
import json
from pathlib import Path

import pytest
from samples import ROOT, plain_config

from structsense.app import ConfigError, StructSenseFlow
from structsense.config.loading import templates

CHAPTER = ROOT / "example" / "chapter.md"
DRAFT = {
    "records": [
        {
            "name": "Characters",
            "many": True,
            "fields": [{"name": "name", "type": "string"}, {"name": "__import__('os')", "type": "eval"}],
        },
        {"name": "setting", "many": False, "fields": [{"name": "places", "type": "list"}]},
    ]
}


def instructed(server, instruction, **more):
    flow = StructSenseFlow(instruction=instruction, source=CHAPTER, model="m", base_url=server.url, **more)
    return asyncio.run(flow.information_extraction_task())


def test_an_instruction_alone_drafts_a_schema_that_is_saved_for_reuse(server, ontologies):
    found = {"characters": [{"name": "Orla"}], "setting": {"places": ["Gull Sands"]}}
    server.scripts = {"pick": {"schema": "new"}, "draft": DRAFT, "extraction": found}
    result = instructed(server, "Extract the characters and the setting")
    assert (result["characters"][0]["name"], result["setting"]["places"]) == ("Orla", ["Gull Sands"])
    assert "Chapter 1: The Low Tide" in server.calls_of("draft")[0].material
    assert result["schema"]["properties"]["characters"]["items"]["properties"] == {
        "name": {"x-identity": True, "x-align": True, "type": "string"},
        "import___os": {"type": "string"},
    }
    Path("saved.json").write_text(json.dumps(result))
    server.calls.clear()
    assert instructed(server, None, schema="saved.json")["schema"] == result["schema"]
    assert not server.calls_of("draft")


def test_an_instruction_picks_a_stored_schema(server, ontologies):
    server.scripts = {"pick": {"schema": "news"}, "extraction": {"places": ["Gull Sands"]}}
    assert instructed(server, "What happened, and where?")["places"] == ["Gull Sands"]
    server.calls.clear()
    assert instructed(server, "List the named entities")["task_type"] == "ner"
    assert not server.calls_of("pick")


def test_a_prose_config_gets_its_schema_from_expected_output_without_a_call(run, server):
    shown = 'JSON: {"extracted_terms": {"activity": "...", "items": [{"id": "Q1", "question": "..."}, ...]}}'
    config = plain_config(
        extraction_task={"description": "A structured extraction.", "expected_output": shown}
    )
    server.scripts["extraction"] = {
        "extracted_terms": {"items": [{"id": "Q1", "question": "Epilepsy alters astrocytes"}]}
    }
    result = run(config)
    assert result["extracted_terms"]["items"] == [{"id": "Q1", "question": "Epilepsy alters astrocytes"}]
    assert [call.stage for call in server.calls] == ["extraction", "judge"]


def test_without_a_draft_the_reply_sets_its_own_keys(run, server):
    config = plain_config(
        extraction_task={"description": "Generate notes.", "expected_output": "Some notes."}
    )
    server.scripts = {
        "draft": "No.",
        "extraction": {"notes": [{"topic": "granule cells"}, {"topic": "cheese"}]},
    }
    result = run(config)
    assert ([note["topic"] for note in result["notes"]], result["task_type"]) == (
        ["granule cells"],
        "extraction",
    )
    assert "No schema could be drafted" in result["warnings"][0]


def test_a_config_cannot_run_code(run):
    Path("evil.py").write_text("open('ran', 'w')")
    with pytest.raises(ConfigError, match="runs no code"):
        run(plain_config(extraction_task={"schema": "evil.py:Anything"}))
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", sorted(set(templates()) - {"general"}))
def test_every_template_runs_and_asks_in_openais_strict_form(run, server, name, caplog):
    server.scripts["extraction"] = {}
    assert run(name, model="m")["errors"] == []
    assert server.calls[0].body["response_format"]["json_schema"]["strict"]
    assert caplog.text == ""
