import copy
import json
from pathlib import Path

import pytest
from export.samples import FORM, FORM_REPLY, QUESTIONS, SCALE

from structsense.errors import ConfigError
from structsense.export import export_result
from structsense.export.reproschema import check_references

ACTIVITY = "activities/sleep/sleep_schema"
TOTAL = "sleep_1 + sleep_2 + sleep_3"


def files_in(folder="sleep"):
    paths = [path for path in Path(folder).rglob("[!.]*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): json.loads(path.read_bytes()) for path in paths}


def exported(result):
    notes = export_result(result, "sleep", "reproschema")
    return files_in(), notes


def expressions(files):
    return [rule["jsExpression"] for rule in files[ACTIVITY].get("compute", ())]


def test_the_folder_can_be_walked_from_its_protocol(sample):
    files, notes = exported(sample("questionnaire"))
    assert notes == []
    assert all(file["id"] == Path(path).name and not Path(path).suffix for path, file in files.items())

    def follow(path, link):
        target = (path.parent / link).resolve()
        return target, json.loads(target.read_bytes())

    path, protocol = follow(Path("sleep/sleep_protocol/_"), "sleep_protocol_schema")
    path, activity = follow(path, *protocol["ui"]["order"])
    items = [follow(path, link) for link in activity["ui"]["order"]]
    assert [item["question"]["en"] for _, item in items] == [item["question"] for item in FORM_REPLY["items"]]
    assert [item["ui"]["inputType"] for _, item in items] == ["radio"] * 4 + ["float"]
    scales = [follow(place, item["responseOptions"])[1]["choices"] for place, item in items[:4]]
    assert scales[:3] == [[{"name": {"en": c["name"]}, "value": c["value"]} for c in SCALE]] * 3
    assert [choice["value"] for choice in scales[3]] == ["Not much", "A lot"]
    assert (activity["prefLabel"], expressions(files)) == ({"en": "Sleep Check"}, [TOTAL])
    hidden = activity["ui"]["addProperties"][-1]
    assert (hidden["variableName"], hidden["isVis"]) == (activity["compute"][0]["variableName"], False)
    assert follow(path, hidden["isAbout"])[1]["responseOptions"]["maxValue"] == 6
    assert len(files) == 10
    said = {note["column"]: note["value"] for note in items[0][1]["additionalNotesObj"]}
    assert said["question"] == "I lay awake, quoted as “I lay awake” (89-100)"
    assert said["inputType"].startswith("radio, inferred from")


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda files: files.pop("activities/sleep/options_1"), "missing activities/sleep/options_1"),
        (lambda files: files[ACTIVITY]["ui"]["order"].pop(), "does not order exactly"),
        (lambda files: files[ACTIVITY]["compute"][0].update(jsExpression="q9"), "unknown q9"),
        (lambda files: files[ACTIVITY]["ui"]["addProperties"][4].update(variableName="sleep_4"), "repeated"),
        (lambda files: files.update(stray={"category": "reproschema:Item"}), "nothing refers to stray"),
    ],
)
def test_the_reference_check_finds_what_the_validator_misses(sample, damage, fault):
    files, _ = exported(sample("questionnaire"))
    assert check_references(files) == []
    damage(files)
    assert fault in check_references(files)[0]


@pytest.mark.parametrize(
    ("kept", "rule", "expected"),
    [
        ([0, 1, 2], {"method": "mean", "items": [1, 3]}, "(sleep_1 + sleep_3) / 2"),
        ([1, 2], {"items": [2, 3]}, "sleep_1 + sleep_2"),
        ([0, 2], {"items": [1, 2]}, "which item '2' is"),
        ([0, 2], {}, "an item is missing"),
        ([3, 4], {}, "no item has numbers"),
        ([0, 3, 4], {"items": [1, 2]}, "item 2 is no single choice among numbers"),
    ],
)
def test_a_score_follows_the_printed_numbers_or_is_left_out(extract, kept, rule, expected):
    reply = {
        "items": [FORM_REPLY["items"][index] for index in kept],
        "scores": [FORM_REPLY["scores"][0] | rule],
    }
    files, notes = exported(extract(FORM, reply, schema="questionnaire"))
    if "sleep_" in expected:
        assert (expressions(files), notes) == ([expected], [])
    else:
        assert expressions(files) == [] and expected in notes[0]
        assert expected in files[ACTIVITY]["description"]["en"]


