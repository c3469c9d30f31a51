import pytest

from structsense.qa.terms import proper_names, terms


@pytest.mark.parametrize(
    "forms",
    [
        "clear clears cleared clearing",
        "locate located location",
        "study studies studied",
        "run running",
        "use used using",
        "need needed",
        "signal signals signaling",
        "hippocampus hippocampal",
        "Chrétien chretien",
        "1,200 1200",
    ],
)
def test_forms_of_one_word_meet(forms):
    assert len(terms(forms)) == 1


@pytest.mark.parametrize("pair", ["Austria Australia", "glutamine glutamate", "0.5 5", "-5 5", "CD4 CD8"])
def test_different_things_stay_apart(pair):
    assert len(terms(pair)) == 2


def test_a_first_word_is_a_name_only_in_a_run():
    assert proper_names("Name the film of John Ford and BDNF in 1945") == [
        *map(terms, ["John Ford", "BDNF", "1945"])
    ]
    assert proper_names("John Ford made it") == [terms("John Ford")]
