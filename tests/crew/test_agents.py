import importlib.util
import json
import re
import time
from pathlib import Path

import pytest
from samples import TEXT, by_text, plain_config
from scripted import completion, failure

from structsense.app import AccessError, ConfigError, ModelError

AS_AGENTS = {
    "direct_extraction_api": False,
    "skip_alignment_llm": False,
    "direct_judge_api": False,
    "direct_humanfeedback_api": False,
}


def final(answer):
    return f"Thought: I know.\nFinal Answer: {json.dumps(answer)}"


def action(tool, **arguments):
    return f"Thought: Let me look.\nAction: {tool}\nAction Input: {json.dumps(arguments)}"


def with_tools(*tools):
    config = plain_config()
    config["agent_config"]["extractor_agent"]["tools"] = list(tools)
    return config


def test_all_four_stages_run_as_crewai_agents(run, server, capfd):
    def align(call):
        if "UBERON:0001876" not in call.prompt:
            return action("concept_mapping", term="amygdala")
        asked = re.findall(r'^(\d+)\. "', call.prompt, re.M)
        return final({"choices": [{"id": number, "concept": "UBERON:0001876"} for number in asked]})

    server.entities = {"Granule neurons": "CELL_TYPE", "mouse": "SPECIES"}
    server.scripts = {
        "extraction": lambda call: final(server.answer(call)),
        "alignment": align,
        "judge": lambda call: final(server.answer(call)),
        "feedback": final({"remove": [2]}),
    }
    result = run(source_text="Granule neurons of a mouse {tools}.", feedback="Drop the mouse.", **AS_AGENTS)
    (entity,) = result["entities"]
    assert (entity["curie"], entity["judge_score"], result["errors"]) == ("UBERON:0001876", 0.9, [])
    methods = [result[f"{stage}_method"] for stage in ("alignment", "judge", "humanfeedback")]
    assert methods == ["alignment_agent", "judge_agent", "humanfeedback_agent"]
    assert [call.stage for call in server.calls] == [
        "extraction",
        "alignment",
        "alignment",
        "judge",
        "feedback",
    ]
    assert all(call.prompt.startswith("You are role of") for call in server.calls)  # CrewAI's own opening
    assert "of a mouse {tools}." in server.calls[0].prompt
    assert capfd.readouterr() == ("", "")
    assert list(Path().iterdir()) == []


def test_naming_a_tool_makes_an_agent_and_its_steps_are_paid_once(run, server):
    def extract(call):
        if "Observation: Epilepsy alters" not in call.prompt:
            return action("search_document", phrase="SCN1A") + "\nObservation: made up\nFinal Answer: {}"
        return final({"entities": [{"entity": "SCN1A", "label": "GENE"}]})

    server.scripts["extraction"] = extract
    assert list(by_text(run(with_tools("search_document")))) == ["SCN1A"]
    assert "response_format" not in server.calls[0].body
    assert run(with_tools("search_document"))["usage"]["calls"] == 0


def test_an_unknown_tool_is_refused_before_any_call(run, server):
    with pytest.raises(ConfigError, match="Did you mean 'concept_mapping'"):
        run(with_tools("concept_maping"))
    assert server.calls == []


def test_an_agent_stops_at_max_iter(run, server):
    server.scripts["extraction"] = lambda call: action("search_document", phrase=f"word {len(call.prompt)}")
    with pytest.raises(ModelError, match="agent_max_iter"):
        run(with_tools("search_document"), agent_max_iter=2)
    assert len(server.calls) <= 4


def test_an_agent_stops_at_max_execution_time(run, server):
    server.scripts["extraction"] = lambda _call: time.sleep(3)
    with pytest.raises(ModelError, match="agent_max_execution_time"):
        run(direct_extraction_api=False, agent_max_execution_time=1)


def test_a_failed_agent_restarts_up_to_its_retry_limit(run, server, capfd):
    server.scripts["extraction"] = lambda _call: failure(403, "moderated") if len(server.calls) <= 2 else None
    with pytest.raises(ModelError, match="moderated"):
        run(direct_extraction_api=False)
    assert len(run(direct_extraction_api=False, agent_max_retry_limit=1)["entities"]) == 8
    assert capfd.readouterr().out == ""


def test_an_agent_meets_faults_as_a_direct_call_does(run, server):
    server.scripts["extraction"] = failure(401)
    with pytest.raises(AccessError):
        run(direct_extraction_api=False, agent_max_retry_limit=3)
    assert len(server.calls) == 1
    server.scripts["extraction"] = lambda call: completion("{", "length") if TEXT in call.prompt else None
    assert len(run(direct_extraction_api=False)["entities"]) == 8


@pytest.mark.parametrize("provider", ["ollama", "local"])
def test_crew_memory_reaches_a_later_run_of_the_same_project_only(
    run, server, monkeypatch, tmp_path, provider
):
    def remember(call):
        if not call.prompt.startswith("You are role of"):
            return {"memories": ["DG is a region."], "suggested_scope": "/", "importance": 0.9}
        return None

    def recalled(text):
        server.calls.clear()
        run(config, source_text=text, skip_stages=["judge_task"])
        return "DG is a region." in next(call for call in server.calls if text in call.prompt).prompt

    monkeypatch.setenv("ENABLE_CREW_MEMORY", "true")
    options = {"api_base": server.url, "model": "embed"} if provider == "ollama" else {}
    config = plain_config() | {"embedder_config": {"provider": provider, "config": options}}
    server.scripts["extraction"] = remember
    assert not recalled("A mouse ran.")
    assert recalled("A mouse slept.")
    assert any(call.path == "/v1/embeddings" for call in server.calls) == (provider == "ollama")
    assert list(Path().iterdir()) == []
    monkeypatch.chdir(tmp_path)
    assert not recalled("A mouse ate.")


def test_a_crewai_tool_runs_with_the_extra_and_names_the_extra_without_it(run, server):
    if not importlib.util.find_spec("crewai_tools"):
        with pytest.raises(ConfigError, match="--extra tools"):
            run(with_tools("FileReadTool"))
        return

    def extract(call):
        if "look for the mouse" in call.prompt:
            return final({"entities": [{"entity": "mouse", "label": "SPECIES"}]})
        return action(
            re.search(r"Tool Name: (.*)", call.prompt)[1], file_path="hint.txt", start_line=1, line_count=1
        )

    Path("hint.txt").write_text("look for the mouse")
    server.scripts["extraction"] = extract
    assert list(by_text(run(with_tools("FileReadTool")))) == ["mouse"]
