"""A model of random weights writes whatever the grammar lets it, so its samples test the grammar."""

import asyncio
import json

import jsonschema
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from structsense.llm.embedded.grammar import UnsupportedSchemaError, grammar

BIT = {"enum": [0, 1]}


def samples(model, schema, count):
    async def draw():
        asks = (model.choice(schema=schema, temperature=2, seed=n, max_tokens=2000) for n in range(count))
        return await asyncio.gather(*asks)

    return [choice["message"]["content"] for choice in asyncio.run(draw())]


@pytest.mark.parametrize(
    ("schema", "language"),
    [
        ({"enum": ['a"\\\n', None, [1, {"é": 2}]]}, ['a"\\\n', None, [1, {"é": 2}]]),
        ({"type": ["boolean", "null"]}, [True, False, None]),
        ({"type": "integer", "exclusiveMinimum": -2, "maximum": 1.5}, [-1, 0, 1]),
        ({"type": "array", "items": {"const": 7}, "maxItems": 2}, [[], [7], [7, 7]]),
        ({"type": "array", "items": {"const": 7}, "minItems": 2, "maxItems": 3}, [[7, 7], [7, 7, 7]]),
        ({"type": "array", "maxItems": 0}, [[]]),
        (
            {"type": "array", "prefixItems": [{"const": "a"}, BIT], "items": False, "minItems": 1},
            [["a"], ["a", 0], ["a", 1]],
        ),
        (
            {"properties": {"a": {"const": 1}, "b": {"const": 2}}},
            [{}, {"a": 1}, {"b": 2}, {"a": 1, "b": 2}],
        ),
        (
            {"properties": {"a": {"const": 1}, "b": {"const": 2}, "c": {"const": 3}}, "required": ["b"]},
            [{"b": 2}, {"a": 1, "b": 2}, {"b": 2, "c": 3}, {"a": 1, "b": 2, "c": 3}],
        ),
        ({"type": "object", "additionalProperties": False}, [{}]),
        ({"anyOf": [{"$ref": "#/$defs/a~1b"}, {"type": "null"}], "$defs": {"a/b": BIT}}, [0, 1, None]),
    ],
)
def test_the_grammar_allows_these_replies_and_no_others(tiny, schema, language):
    assert set(samples(tiny, schema, 48)) == {json.dumps(value, ensure_ascii=False) for value in language}


def records(values):
    keys = st.text('ab"\\é ', max_size=2)
    return st.dictionaries(keys, values, min_size=1, max_size=3).map(
        lambda fields: {"type": "object", "properties": fields, "required": list(fields)[::2]}
    )


SCHEMAS = st.recursive(
    st.sampled_from(
        [
            {"type": "string", "minLength": 1, "maxLength": 3},
            {"type": "integer", "minimum": 0},
            {"type": "number"},
            {"type": "number", "minimum": 0, "maximum": 1},
            {"type": ["integer", "null"]},
        ]
    ),
    lambda values: st.one_of(
        records(values),
        st.lists(values, min_size=1, max_size=2).map(lambda options: {"anyOf": options}),
        st.builds(
            lambda item, n: {"type": "array", "items": item, "minItems": n, "maxItems": 2},
            values,
            st.integers(0, 2),
        ),
    ),
    max_leaves=5,
)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(schema=SCHEMAS)
def test_every_reply_is_valid_and_on_one_line(tiny, schema):
    for text in samples(tiny, schema, 3):
        assume("\ufffd" not in text)  # random weights also write bytes that are no character
        jsonschema.validate(json.loads(text), schema)
        assert "\n" not in text


def test_free_strings_and_recursion(tiny):
    child = {"anyOf": [{"$ref": "#"}, {"type": "null"}]}
    schema = {"properties": {"name": {"type": "string"}, "child": child}, "required": ["name", "child"]}
    trees = [json.loads(text) for text in samples(tiny, schema, 8)]
    for tree in trees:
        jsonschema.validate(tree, schema)
    assert any(tree["child"] for tree in trees)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"$ref": "https://example.org/schema"}, "outside the schema"),
        ({"$ref": "#/$defs/missing"}, "malformed"),
        ({"$ref": "#"}, "only to itself"),
        ({"enum": []}, "allows no value"),
        ({"allOf": [BIT, BIT]}, "allOf"),
        ({"type": "array", "minItems": 3, "maxItems": 2}, "below its minimum"),
        ({"type": "array", "minItems": 10**6}, "over the limit"),
        ({"type": "string", "maxLength": 2.5}, "whole number"),
        ({"type": "integer", "minimum": 1e999, "maximum": 1e999}, "malformed"),
        ({"properties": ["a"]}, "malformed"),
    ],
)
def test_a_schema_with_no_grammar_is_refused(schema, cause):
    with pytest.raises(UnsupportedSchemaError, match=cause):
        grammar(schema)
