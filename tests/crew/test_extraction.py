import json
import time
from pathlib import Path

import pytest
from samples import SENTENCES, TEXT, by_text, plain_config, reasons
from scripted import Http, completion, failure

from structsense.app import AccessError, ConfigError, ModelError

MOUSE = {"entity": "mouse", "label": "SPECIES"}


def test_what_the_model_invented_or_copied_is_rejected_with_its_reason(run, server):
    proposals = [MOUSE, {"entity": "yeti", "label": "SPECIES"}, {"entity": "zebrafish", "label": "SPECIES"}]
    proposals += [{"entity": "DG", "label": "PLANET"}, {"entity": "DG"}, {"label": "GENE"}]
    server.scripts["extraction"] = {"entities": proposals, "key_terms": []}
    result = run("ner", model="m")
    assert list(by_text(result)) == ["mouse"]
    assert sorted(reasons(result)) == [
        "'PLANET' is not one of the allowed values",
        "it has no label",
        "it has no text",
        "not in the text",
        "not in the text: copied from an example",
    ]


def test_extra_fields_are_kept_but_a_models_ids_offsets_and_scores_are_not(run, server):
    told = {"start": 1, "ontology_id": "made:up", "judge_score": 1, "strain": "wild"}
    server.scripts["extraction"] = {"extracted_terms": {"1": [{"text": "mouse", "label": "DATE", **told}]}}
    (entity,) = run(skip_stages=["alignment_task", "judge_task"])["entities"]
    assert (entity["strain"], entity["label"], entity["start"]) == ("wild", "DATE", TEXT.index("mouse"))
    assert not {"ontology_id", "judge_score"} & entity.keys()


@pytest.mark.parametrize("finish_reason", ["length", "stop"])
def test_a_cut_off_reply_splits_its_chunk_and_is_not_paid_for_again(run, server, finish_reason):
    half = '{"entities": [{"entity": "mouse", "label": "SPECIES"}, {"entity": "gran'
    server.scripts["extraction"] = lambda call: (
        completion(half, finish_reason) if len(call.material) > 70 else None
    )
    result = run()
    assert (len(result["entities"]), result["errors"]) == (8, [])
    assert run()["usage"]["calls"] == 0


def test_a_reply_cut_off_at_the_smallest_size_keeps_what_it_finished(run, server):
    server.scripts["extraction"] = completion(
        json.dumps({"entities": [MOUSE]})[:-2] + ', {"entity": "ra', "length"
    )
    result = run(source_text="A mouse ran.")
    assert list(by_text(result)) == ["mouse"]
    assert [problem["error"] for problem in result["errors"]] == ["the reply was cut off"]


def test_a_prompt_too_long_for_the_model_is_split(run, server):
    too_long = failure(400, "maximum context length is 8 tokens", code="context_length_exceeded")
    server.scripts["extraction"] = lambda call: too_long if len(call.material) > 70 else None
    assert len(run()["entities"]) == 8


def test_a_lasting_429_fails_one_chunk_which_alone_is_asked_again(run, server):
    server.scripts["extraction"] = lambda call: (
        failure(429, "slow down") if "mouse" in call.material else None
    )
    result = run(chunk_size=70)
    (problem,) = result["errors"]
    assert (problem["scope"], problem["index"]) == ("chunk", 1)
    assert TEXT[problem["start"] : problem["end"]] == SENTENCES[1]
    assert "429" in problem["error"]
    assert by_text(result)["Epilepsy"]["judge_score"] == 0.9
    server.scripts.clear()
    server.calls.clear()
    assert run(chunk_size=70)["errors"] == []
    assert [call.material for call in server.calls_of("extraction")] == [SENTENCES[1]]


@pytest.mark.parametrize("status", [401, 402])
def test_a_refused_key_stops_the_run_at_once(run, server, status):
    server.scripts["extraction"] = failure(status, "No such key: sk-secret")
    with pytest.raises(AccessError) as raised:
        run(chunk_size=70, max_workers=1, api_key="sk-secret")
    assert len(server.calls) == 1
    assert str(status) in str(raised.value)
    assert "sk-secret" not in str(raised.value)


def test_a_run_in_which_every_chunk_fails_raises(run, server):
    server.scripts["extraction"] = Http(200, {"error": {"code": 502, "message": "provider is down"}})
    with pytest.raises(ModelError, match="provider is down"):
        run()


def test_max_workers_bounds_the_calls_of_every_stage(run, server):
    active, peaks = [], []

    def slow(call):
        active.append(call)
        peaks.append(len(active))
        time.sleep(0.1)
        active.pop()

    server.scripts = {"extraction": slow, "judge": slow}
    run(chunk_size=70, downstream_chunk_size=2, max_workers=2)
    assert (max(peaks), len(peaks)) == (2, 7)


APC = "APC encodes a tumour suppressor. Patients with APC grow polyps. Mice lacking APC die."
BOTH = {
    "entities": [{"entity": "APC", "label": "GENE"}, {"entity": "APC", "label": "DISEASE"}],
    "key_terms": [],
}


def test_a_word_with_two_meanings_gets_two_records_with_their_own_occurrences(run, server):
    server.scripts["extraction"] = BOTH
    server.scripts["senses"] = lambda call: {
        "senses": [
            {"id": n, "label": "DISEASE" if "Patients" in line else "GENE"}
            for n, line in call.numbered.items()
        ]
    }
    places = {
        e["label"]: [p["global_start"] for p in e["occurrences"]] for e in run(source_text=APC)["entities"]
    }
    assert places == {"GENE": [0, 77], "DISEASE": [47]}


def test_both_meanings_stay_when_the_model_cannot_tell_them_apart(run, server):
    server.scripts = {"extraction": BOTH, "senses": "No idea."}
    result = run(source_text=APC)
    assert [len(entity["occurrences"]) for entity in result["entities"]] == [3, 3]
    assert len(result["errors"]) == 3


def test_the_reference_list_is_skipped_and_the_result_says_so(run):
    text = "Results\n\nA mouse ran.\n\nReferences\n\n1. Epilepsy in brief. J Neurol. 2001;3:1-9.\n"
    Path("paper.txt").write_text(text)
    result = run(source="paper.txt")
    assert list(by_text(result)) == ["mouse"]
    assert "--include_references" in result["warnings"][0]
    assert list(by_text(run(source="paper.txt", include_references=True))) == ["mouse", "Epilepsy"]


def test_every_chunk_of_a_table_has_its_header(run, server, tmp_path):
    (tmp_path / "table.csv").write_text("animal,weight\n" + "".join(f"mouse,{n}\n" for n in range(30)))
    result = run(source=tmp_path / "table.csv", chunk_size=100)
    assert len(server.calls_of("extraction")) > 2
    assert all(call.material.startswith("animal") for call in server.calls_of("extraction"))
    assert len(by_text(result)["mouse"]["occurrences"]) == 30


def test_an_example_that_is_not_true_to_its_text_is_refused(run):
    config = plain_config(extraction_task={"examples": [{"text": "A rat.", "reply": {"entities": [MOUSE]}}]})
    with pytest.raises(ConfigError, match=r"example 1.*not in the text"):
        run(config)