def test_an_unnumbered_question_stays_out_of_the_total(extract):
    reply = copy.deepcopy(FORM_REPLY)
    for value, option in enumerate(reply["items"][3]["responseOptions"]):
        option["value"] = value
    files, notes = exported(extract(FORM, reply, schema="questionnaire"))
    assert expressions(files) == [TOTAL]
    assert "item 4" in notes[0]


def test_a_partial_result_has_no_score_and_says_so(sample):
    files, _ = exported(sample("questionnaire") | {"errors": sample("partial")["errors"]})
    assert expressions(files) == []
    assert "partial" in files[ACTIVITY]["description"]["en"]


@pytest.mark.parametrize("is_wrapped", [False, True])
@pytest.mark.parametrize(
    ("formula", "expected"), [("Q0 + ../Q2", ["sleep_1 + sleep_3"]), ("Q0 + alert(1)", [])]
)
def test_a_config_of_ones_own_gives_no_path_and_no_code(extract, formula, expected, is_wrapped):
    choices = [{"label": choice["name"], "value": str(choice["value"])} for choice in SCALE]
    reply = {
        "activity": {"id": "../../up", "prefLabel": {"en": "Sleep Check"}},
        "items": [
            {"id": own, "question": question, "response_options": {"choices": choices}}
            for own, question in zip(["Q0", "/Q1", "../Q2"], QUESTIONS, strict=True)
        ],
        "compute": [{"variableName": "total score", "jsExpression": formula}],
    }
    reply = {"extracted_terms": reply} if is_wrapped else reply
    agents = {"extractor_agent": {"role": "Reader", "goal": "Read forms", "backstory": "Careful"}}
    task = {
        "description": "Convert the form.",
        "expected_output": json.dumps(reply),
        "agent_id": "extractor_agent",
    }
    files, _ = exported(
        extract(FORM, reply, single=True, agent_config=agents, task_config={"extraction_task": task})
    )
    assert (files[ACTIVITY]["prefLabel"], expressions(files)) == ({"en": "Sleep Check"}, expected)
    assert files[ACTIVITY]["ui"]["order"] == ["items/sleep_1", "items/sleep_2", "items/sleep_3"]
    assert [choice["value"] for choice in files["activities/sleep/options_1"]["choices"]] == [0, 1, 2]
    assert [path.name for path in Path().iterdir()] == ["sleep"]


def test_an_earlier_export_is_replaced_whole(sample):
    Path("sleep").mkdir()
    exported(result := sample("questionnaire"))
    files, _ = exported(result | {"items": result["items"][:1], "scores": []})
    assert [path for path in files if "/items/" in path] == ["activities/sleep/items/sleep_1"]
    assert [path.name for path in Path().iterdir()] == ["sleep"]


@pytest.mark.parametrize("name", ["notes.txt", ".git/HEAD", ACTIVITY, ".structsense.sha256"])
def test_a_file_of_the_users_stops_the_export(sample, name):
    exported(sample("questionnaire"))
    (own := Path("sleep", name)).parent.mkdir(exist_ok=True)
    own.write_text("mine")
    with pytest.raises(ConfigError, match="not written by an export, or was changed"):
        export_result(sample("questionnaire"), "sleep", "reproschema")
    assert own.read_text() == "mine"


def test_the_working_directory_is_not_replaced(sample):
    with pytest.raises(ConfigError, match="working directory"):
        export_result(sample("questionnaire"), ".", "reproschema")


def test_any_folder_name_gives_valid_variables(sample):
    export_result(sample("questionnaire"), "7 días.json", "reproschema")
    assert "activities/form_7_d_as_json/items/form_7_d_as_json_1" in files_in("7 días.json")
