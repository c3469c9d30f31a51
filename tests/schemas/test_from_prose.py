import pytest

from structsense.schemas.from_prose import derive_schema, detect_task_type
from structsense.schemas.repository import SchemaRepository
from structsense.schemas.schema import walk


@pytest.mark.parametrize(
    ("description", "expected_output", "task_type"),
    [
        ("Extract entities and key_terms.", "", "ner"),
        ("Run NER on the resources section.", "", "ner"),
        ("Generate a general partner list.", "", "extraction"),
        ("Find the relations between entities.", "", "relation_extraction"),
        ("Extract entities such as people and events.", "", "ner"),
        ("Run NER. Keep each entity's relationship to its sentence.", "", "ner"),
        ("Extract named entities in relation to the brain.", "", "ner"),
        ("Extract the entities and their relationships.", "", "relation_extraction"),
        ("Structured extraction of doses and adverse events.", "", "structured_extraction"),
        ("List the events.", "", "event_extraction"),
        ("Extract each resource and entity type.", "", "resource"),
        ("Do a structured_extraction of the form.", "", "structured_extraction"),
        ("Give the key phrases.", "", "keyphrase_extraction"),
        (
            "Name things, but not their relationships.",
            'JSON: { "entities": [...], "key_terms": [...] }',
            "ner",
        ),
        ("Annotate.", '{{"extracted_terms": {{"1": [{{"entity": "a", "label": "b"}}]}}}}', "ner"),
    ],
)
def test_the_task_type_goes_by_whole_words_and_the_more_specific_first(
    description, expected_output, task_type
):
    assert detect_task_type(description, expected_output) == task_type


def test_an_examples_own_fields_extend_an_entity_but_computed_ones_are_not_asked_for():
    shown = '{"extracted_terms": {"1": [{"entity": "a", "label": "b", "start": 0, "sentence": "c", "negated": false}]}}'
    schema = derive_schema(shown, "ner", SchemaRepository().load("entities"))
    assert list(schema.fields["entities"]["items"]["properties"]) == ["entity", "label", "negated"]


def test_numbered_groups_in_an_example_are_a_list():
    assert (
        derive_schema('{"tools": {"1": [{"use": "x"}]}}', "extraction", None).fields["tools"]["type"]
        == "array"
    )


def test_a_sloppy_example_gives_its_shape():
    shown = """Return ```json
    {"title": "...", // the title
     "doses": [{"name": "x", "mg": 5}, ...],
     "authors": [{"name": "y", "emails": [...]}],}
    ```"""
    nodes = dict(walk(derive_schema(shown, "extraction", None).root))
    assert (nodes["title"], nodes["doses.mg"]) == ({"type": "string"}, {"type": "number"})
    assert ("x-identity" in nodes["authors.name"], "x-identity" in nodes["doses.name"]) == (True, False)
