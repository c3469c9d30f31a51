import json
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel
from samples import ROOT

from structsense.documents.document import Chunk
from structsense.documents.read import document_from_text
from structsense.errors import ConfigError
from structsense.facts.grounding import ground_reply
from structsense.llm.reply_schemas import is_strict
from structsense.schemas import Align, Identity, Quoted
from structsense.schemas.builtin import BUILTIN
from structsense.schemas.reply import reply_schema
from structsense.schemas.repository import SchemaRepository


class Arm(BaseModel):
    drug: Annotated[str, Identity]
    dose: str | None


class Trials(BaseModel):
    name: Annotated[str, Identity]
    phase: Literal["I", "II", "III", "IV"] | None = None
    participants: int | None = None
    condition: Annotated[str | None, Quoted, Align("MONDO")] = None
    arms: list[Arm] = []


@pytest.fixture
def repository():
    return SchemaRepository()


def test_a_class_json_schema_and_the_short_form_ask_the_same(repository):
    Path("trials.json").write_text(json.dumps(Trials.model_json_schema()))
    schemas = [
        repository.load(source) for source in (Trials, "trials.json", ROOT / "example" / "trials.yaml")
    ]
    assert reply_schema(schemas[0]) == reply_schema(schemas[1]) == reply_schema(schemas[2])
    assert list(schemas[1].fields["trials"]["items"]["properties"]["condition"]["x-align"]) == ["MONDO"]


@pytest.mark.parametrize("name", BUILTIN)
def test_a_builtin_schema_is_strict_survives_saving_and_has_true_examples(repository, name):
    schema = repository.load(name)
    assert is_strict(reply_schema(schema))
    assert repository.load(repository.add(schema, "copy")).root == json.loads(json.dumps(schema.root))
    for example in schema.examples:
        document = document_from_text(example.text)
        assert ground_reply(document, Chunk(0, len(example.text)), example.reply, schema, "").rejected == []


def test_adding_never_overwrites_unasked(repository):
    Path("models.py").write_text(
        "from pydantic import BaseModel\nclass LabNote(BaseModel):\n    topic: str\n"
    )
    assert repository.add(repository.load("models.py:LabNote")) == "lab_note"
    for name in ("lab_note", "entities", "../out"):
        with pytest.raises(ConfigError, match="--name"):
            repository.add(repository.load(Trials), name)
    repository.remove("Lab_Note")
    assert repository.names() == list(BUILTIN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("fields: {age: integr}", "age has the unknown type 'integr'.*Did you mean 'integer'"),
        ("fields: {name: {identiy: true}}", "Did you mean 'identity'"),
        ("feilds: {name: string}", "Did you mean 'fields'"),
        ("fields: {head: {entity: kind}}", "not beside it"),
        ("{type: object, properties: {child: {$ref: '#'}}}", "refers to itself"),
        ("{type: object, properties: {a: {$ref: 'http://example.org/a'}}}", "not in this file"),
        ("{type: object, properties: {a: {type: text}}}", "not valid JSON Schema"),
        ("{type: string}", "describes no object"),
        ("{type: object, x-format-version: 2}", "newer release"),
    ],
)
def test_a_wrong_schema_names_the_file_and_the_fault(repository, content, message):
    Path("mine.yaml").write_text(content)
    with pytest.raises(ConfigError, match=f"mine.yaml: .*{message}"):
        repository.load("mine.yaml")


def test_yes_and_no_stay_words(repository):
    Path("mine.yaml").write_text("fields: {smoker: [yes, no], gas: [NO, CO]}")
    assert [field["enum"] for field in repository.load("mine.yaml").fields.values()] == [
        ["yes", "no"],
        ["NO", "CO"],
    ]
