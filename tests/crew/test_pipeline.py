import asyncio
import copy
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from samples import ROOT, TEXT, by_text, plain_config, reasons

from structsense.app import ConfigError, StructSenseFlow


def test_a_text_gives_grounded_aligned_and_judged_entities(run, server):
    result = run()
    entities = by_text(result)
    assert list(entities) == [
        *("Astrocytes", "dentate gyrus", "DG", "mouse", "granule cells", "Epilepsy", "astrocytes", "SCN1A")
    ]
    for entity in result["entities"]:
        assert entity["judge_score"] == 0.9
        for place in entity["occurrences"]:
            assert TEXT[place["global_start"] : place["global_end"]] == entity["entity"]
            assert place["sentence"][place["start"] : place["end"]] == entity["entity"]
    assert len(entities["DG"]["occurrences"]) == 2
    assert entities["astrocytes"]["ontology_id"] == "http://purl.obolibrary.org/obo/CL_0000127"
    assert entities["DG"]["curie"] == "UBERON:0001885"
    assert (entities["SCN1A"]["ontology_id"], entities["SCN1A"]["concept_mapping_status"]) == (
        None,
        "no_match",
    )
    assert (result["task_type"], result["errors"]) == ("ner", [])
    assert (result["alignment_method"], result["judge_method"]) == ("direct_tool_call", "direct_api")
    assert [call.body["model"] for call in server.calls] == [
        "model-of-extractor_agent",
        "model-of-judge_agent",
    ]


def test_a_pdf_gives_pages_and_sections(run):
    result = run(source=ROOT / "example" / "hippocampus.pdf")
    places = {text: entity["occurrences"][0] for text, entity in by_text(result).items()}
    assert (places["dentate gyrus"]["page"], places["dentate gyrus"]["section"]) == (1, "Anatomy")
    assert (places["epilepsy"]["page"], places["epilepsy"]["section"]) == (2, "Disease")


def test_the_users_words_are_sent_first_and_the_text_once(run, server):
    config = plain_config()
    config["agent_config"]["extractor_agent"]["goal"] = "Read {literature}, that is, {input_text}."
    run(config)
    extraction, judging = server.calls
    assert extraction.prompt.startswith("role of extractor_agent\nRead the given text")
    assert extraction.prompt.count(TEXT) == 1
    assert "story of judge_agent\nEvaluate the given items." in judging.prompt


def test_a_repeated_run_makes_no_calls_unless_told_to(run, server):
    first, second = run(), run()
    assert len(server.calls) == 2
    assert second["entities"] == first["entities"]
    assert (second["usage"]["calls"], second["usage"]["cached_calls"]) == (0, 2)
    run(no_cache=True)
    assert len(server.calls) == 4


def test_a_run_leaves_the_environment_the_config_and_the_folder_alone(run):
    config = plain_config()
    before = (dict(os.environ), copy.deepcopy(config))
    result = run(config, api_key="sk-secret")
    assert (dict(os.environ), config) == before
    assert list(Path().iterdir()) == []
    assert "sk-secret" not in json.dumps(result)


