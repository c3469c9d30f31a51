import json

import pytest
from samples import ROOT, plain_config, reasons

TRIALS = ROOT / "example" / "trials.yaml"
PARTS = [
    "The NOVA trial enrolled 1,200 adults with epilepsy.",
    "In phase 3 of Nova, one arm took lacosamide at 200 mg.",
    "A later report on NOVA counted 1,180 participants.",
    "The ORION trial gave placebo to every participant.",
]
REPLIES = [
    {"name": "NOVA", "participants": 1200, "condition": "epilepsy", "quote": "The NOVA trial enrolled"},
    {
        "name": "Nova",
        "phase": "iii",
        "arms": [{"drug": "lacosamide", "dose": "200 mg"}],
        "quote": "In phase 3 of Nova",
    },
    {"name": "NOVA", "participants": "1180", "quote": "A later report on NOVA"},
    {"name": "ORION", "arms": [{"drug": "placebo"}, {"drug": "aspirin"}], "quote": "The ORION trial"},
]


@pytest.fixture
def trials(run, server):
    server.scripts["extraction"] = lambda call: {"trials": [REPLIES[PARTS.index(call.material)]]}
    return lambda **more: run(**{"schema": TRIALS, "source_text": " ".join(PARTS), "chunk_size": 60, **more})


def evidence(record):
    return {entry["field"]: entry for entry in record["evidence"]}


def quotes(entry):
    return [quote["quote"] for quote in entry["quotes"]]


def test_records_merge_by_identity_and_keep_conflicting_values(trials):
    result = trials()
    nova, orion = result["trials"]
    assert (nova["name"], nova["participants"], nova["phase"]) == ("NOVA", 1200, "III")
    assert quotes(evidence(nova)["name"]) == ["NOVA", "Nova", "NOVA"]
    assert quotes(evidence(nova)["participants"]) == ["1,200"]
    assert [(c["field"], c["value"], quotes(c)) for c in nova["conflicts"]] == [
        ("participants", 1180, ["1,180"])
    ]
    assert (orion["arms"], orion["phase"]) == ([{"drug": "placebo", "dose": None}], None)
    assert reasons(result) == ["drug: not in the text"]
    assert [record["judge_score"] for record in result["trials"]] == [0.9, 0.9]


def test_an_inferred_value_is_marked_and_carries_its_quote(trials):
    entries = evidence(trials()["trials"][0])
    assert (entries["phase"]["inferred"], quotes(entries["phase"])) == (True, ["In phase 3 of Nova"])
    assert (entries["arms[0].dose"]["inferred"], quotes(entries["arms[0].dose"])) == (False, ["200 mg"])


def test_only_marked_fields_are_aligned(trials):
    result = trials()
    assert evidence(result["trials"][0])["condition"]["curie"] == "MONDO:0005027"
    assert [(row["term"], row["source"]) for row in result["concept_mapping"]] == [
        ("epilepsy", "trials[0].condition")
    ]


def test_records_come_back_whole_from_a_saved_stage(trials):
    saved = json.loads(json.dumps(trials()))
    assert trials(preloaded={"judge_task": saved}, schema=None)["trials"] == saved["trials"]
    moved = trials(preloaded={"judge_task": saved}, source_text="Preface. " + " ".join(PARTS[:3]))
    (nova,) = moved["trials"]
    assert (
        nova["conflicts"][0]["quotes"][0]["start"]
        == saved["trials"][0]["conflicts"][0]["quotes"][0]["start"] + 9
    )
    assert moved["rejected"][-1]["item"]["name"] == "ORION"


def test_feedback_edits_a_record_and_refuses_what_the_text_lacks(trials, server):
    edits = [
        ("participants", "1180"),
        ("arms[0].drug", "valium"),
        ("phase", "V"),
        ("condition.concept", "none"),
    ]
    server.scripts["feedback"] = {
        "remove": [2],
        "change": [{"id": 1, "field": f, "value": v} for f, v in edits],
    }
    result = trials(feedback="Correct it.")
    (nova,) = result["trials"]
    assert (nova["participants"], nova["arms"][0]["drug"], nova["phase"]) == (1180, "lacosamide", "III")
    assert quotes(evidence(nova)["participants"]) == ["1,180"]
    assert len(quotes(evidence(nova)["name"])) == 3
    assert evidence(nova)["condition"]["curie"] is None
    assert sum(reason.startswith("the edit was not made") for reason in reasons(result)) == 2


