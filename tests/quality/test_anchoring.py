import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.documents.document import Span
from structsense.quality.anchoring import Sources

GOLD = "We cut the hippocampus into slices (n = 12). Each slice of the hippocampus was kept warm for an hour."


def anchored(source, gold, pattern):
    overlap = Sources(["Another paper, of the same kind.", source]).overlap(gold)
    assert overlap.source == 1
    return [overlap.anchor(Span(*found.span()), found[0]) for found in re.finditer(pattern, source)]


def test_another_reading_of_the_same_text():
    source = (
        "The hippocampus: a study\n\nWe cut the hippocampus\ninto slices ( n = 12 ) . 7 Journal of the "
        "hippocampus Each slice of the hippo-\ncampus was kept warm for an hour.\nReferences: hippocampus"
    )
    assert anchored(source, GOLD, r"hippo-?\n?campus") == [None, Span(11, 22), None, Span(63, 74), None]


def test_a_passage_takes_only_its_own_mentions():
    assert anchored(GOLD, GOLD[45:], "hippocampus") == [None, Span(18, 29)]
    assert anchored(GOLD, "warm for", "warm") == [Span(0, 4)]


def test_a_common_opening_does_not_mislead():
    source = " ".join(f"In this study we saw cell{n} die." for n in range(300))
    found = anchored(source, "In this study we saw cell250 die.", r"cell25\d")
    assert found == [Span(21, 28), *[None] * 9]


@pytest.mark.parametrize(
    "text", ["We cut the budget, and nobody at all in the whole town was pleased.", "Hm"]
)
def test_another_text_has_no_overlap(text):
    assert Sources([GOLD]).overlap(text) is None


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from([" ", "\n", "  ", " \r\n"]), min_size=40, max_size=40), st.integers(0, 30))
def test_white_space_and_a_preface_move_nothing(gaps, preface):
    words = [f"w{n % 7}x{n % 5}" for n in range(40)]
    gold, source = " ".join(words), "note " * preface + "".join(map(str.__add__, words, gaps))
    assert anchored(source, gold, r"w\dx\d") == [Span(n * 5, n * 5 + 4) for n in range(40)]
