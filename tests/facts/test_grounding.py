"""The invariants of grounding, on replies of any shape."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.documents.chunking import chunk_document
from structsense.documents.document import Chunk
from structsense.documents.read import document_from_text
from structsense.facts.format import Result
from structsense.facts.grounding import combine, ground_reply
from structsense.facts.loading import load_findings
from structsense.facts.support import Passage
from structsense.facts.values import Unfit, fit_value
from structsense.facts.writing import RunFacts, write_result
from structsense.schemas.builtin import BUILTIN
from structsense.schemas.json_schema import from_json_schema

WORDS = ["cortex", "Cortex", "ﬁbre", "IL-2", "海马", "mouse\nbrain", "APC", "5", "-5"]
TEXT = "The cortex has a ﬁbre. Cortex and IL-2 meet 海马体 in a mouse\nbrain. APC rose by 5, then by -5."
KEYS = [
    "name",
    "head",
    "tail",
    "relation",
    "head_type",
    "tail_type",
    "entity",
    "label",
    "quote",
    "type",
    "mentions",
    "tools",
    "other",
]
SCHEMAS = {
    name: from_json_schema(BUILTIN[name][0].model_json_schema(), name)
    for name in ("entities", "relations", "resources")
}
FACTS = RunFacts("agent", {}, {}, 0, False)

words = st.sampled_from([*WORDS, "fibre", "absent", ""])
values = st.recursive(
    words | st.none() | st.booleans() | st.integers(-6, 6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=5,
)
plausible = st.fixed_dictionaries({}, optional=dict.fromkeys(KEYS[:9], words)) | st.fixed_dictionaries(
    dict.fromkeys(KEYS[:8], words)
)
proposals = st.lists(
    plausible | st.dictionaries(st.sampled_from(KEYS), values, max_size=6) | values, max_size=5
)


def result_of(name, replies, size):
    document, schema = document_from_text(TEXT), SCHEMAS[name]
    parts = [
        ground_reply(document, chunk, {name: replies}, schema, "stage")
        for chunk in chunk_document(document, size)
    ]
    return write_result(combine(document, parts, "stage"), document, schema, FACTS)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(sorted(SCHEMAS)), proposals, st.sampled_from([45, 200]))
def test_whatever_a_model_says_every_offset_holds_and_the_result_reloads_unchanged(name, replies, size):
    saved = json.loads(json.dumps(result_of(name, replies, size)))
    result = Result.model_validate(saved)
    for entity in result.entities:
        assert {TEXT[place.global_start : place.global_end] for place in entity.occurrences} == {
            entity.entity
        }
    for _, record in result.records():
        for entry in record.evidence + record.conflicts:
            assert entry.quotes
            assert all(TEXT[quote.start : quote.end] == quote.quote for quote in entry.quotes)
    document = document_from_text(TEXT)
    again = write_result(
        load_findings(saved, document, SCHEMAS[name], "stage"), document, SCHEMAS[name], FACTS
    )
    assert again[name] == saved[name]


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.fixed_dictionaries({"entity": words, "label": st.sampled_from(["A", "B", None])}), max_size=8)
)
def test_every_proposed_mention_is_in_the_result_or_rejected(replies):
    result = result_of("entities", replies, 200)
    kept = {(entity["entity"].casefold(), entity["label"]) for entity in result["entities"]}
    rejected = [entry["item"] for entry in result["rejected"]]
    for proposal in replies:
        assert ((proposal["entity"].casefold(), proposal["label"]) in kept) != (proposal in rejected)


@pytest.mark.parametrize(
    ("text", "number", "quote"),
    [
        ("0.5 or 5", 5, "5"),
        ("-5 mV", 5, None),
        ("at −5 mV", -5, "−5"),
        ("1,200 or 200", 1200, "1,200"),
        ("p < .05", 0.05, ".05"),
        ("CA3", 3, None),
    ],
)
def test_a_number_is_found_by_its_value(text, number, quote):
    span = Passage(document_from_text(text), Chunk(0, len(text))).find(number)
    assert (span and text[span.start : span.end]) == quote
    assert not span or span.start == text.rindex(quote)


@pytest.mark.parametrize(
    ("value", "schema", "fitted"),
    [
        ("3", {"type": "integer"}, 3),
        (3.0, {"type": "integer"}, 3),
        (7, {"type": "string"}, "7"),
        ("Yes", {"type": "boolean"}, True),
        ("cell type", {"enum": ["CELL_TYPE"]}, "CELL_TYPE"),
    ],
)
def test_a_value_with_one_reading_is_mended(value, schema, fitted):
    assert repr(fit_value(value, schema)) == repr(fitted)


@pytest.mark.parametrize(
    ("value", "schema"),
    [
        ("1,5", {"type": "number"}),
        (2.5, {"type": "integer"}),
        (True, {"type": "integer"}),
        (-1, {"type": "integer", "minimum": 0}),
        ("ab", {"type": "string", "pattern": r"\d"}),
        ("A-", {"enum": ["A", "A+"]}),
    ],
)
def test_any_other_misfit_is_refused(value, schema):
    with pytest.raises(Unfit):
        fit_value(value, schema)
