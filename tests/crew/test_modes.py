"""Cases in the prompt, and the modes that read a chunk several times."""

import itertools
import json

import pytest
from samples import plain_config
from scripted import failure

from structsense.cases.collection import collection_name
from structsense.cases.lessons import bad_case, correct_case
from structsense.cases.store import CaseStore

TEXT = "Astrocytes surround the synapses of the dentate gyrus in the mouse."
NEAR = "Microglia prune the synapses of the dentate gyrus."
KNOWN = {
    NEAR: {"Microglia": "CELL_TYPE", "dentate gyrus": "BRAIN_REGION"},
    "Glial cells wrap around neuronal contacts.": {"Glial cells": "CELL_TYPE"},
    "The bank raised its interest rate in Frankfurt.": {"Frankfurt": "CITY"},
    "Sales of bicycles fell last winter.": {},
}


def answer(mentions):
    return {"entities": [{"entity": text, "label": label} for text, label in mentions.items()]}


@pytest.fixture
def store():
    store = CaseStore(collection_name(None))
    store.replace("gold", [correct_case("entities", text, answer(found)) for text, found in KNOWN.items()])
    return store


@pytest.fixture
def extract(run):
    skipped = ["alignment_task", "judge_task"]
    return lambda config=None, **arguments: run(
        config, **{"source_text": TEXT, "skip_stages": skipped, **arguments}
    )


def shown(call):
    return [message["content"] for message in call.body["messages"][1:-1:2]]


def found(result):
    return {entity["entity"]: entity.get("agreement") for entity in result["entities"]}


def test_the_two_nearest_cases_are_shown_with_the_nearest_last(server, store, extract):
    result = extract()
    [call] = server.calls
    assert shown(call) == ["Glial cells wrap around neuronal contacts.", NEAR]
    assert json.loads(call.body["messages"][-2]["content"]) == answer(KNOWN[NEAR]) | {"key_terms": []}
    assert [case["id"] for case in result["trajectory"][0]["detail"]["cases"]] == [1, 2]


@pytest.mark.parametrize("arguments", [{"cases": 0}, {"collection": "other"}, {"schema": "key_phrases"}])
def test_no_case_reaches_another_collection_or_task(server, store, extract, arguments):
    assert "trajectory" not in extract(**arguments)
    assert shown(server.calls[0]) == []


