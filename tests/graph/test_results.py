import json
from pathlib import Path

import pytest
from graphs import check, names, triples

from structsense.export.contents import Contents
from structsense.facts.opening import document_of
from structsense.graph.adding import add
from structsense.graph.draft import Draft
from structsense.graph.results import ResultReader

RESULTS = Path(__file__).parents[2] / "docs" / "results"


def saved(name):
    return json.loads((RESULTS / f"{name}.json").read_text())


def read(result):
    contents = Contents(result, "result")
    document = document_of(contents.result)
    reader = ResultReader(contents, document)
    return Draft("result", "result", document, reader.things, reader.facts)


SENTENCE = "Epilepsy damaged the amygdala."


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("relation_extraction", [("Epilepsy", "damages", "amygdala")]),
        ("event_extraction", [(SENTENCE, "site", "amygdala"), (SENTENCE, "trigger", "damaged")]),
        ("extraction", [(SENTENCE, "site", "amygdala")]),
        ("resource", [("DeepLabCut", "specific target", "mice")]),
    ],
)
def test_records_of_any_task_become_edges(graph, name, expected):
    add(graph, read(saved(name)))
    check(graph)
    assert triples(graph) == expected


@pytest.mark.parametrize(("name", "node"), [("ner", "amygdala"), ("keyphrase_extraction", "Epilepsy")])
def test_mentions_become_nodes(graph, name, node):
    add(graph, read(saved(name)))
    assert names(graph) == [node]


def test_loose_fields_are_said_of_the_document():
    result = saved("structured_extraction")
    result["document"]["title"] = "Seizures"
    assert [(f.head.name, f.relation, f.tail.name) for f in read(result).facts] == [
        ("Seizures", "organisms", "mice")
    ]


def test_a_relation_with_a_further_value_is_not_stated_bare():
    result = saved("relation_extraction")
    (record,) = result["relations"]
    quoted = next(entry for entry in record["evidence"] if entry["field"] == "relation")
    record["negated"] = True
    record["evidence"].append(quoted | {"field": "negated", "value": True})
    facts = {(fact.head.name, fact.relation, fact.tail.name) for fact in read(result).facts}
    assert facts >= {(SENTENCE, "head", "Epilepsy"), (SENTENCE, "negated", "true")}
    assert all(head == SENTENCE for head, _, _ in facts)


def test_what_the_judge_doubts_is_left_out():
    result = saved("relation_extraction")
    result["relations"][0] |= {"judge_score": 0.2, "remarks": "not said"}
    assert read(result).facts == []


def test_what_a_reviewer_accepted_is_kept_whatever_the_judge_said():
    result = saved("relation_extraction")
    result["entities"][0] |= {"judge_score": 0.2, "remarks": "not said"}
    assert read(result).facts == []
    result["relations"][0] |= {"judge_score": 0.2, "remarks": "not said", "reviewed": True}
    assert [fact.relation for fact in read(result).facts] == ["damages"]


@pytest.mark.parametrize(
    ("changes", "is_kept"),
    [
        ({}, True),
        ({"label": "film"}, False),
        ({"entity": "amygdalae", "concept_score": 0.85}, True),
        ({"entity": "area 8", "matched_name": "area 6", "concept_score": 0.95}, False),
        ({"label": "part", "entity": "role", "matched_name": "ROLE"}, False),
        ({"label": "brand", "entity": "Amygdala"}, False),
        ({"entity": "left amygdala", "concept_score": 0.6}, False),
        ({"entity": "non-amygdala", "concept_score": 0.9}, False),
        ({"entity": "left amygdala", "concept_mapping_provenance": "alignment_agent"}, False),
        ({"entity": "almond body", "concept_mapping_provenance": "alignment_agent"}, True),
        ({"label": "film", "concept_mapping_provenance": "reviewer"}, True),
    ],
)
def test_only_a_sure_concept_is_merged_on(changes, is_kept):
    result = saved("ner")
    result["entities"][0] |= changes
    assert (read(result).things[0].concept == "UBERON:0001876") == is_kept