def test_a_record_task_takes_the_whole_document_when_it_fits(run, server):
    server.scripts["extraction"] = {"trials": []}
    text = " ".join(PARTS * 40)
    assert run(schema=TRIALS, source_text=text)["trials"] == []
    assert [call.material for call in server.calls] == [text]
    run(schema=TRIALS, source_text=text, model_context_window=1024)
    assert sum(len(call.material) for call in server.calls[1:]) > 1000
    assert max(len(call.material) for call in server.calls[1:]) < 1500


def test_three_resources_stay_three_in_structsenses_shapes(run, server):
    names = ("DeepLabCut", "SLEAP", "COCO", "Imaginary")
    found = [{"name": name, "type": "Tool", "licence": "open"} for name in names]
    found[0] |= {
        "specific_target": "mice",
        "mentions": {"tools": ["SLEAP", "Nothing"]},
        "url": "https://made.up",
    }
    server.scripts["extraction"] = {"extracted_resources": {"1": found}}
    config = plain_config(
        extraction_task={"description": "Extract resources such as tools from {input_text}"}
    )
    result = run(config, source=ROOT / "example" / "resources.txt")
    first = result["resources"][0]
    assert [resource["name"] for resource in result["resources"]] == list(names[:3])
    assert (result["task_type"], first["url"], first["licence"]) == ("resource", None, "open")
    assert first["mentions"] == {"tools": [{"name": "SLEAP"}]}
    assert first["mapped_specific_target_concept"][0]["mapped_target_concept"]["label"] == "Mus musculus"
    assert (result["verification"]["resources_dropped"], len(result["rejected"])) == (1, 3)
    again = run(config, source=ROOT / "example" / "resources.txt", preloaded={"judge_task": result})
    assert again["resources"] == result["resources"]


def relation(head, tail, kind="alters", quote=None):
    return {
        "head": head,
        "head_type": "DISEASE",
        "relation": kind,
        "tail": tail,
        "tail_type": "CELL_TYPE",
        "quote": quote,
    }


@pytest.fixture
def relations(run, server):
    proposed = [
        relation("Epilepsy", "astrocytes"),
        relation("Epilepsy", "goblins"),
        relation("Epilepsy", "SCN1A", "loves"),
    ]
    server.scripts["extraction"] = {"relations": proposed}
    return lambda **more: run(schema="relations", relation_types=["alters"], **more)


def test_a_relations_ends_are_entities_of_the_result(relations):
    result = relations()
    (found,) = result["relations"]
    entities = {entity["id"]: entity for entity in result["entities"]}
    assert (entities[found["head_id"]]["curie"], entities[found["tail_id"]]["curie"]) == (
        "MONDO:0005027",
        "CL:0000127",
    )
    assert entities[found["tail_id"]]["occurrences"][0]["sentence"].startswith("Epilepsy alters")
    assert reasons(result) == ["tail: not in the text", "relation: 'loves' is not one of the allowed values"]


def test_an_edit_to_an_entity_reaches_its_relations(relations, server):
    server.scripts["feedback"] = {"change": [{"id": 2, "field": "label", "value": "GLIA"}]}
    result = relations(feedback="Relabel.")
    assert (result["relations"][0]["tail_type"], [e["label"] for e in result["entities"]]) == (
        "GLIA",
        ["DISEASE", "GLIA"],
    )
    server.scripts["feedback"] = {"remove": [2]}
    result = relations(feedback="Remove.")
    assert (result["relations"], result["entities"]) == ([], [])


def test_two_events_with_one_trigger_word_stay_two(run, server):
    text = "The dam failed in May. Much later, after repairs, the pump failed too."
    events = [
        {
            "trigger": "failed",
            "event_type": "failure",
            "arguments": [{"role": "thing", "text": thing}],
            "quote": f"{thing} failed",
        }
        for thing in ("dam", "pump", "dam")
    ]
    server.scripts["extraction"] = {"events": events}
    found = run(schema="events", source_text=text)["events"]
    assert [evidence(event)["trigger"]["quotes"][0]["start"] for event in found] == [8, 59]


