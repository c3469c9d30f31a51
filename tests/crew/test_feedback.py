import io
import shlex
import sys

import pytest
from samples import TEXT, by_text, plain_config, reasons
from scripted import failure


def change(number, field, value):
    return {"id": number, "field": field, "value": value}


@pytest.fixture
def reviewer(monkeypatch, tmp_path):
    """Sit at a terminal, type the given choices, and write `feedback` whenever the editor opens."""

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def sit(choices, feedback=""):
        editor = tmp_path / "editor.py"
        editor.write_text(
            "import pathlib, sys\npath = pathlib.Path(sys.argv[1])\n"
            f"path.write_text(path.read_text().replace('[WRITE YOUR FEEDBACK HERE]', {feedback!r}))"
        )
        monkeypatch.setenv("VISUAL", shlex.join([sys.executable, str(editor)]))
        monkeypatch.setenv("ENABLE_HUMAN_FEEDBACK", "true")
        monkeypatch.setattr(sys, "stdin", Terminal("\n".join(choices) + "\n"))

    return sit


def test_feedback_becomes_edits_and_the_rest_is_untouched(run, server):
    before = by_text(run())
    server.scripts["feedback"] = {
        "remove": [4],
        "change": [
            change(8, "label", "DISEASE"),
            change(5, "entity", "new granule cells"),
            change(6, "concept", "none"),
            change(3, "concept", "amygdala"),
        ],
        "add": {"entities": [{"entity": "synapses", "label": "PART"}]},
    }
    result = run(feedback="Tidy up.")
    after = by_text(result)
    assert "mouse" not in after
    assert reasons(result) == ["removed by the reviewer"]
    assert (after["SCN1A"]["curie"], after["SCN1A"]["judge_score"], after["SCN1A"]["reviewed"]) == (
        "MONDO:0100135",
        None,
        True,
    )
    assert after["new granule cells"]["start"] == TEXT.index("new granule")
    assert (after["Epilepsy"]["curie"], after["DG"]["curie"]) == (None, "UBERON:0001876")
    assert after["synapses"]["concept_mapping_status"] == "no_match"
    assert after["Astrocytes"] == before["Astrocytes"]
    assert [edit["action"] for edit in result["edits"]] == ["change"] * 4 + ["remove", "add"]
    assert "story of humanfeedback_agent" in server.calls[-1].prompt


def test_an_edit_that_cannot_be_made_is_listed_and_changes_nothing(run, server):
    before = run()
    server.scripts["feedback"] = {
        "remove": [99],
        "change": [
            change(1, "entity", "unicorns"),
            change(1, "judge_score", "1"),
            change(2, "concept", "xyzzy"),
        ],
        "add": {"entities": [{"entity": "yeti", "label": "SPECIES"}]},
    }
    result = run(feedback="Do the impossible.")
    assert result["entities"] == before["entities"]
    assert len(result["rejected"]) == 5


def test_a_removal_is_not_undone_by_the_models_own_addition(run, server):
    server.scripts["feedback"] = {
        "remove": [4],
        "add": {"entities": [{"entity": "mouse", "label": "SPECIES"}]},
    }
    assert "mouse" not in by_text(run(feedback="Drop the mouse."))


def test_feedback_that_no_model_read_is_kept_in_the_error(run, server):
    server.scripts["feedback"] = failure(403)
    assert "Drop the mouse." in run(feedback="Drop the mouse.")["errors"][0]["error"]


def test_the_menu_opens_the_editor_shows_the_difference_and_asks_again(run, server, reviewer, capfd):
    reviewer("31", "Drop the mouse.")
    server.scripts["feedback"] = {"remove": [4]}
    result = run()
    out, shown = capfd.readouterr()
    assert "mouse" not in by_text(result)
    assert server.calls[-1].material.endswith("Feedback:\nDrop the mouse.")
    assert '- {"entity": "mouse"' in shown
    assert shown.count("3. Open editor to provide feedback") == 2
    assert not out.strip()
    assert "mouse" not in by_text(run(enable_human_feedback=False))


def test_abort_keeps_the_judges_result_and_ends_the_run(run, server, reviewer):
    reviewer("32", "Drop the mouse.")
    server.scripts["feedback"] = {"remove": [4]}
    result = run(plain_config(later={"description": "Sum up.", "agent_id": "judge_agent"}))
    assert ("mouse" in by_text(result), result["human_feedback_skipped"]) == (True, True)
    assert "stage_outputs" not in result
    assert "mouse" in by_text(run(enable_human_feedback=False))


@pytest.mark.parametrize(("choices", "skipped"), [("1", None), ("4", True), ("391", None)])
def test_approving_skipping_or_an_empty_editor_calls_no_model(run, server, reviewer, choices, skipped):
    reviewer(choices)
    assert run().get("human_feedback_skipped") is skipped
    assert server.calls_of("feedback") == []


def test_with_no_terminal_the_run_goes_on(run):
    config = plain_config() | {"human_in_loop_config": {"humanfeedback_agent": True}}
    del config["task_config"]["humanfeedback_task"]
    result = run(config)
    assert (result["human_feedback_skipped"], len(result["entities"])) == (True, 8)
    assert "no terminal" in result["warnings"][0]
    assert "human_feedback_skipped" not in run(config, enable_human_feedback=False)
