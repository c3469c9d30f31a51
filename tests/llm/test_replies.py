import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.llm.numbered import in_batches
from structsense.llm.replies import read_json, unwrap
from structsense.llm.request import InvalidReply, TooBig

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"a": ["}"]}\n```',
        '<think>Perhaps {"a": [1, 2, 3, 4]} or {</think>{"a": ["}"]}',
        'weighing it up</think>\n{"a": ["}"]}',
        'As asked [1], in the form {"a": []}: {"a": ["}"]} Done.',
        '{"a": ["}",],}',
        '{a: ["}"]}',
    ],
)
def test_json_is_found_and_mended(reply):
    assert read_json(reply) == {"a": ["}"]}


@pytest.mark.parametrize("reply", ["", "No entities.", "<think>{}", '{"dose": 1,200}', '{"a":' * 100])
def test_a_reply_without_usable_json_is_invalid(reply):
    with pytest.raises(InvalidReply):
        read_json(reply)


@seeded
@given(
    st.lists(st.dictionaries(st.text(max_size=3), st.text('a"\\{}[] ', max_size=5)), max_size=3), st.data()
)
def test_no_cut_off_reply_passes_for_a_whole_one(items, data):
    whole = json.dumps({"items": items})
    assert read_json(whole) == {"items": items}
    with pytest.raises(TooBig):
        read_json(whole[: data.draw(st.integers(1, len(whole) - 1))])


def test_the_one_list_of_objects_is_taken_among_other_keys():
    assert unwrap({"about": {"a": 1}, "found": [{}]}, ["entities"]) == {"about": {"a": 1}, "entities": [{}]}


def test_half_a_surrogate_pair_is_replaced():
    assert read_json(r'["\ud83d"]') == ["\ufffd"]


@pytest.mark.parametrize(
    "reply",
    [
        [1],
        {"Entities": [1]},
        {"found": [1]},
        {"result": {"entities": [1]}},
        {"terms": {"1": [1]}},
        [{"entities": [1]}],
    ],
)
def test_a_wrong_wrapper_is_mended(reply):
    assert unwrap(reply, ["entities", "key_terms"]) == {"entities": [1]}


@seeded
@given(st.lists(st.integers(1, 30)), st.integers(1, 9))
def test_batches_hold_every_item_once_within_their_limits(lengths, most):
    batches = in_batches(lengths, most, lengths, 25)
    assert [item for batch in batches for item in batch] == lengths
    assert all(0 < len(batch) <= most and (sum(batch) <= 25 or len(batch) == 1) for batch in batches)
