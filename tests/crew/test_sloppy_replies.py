"""Models that ignore the reply schema, and configs that ask for a shape of their own."""

import json

import pytest
from samples import by_text, plain_config, reasons
from scripted import Http, completion, failure

from structsense.app import ConfigError, ModelError

MOUSE, DG = {"entity": "mouse", "label": "SPECIES"}, {"entity": "DG", "label": "REGION"}


@pytest.mark.parametrize(
    "reply",
    [
        f"{json.dumps(MOUSE)}\n{json.dumps(DG)}",
        f"```json\n{json.dumps({'entities': [MOUSE]})}\n```\nand\n```json\n{json.dumps({'entities': [DG]})}\n```",
        f'{{"entities": [{json.dumps(MOUSE)}], "entities": [{json.dumps(DG)}]}}',
        "Form: "
        + '{"entities": [{"entity": string, "label": string}], "key_terms": [string]}'
        + json.dumps({"entities": [MOUSE, DG]}),
        [{"entities": [MOUSE]}, {"entities": [DG]}],
        {"entities": {"SPECIES": ["mouse"], "REGION": ["DG"]}},
        {"SPECIES": ["mouse"], "REGION": ["DG"]},
        {"entities": [{"entity_text": e["entity"], "entity_type": e["label"]} for e in (MOUSE, DG)]},
    ],
    ids=["lines", "blocks", "key twice", "echo", "wrappers", "grouped", "grouped at the top", "other keys"],
)
def test_every_entity_is_read(run, server, reply):
    server.scripts["extraction"] = reply
    result = run()
    assert {text: entity["label"] for text, entity in by_text(result).items()} == {
        "mouse": "SPECIES",
        "DG": "REGION",
    }
    assert result["rejected"] == []


@pytest.mark.parametrize(
    ("shown", "asked"),
    [
        ({"extracted_terms": {"entities": [MOUSE], "key_terms": ["a"]}}, ["entities", "key_terms"]),
        ({"entities": [], "relationships": []}, ["entities", "relationships"]),
        (
            {"type": "object", "properties": {"tools": {"type": "array", "items": {"type": "string"}}}},
            ["tools", "quote"],
        ),
    ],
)
def test_a_configs_example_sets_what_is_asked(run, server, shown, asked):
    server.scripts["extraction"] = {}
    run(plain_config(extraction_task={"expected_output": json.dumps(shown)}))
    properties = server.calls[0].body["response_format"]["json_schema"]["schema"]["properties"]
    assert list(properties) == asked
    assert "entities" not in properties or list(properties["entities"]["items"]["properties"]) == [
        "entity",
        "label",
    ]


def test_a_model_that_only_thinks_is_not_asked_ever_smaller_pieces(run, server):
    server.scripts["extraction"] = completion("<think>Let me see", "length")
    with pytest.raises(ModelError, match="Raise max_tokens"):
        run(source_text="A mouse ran far. " * 100)
    assert len(server.calls) == 7


@pytest.mark.parametrize(
    "body", [{"choices": "x"}, {"choices": [{"message": "x"}], "usage": {"cost": "free"}}]
)
def test_a_response_of_the_wrong_shape_is_an_error(run, server, body):
    server.scripts["extraction"] = Http(200, body)
    with pytest.raises(ModelError, match="not a chat completion"):
        run()


def test_a_judge_that_counts_from_zero_gives_no_item_anothers_score(run, server):
    server.scripts["judge"] = lambda call: {"scores": [{"id": n - 1, "score": 1} for n in call.numbered]}
    result = run()
    assert {entity["judge_score"] for entity in result["entities"]} == {None}
    server.scripts.clear()
    assert run(preloaded={"alignment_task": result})["errors"] == []


def test_a_question_asked_twice_is_two_items_and_na_is_an_option(run, server):
    item = {"question": "Does this parent smoke?", "responseOptions": [{"name": "N/A", "value": 9}]}
    server.scripts["extraction"] = {"items": [item] * 3}
    text = "Mother\n\nDoes this parent smoke? 9 N/A\n\nFather\n\nDoes this parent smoke? 9 N/A"
    items = run(schema="questionnaire", source_text=text)["items"]
    assert [found["responseOptions"] for found in items] == [item["responseOptions"]] * 2
    assert [found["evidence"][0]["quotes"][0]["start"] for found in items] == [8, 47]


def test_unions_maps_and_an_entitys_own_fields_are_held_to_the_schema(run, server):
    def pet(kind):
        return {"properties": {"kind": {"const": kind}, "name": {"type": "string"}}}

    entity = {"name": {"type": "string"}, "id": {"type": "string"}, "age": {"type": "integer"}}
    counts = {"type": "object", "additionalProperties": {"type": "integer"}}
    home = {"properties": {"pet": {"anyOf": [pet("cat"), pet("dog")]}, "counts": counts}}
    server.scripts["extraction"] = {
        "entities": [{"name": "Rex", "id": "E1", "age": "banana"}],
        "home": {"pet": {"kind": "dog", "name": "Rex"}, "counts": {"people": 30, "cats": "few"}},
    }
    schema = {"properties": {"entities": {"items": {"properties": entity}}, "home": home}}
    result = run(schema=schema, source_text="Rex 是狗，家里共30人。")
    assert (result["home"]["pet"]["kind"], result["home"]["counts"]) == ("dog", {"people": 30})
    assert result["home"]["evidence"][-1]["inferred"] is False
    assert (result["entities"][0]["id_"], "age" in result["entities"][0]) == ("E1", False)
    assert reasons(result) == ['"banana" is not of type integer', '"few" is not of type integer']


@pytest.fixture
def resources(run, server):
    server.scripts["extraction"] = {
        "resources": [{"resource_name": "SCN1A", "key_features": ["Epilepsy", "mouse", "DG"]}]
    }
    return lambda **more: run(schema="resources", **more)


def test_what_a_person_adds_to_a_stage_file_is_grounded(resources):
    saved = resources()
    saved["resources"][0]["found_in"] = "astrocytes"
    saved["resources"] += [{"name": "mouse"}, {"name": "yeti"}]
    result = resources(preloaded={"alignment_task": saved})
    assert [(r["name"], r.get("found_in")) for r in result["resources"]] == [
        ("mouse", None),
        ("SCN1A", "astrocytes"),
    ]
    assert reasons(result) == ["name: not in the text"]


def test_changes_to_a_list_name_its_places_as_they_were_shown(resources, server):
    changes = {"key_features[0]": "", "key_features[1]": "", "mentions.tools": '["mouse", "DG"]'}
    server.scripts["feedback"] = {"change": [{"id": 1, "field": f, "value": v} for f, v in changes.items()]}
    (resource,) = resources(feedback="Tidy.")["resources"]
    assert (resource["key_features"], len(resource["mentions"]["tools"])) == (["DG"], 2)
    with pytest.raises(ConfigError, match="is skipped"):
        resources(feedback="Tidy.", skip_stages=["humanfeedback_task"])


def test_feedback_too_long_for_the_model_is_asked_in_halves(run, server):
    def edit(call):
        if len(call.numbered) > 5:
            return failure(400, "maximum context length exceeded")
        return {"remove": [number for number, line in call.numbered.items() if "mouse" in line]}

    server.scripts["feedback"] = edit
    result = run(feedback="No mice.")
    assert (len(result["entities"]), result["errors"]) == (7, [])