def test_no_case_reaches_another_folder(server, store, extract, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    extract()
    assert shown(server.calls[0]) == []


def test_a_run_adds_no_case(store, extract):
    extract(mode="quick")
    assert len(list(store.cases())) == len(KNOWN)


def test_cases_are_held_to_the_labels_of_the_run(server, store, extract):
    extract(labels=["brain region", "species"], cases=4)
    [call] = server.calls
    assert shown(call) == ["Sales of bicycles fell last winter.", NEAR]
    assert json.loads(call.body["messages"][-2]["content"])["entities"] == [
        {"entity": "dentate gyrus", "label": "brain region"}
    ]


def test_a_case_with_the_documents_text_is_held_out_on_request_and_always_if_from_a_review(
    server, store, extract
):
    extract(source_text=f"{TEXT} {NEAR}", hold_out=True)
    store.replace("review:1", [correct_case("entities", TEXT, answer({}))])
    extract()
    assert NEAR not in shown(server.calls[0])
    assert shown(server.calls[1])[-1] == NEAR and TEXT not in shown(server.calls[1])


def test_an_entity_copied_from_a_case_is_rejected_as_such(server, store, extract):
    server.scripts["extraction"] = answer({"Microglia": "CELL_TYPE"})
    assert [entry["reason"] for entry in extract()["rejected"]] == ["not in the text: copied from an example"]


def test_a_case_that_does_not_fit_the_window_is_left_out(server, store, extract):
    store.replace("long", [correct_case("entities", TEXT.lower() * 60, answer({}))])
    extract(model_context_window=1500)
    assert shown(server.calls[0]) == [NEAR]


def disagreeing(server, missed=None, verdicts=None):
    """Every reading finds the astrocytes, two the mouse, and one the synapses."""
    mouse, sure = {"mouse": "SPECIES"}, {"Astrocytes": "CELL_TYPE"}
    replies = itertools.cycle([sure | mouse, sure | mouse | {"synapses": "GENE"}, sure])

    def script(call):
        if "Items:" in call.material:
            keep = [{"id": number, "keep": "GENE" not in line} for number, line in call.numbered.items()]
            return verdicts or {"verdicts": keep}
        return answer(missed if "Found so far" in call.material else next(replies))

    server.scripts["extraction"] = script


def test_standard_sends_only_the_uncertain_items_to_reflection_with_the_nearest_bad_case(
    server, store, extract
):
    mistakes = [bad_case("entities", text, answer({"the": "GENE"}), {}) for text in KNOWN]
    store.replace("mistakes", mistakes)
    disagreeing(server)
    result = extract(mode="standard", cases=1)
    *readings, reflection = server.calls
    assert len({tuple(shown(call)) for call in readings}) == 3
    assert sorted(reflection.numbered.values()) == ['"mouse" SPECIES', '"synapses" GENE']
    assert f'{NEAR}\n"the" (GENE) should have been left out.' in reflection.material
    assert "bank" not in reflection.material
    assert found(result) == {"Astrocytes": 1, "mouse": 0.67}
    assert [(entry["item"]["entity"], entry["reason"]) for entry in result["rejected"]] == [
        ("synapses", "the readings disagreed on it, and the reflection agent dropped it")
    ]
    assert [step["step"] for step in result["trajectory"]] == ["reading"] * 3 + ["reflection"]
    assert result["usage"]["stages"]["reflection_agent"]["calls"] == 1


@pytest.mark.parametrize("is_direct", [True, False])
def test_without_cases_the_readings_are_separate_draws_and_each_is_paid_once(server, extract, is_direct):
    assert set(found(extract(mode="standard", direct_extraction_api=is_direct)).values()) == {1}
    assert sorted(call.body["temperature"] for call in server.calls) == [0, 0.7, 0.7]
    assert extract(mode="standard", direct_extraction_api=is_direct)["usage"]["calls"] == 0


def test_the_embedded_model_settles_by_vote_and_reflects_only_on_what_it_had_missed(
    server, extract, monkeypatch
):
    monkeypatch.setattr("structsense.crew.modes.BY_VOTE", ("compatible",))
    disagreeing(server, missed={"dentate gyrus": "BRAIN_REGION"})
    result = extract(mode="thorough")
    assert found(result) == {"Astrocytes": 1, "dentate gyrus": 0.25, "mouse": 0.67}
    assert [entry["reason"] for entry in result["rejected"]] == ["most readings did not give it"]
    assert list(server.calls[-1].numbered.values()) == ['"dentate gyrus" BRAIN_REGION']


def test_a_failed_reflection_keeps_the_items_and_says_so(server, extract):
    disagreeing(server, verdicts=failure(400))
    result = extract(mode="standard")
    assert found(result) == {"Astrocytes": 1, "mouse": 0.67, "synapses": 0.33}
    assert "kept without reflection" in result["errors"][0]["error"]


def test_a_failed_reading_votes_against_nothing(server, extract):
    server.scripts["extraction"] = lambda call: failure(400) if call.body["temperature"] else None
    result = extract(mode="standard")
    assert set(found(result).values()) == {1}
    assert len(result["errors"]) == 1


def test_thorough_asks_for_what_was_missed_and_reflects_on_it(server, extract):
    disagreeing(
        server, missed={"dentate gyrus": "BRAIN_REGION", "synapses": "GENE", "Astrocytes": "CELL_TYPE"}
    )
    result = extract(mode="thorough")
    assert '{"entity": "mouse", "label": "SPECIES"}' in server.calls[3].material
    assert found(result) == {"Astrocytes": 1, "dentate gyrus": 0.25, "mouse": 0.67}
    assert len(server.calls[4].numbered) == 3


def test_relations_are_voted_on_too(server, extract):
    def relation(tail):
        return {
            "head": "Astrocytes",
            "head_type": "cell",
            "relation": "near",
            "tail": tail,
            "tail_type": "part",
            "quote": TEXT,
        }

    replies = itertools.cycle([["synapses"], ["synapses", "mouse"], ["synapses"]])
    server.scripts["extraction"] = lambda call: (
        {"verdicts": [{"id": 1, "keep": False}]}
        if "Items:" in call.material
        else {"relations": [*map(relation, next(replies))]}
    )
    result = extract(plain_config(), schema="relations", mode="standard")
    assert [(r["tail"], r["agreement"]) for r in result["relations"]] == [("synapses", 1)]
    assert [entity["entity"] for entity in result["entities"]] == ["Astrocytes", "synapses"]
