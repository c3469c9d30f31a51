import pytest

from structsense.ontology.formulas import spell_formulas


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        ("Ca2+ ions", "calcium(2+) ions"),
        ("K+", "potassium(1+)"),
        ("Cl−", "chloride"),
        ("BaCl2", "barium dichloride"),
        ("ZnSO4", "zinc sulfate"),
        ("[18F]", "fluorine-18"),
        ("Na-pyruvate", "sodium-pyruvate"),
    ],
)
def test_formulas_are_spelt_out(formula, name):
    assert spell_formulas(formula) == name


@pytest.mark.parametrize("text", ["CF", "CD4+", "CA1", "K-complex", "CO"])
def test_other_symbols_are_left(text):
    assert spell_formulas(text) == text