def test_crewai_is_loaded_without_telemetry_memory_or_dotenv(server):
    Path(".env").write_text("LEAKED=yes\n")
    script = f"""
import asyncio, os, sys
from structsense.app import StructSenseFlow
before = dict(os.environ)
flow = StructSenseFlow(schema="entities", source_text="A mouse.", model="m", base_url="{server.url}")
asyncio.run(flow.extraction())
from crewai.telemetry import Telemetry
print(Telemetry().ready, "lancedb" in sys.modules, set(os.environ.items()) ^ set(before.items()))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("False False set()\n", "")


def test_flows_run_side_by_side_in_one_loop_and_in_threads(make_flow):
    flows = [make_flow(source_text=text) for text in ("A mouse ran.", "Epilepsy is common.")]

    async def both():
        return await asyncio.gather(*(flow.information_extraction_task() for flow in flows))

    with ThreadPoolExecutor() as pool:
        threaded = list(pool.map(lambda flow: asyncio.run(flow.information_extraction_task()), flows))
    for results in (threaded, asyncio.run(both())):
        assert [list(by_text(result)) for result in results] == [["mouse"], ["Epilepsy"]]


def test_a_skipped_stage_leaves_its_keys_absent(run, monkeypatch):
    monkeypatch.setenv("SKIP_STAGES", "judge_task, alignment_task")
    assert not {"judge_score", "ontology_id"} & run()["entities"][0].keys()
    assert "ontology_id" in run(skip_stages=["judge_task"])["entities"][0]
    with pytest.raises(ConfigError, match="Did you mean 'judge_task'"):
        run(skip_stages=["judge"])


def test_stages_under_other_names_run_in_order_and_lose_nothing(run, server):
    config = plain_config(
        tally={
            "description": "Tally {input_text}",
            "expected_output": 'JSON {"n": 1}',
            "agent_id": "judge_agent",
        },
        verse={"description": "Rhyme {input_text}", "agent_id": "judge_agent"},
    )
    server.scripts["extraction"] = lambda c: (
        {"n": 8} if "Tally" in c.prompt else "A rhyme." if "Rhyme" in c.prompt else None
    )
    result = run(config)
    assert result["stage_outputs"] == {"tally": {"n": 8}, "verse": "A rhyme."}
    assert (result["n"], len(result["entities"])) == (8, 8)
    shown = json.loads(server.calls[-1].material)
    assert (shown["tally"], shown["entities"][0]["judge_score"]) == ({"n": 8}, 0.9)


def test_one_agent_runs_alone(make_flow, server):
    server.scripts["extraction"] = {
        "entities": [{"entity": "mouse", "label": "SPECIES"}],
        "key_terms": ["synapses"],
    }
    flow = make_flow()
    result = asyncio.run(flow.extraction())
    assert (result["key_terms"], result["agent_key"]) == (["synapses"], "extractor_agent")
    assert "ontology_id" not in result["entities"][0]
    server.scripts["extraction"] = "Fine."
    assert asyncio.run(flow.kickoff("judge_agent", "judge_task"))["stage_outputs"] == {"judge_task": "Fine."}
    assert server.calls[-1].material == TEXT
    with pytest.raises(ConfigError, match="Did you mean 'judge_agent'"):
        asyncio.run(flow.kickoff("juge_agent", "judge_task"))


@pytest.mark.parametrize("position", range(3))
def test_each_stage_file_resumes_to_the_same_result(run, server, position):
    server.scripts["extraction"] = lambda call: (
        server.answer(call) | {"key_terms": ["synapses", "phlogiston"]}
    )
    whole = run(stage_output_dir="stages")
    files = sorted(Path("stages").iterdir())
    assert [path.name for path in files] == [
        "00_extractor_agent_extraction_task.json",
        "01_alignment_agent_alignment_task.json",
        "02_judge_agent_judge_task.json",
    ]
    saved = json.loads(files[position].read_text())
    assert saved["key_terms"] == ["synapses"]
    server.calls.clear()
    resumed = run(preloaded={list(plain_config()["task_config"])[position]: saved}, no_cache=True)
    for key in ("entities", "key_terms", "rejected", "verification", "judge_method"):
        assert resumed[key] == whole[key]
    assert [call.stage for call in server.calls] == ["judge"] * (position < 2)


def test_a_preloaded_stage_is_anchored_again_in_a_changed_text(run):
    changed = "A new title. " + TEXT.replace(" and the gene SCN1A", "")
    result = run(source_text=changed, preloaded={"judge_task": run()})
    assert all(changed[e["start"] : e["end"]] == e["entity"] for e in result["entities"])
    assert len(by_text(result)["DG"]["occurrences"]) == 2
    assert [entry["item"]["entity"] for entry in result["rejected"]] == ["SCN1A"]


def test_a_stage_file_of_structsense_is_checked_and_its_stand_in_score_dropped(run):
    concept = {"ontology_id": "http://example.org/1", "ontology_label": "mouse", "ontology": "X"}
    judged = {"judge_score": 0.8, "remarks": "direct-api: default score"}
    entities = [
        {"entity": name, "label": "SPECIES", "start": 0, "end": 3, **concept, **judged}
        for name in ("mouse", "yeti")
    ]
    result = run(
        preloaded={
            "judge_task": {"entities": entities, "key_terms": ["synapses"], "_extraction_chunk_count": 1}
        }
    )
    (mouse,) = result["entities"]
    assert (mouse["start"], mouse["ontology_id"]) == (TEXT.index("mouse"), "http://example.org/1")
    assert (mouse["judge_score"], mouse["concept_score"]) == (None, None)
    assert reasons(result) == ["not in the text"]


@pytest.mark.parametrize(
    ("preloaded", "message"),
    [
        ({"extraction": {}}, "Did you mean 'extraction_task'"),
        ({"extraction_task": {"colour": "red"}}, "not a saved stage"),
        ({"extraction_task": {"format_version": 99}}, "newer release"),
    ],
)
def test_a_wrong_preload_is_refused(run, preloaded, message):
    with pytest.raises(ConfigError, match=message):
        run(preloaded=preloaded)


@pytest.mark.parametrize("sources", [{}, {"source_text": "a", "source": "a.txt"}, {"source_text": " "}])
def test_exactly_one_source_with_text_is_needed(sources):
    with pytest.raises(ConfigError):
        StructSenseFlow("ner", "ner", "ner", **sources)


def test_a_missing_key_names_both_fixes_before_any_call():
    flow = StructSenseFlow("ner", source_text=TEXT)
    with pytest.raises(ConfigError, match=r"OPENROUTER_API_KEY.*--model local"):
        asyncio.run(flow.information_extraction_task())