def test_loose_fields_and_names_that_the_result_uses_itself_are_kept(run, server):
    schema = {
        "fields": {
            "title": "string",
            "errors": "integer",
            "notes": {"many": True, "fields": {"evidence": "string"}},
        }
    }
    server.scripts["extraction"] = {
        "title": "Audit",
        "errors": 3,
        "notes": [{"evidence": "a torn page"}],
        "quote": "Audit",
    }
    result = run(schema=schema, source_text="Audit. We saw 3 errors and a torn page.")
    assert (result["title"], result["errors_"], result["errors"], result["judge_score"]) == (
        "Audit",
        3,
        [],
        0.9,
    )
    assert result["notes"][0]["evidence_"] == "a torn page"
    again = run(source_text="Audit. We saw 3 errors and a torn page.", preloaded={"judge_task": result})
    assert [again[key] for key in ("errors_", "notes", "evidence")] == [
        result[key] for key in ("errors_", "notes", "evidence")
    ]


def test_a_record_without_a_required_field_is_rejected_only_after_merging(run, server):
    fields = {"name": {"identity": True}, "participants": {"type": "integer", "required": True}}
    server.scripts["extraction"] = lambda call: {"trials": [REPLIES[PARTS.index(call.material)]]}
    result = run(
        schema={"fields": {"trials": {"many": True, "fields": fields}}},
        source_text=" ".join(PARTS),
        chunk_size=60,
    )
    assert [(trial["name"], trial["phase"]) for trial in result["trials"]] == [("NOVA", "iii")]
    assert "it lacks the required trials.participants" in reasons(result)


def test_each_item_gets_the_shared_scale_with_its_own_row_as_evidence(run, server):
    scale = [
        {"name": name, "value": value} for value, name in enumerate(["Never", "Some nights", "Most nights"])
    ]
    items = [
        {"question": "Trouble falling asleep"},
        {"question": "Waking during the night", "inputType": "radio"},
    ]
    items.append({"question": "Feeling tired in the morning", "inputType": "text"})
    server.scripts["extraction"] = {
        "activity": {"prefLabel": "Rest Check", "sharedOptions": scale},
        "items": items,
    }
    result = run("pdf2_reproschema", model="m", source=ROOT / "example" / "questionnaire.txt")
    assert [item["responseOptions"] for item in result["items"]] == [scale, scale, []]
    text = result["document"]["text"]
    for item in result["items"][:2]:
        start = evidence(item)["responseOptions[1].value"]["quotes"][0]["start"]
        assert text[:start].endswith(f"{item['question']} | 0 | ")


def test_relations_in_a_prose_configs_own_shape_lead_to_its_entities(run, server):
    shown = '{"entities": [{"name": "", "type": ""}], "triples": [{"subject": "", "verb": "", "object": ""}]}'
    triple = {"subject": "Epilepsy", "verb": "alters", "object": "SCN1A"}
    server.scripts["extraction"] = {
        "entities": [{"name": "Epilepsy", "type": "DISEASE"}],
        "triples": [triple],
    }
    result = run(plain_config(extraction_task={"expected_output": shown}))
    assert [(e["id"], e["name"], e["type"]) for e in result["entities"]] == [
        (1, "Epilepsy", "DISEASE"),
        (2, "SCN1A", "entity"),
    ]
    assert (result["triples"][0]["subject_id"], result["triples"][0]["object_id"]) == (1, 2)


def test_a_resource_schema_with_its_own_mentions_keeps_them(run, server):
    fields = {"name": {"identity": True}, "mentions": {"many": True}}
    schema = {"task_type": "resource", "fields": {"resources": {"many": True, "fields": fields}}}
    server.scripts["extraction"] = {"resources": [{"name": "SCN1A", "mentions": ["Epilepsy"]}]}
    assert run(schema=schema)["resources"][0]["mentions"] == ["Epilepsy"]


def test_a_value_from_a_tables_header_is_found_from_any_of_its_chunks(run, server, tmp_path):
    (tmp_path / "form.csv").write_text(
        "Item,Never,Often\n" + "".join(f"Question {n},0,1\n" for n in range(9))
    )
    item = {"question": "Question 8", "responseOptions": [{"name": "Often", "value": 1}]}
    server.scripts["extraction"] = lambda call: {"items": [item] if "Question 8" in call.material else []}
    result = run(schema="questionnaire", source=tmp_path / "form.csv", chunk_size=60)
    assert (result["items"][0]["responseOptions"], result["rejected"]) == (item["responseOptions"], [])
