import pytest

from structsense.graph.kinds import entity_type, relation_key, type_key
from structsense.graph.names import name_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("IL-6", "il6"),
        ("the Hippocampus", "hippocampus"),
        ("Purkinje cells", "Purkinje cell"),
        ("Alzheimer’s disease", "Alzheimer disease"),
        ("Malmö", "Malmo"),
        ("APCs", "APC"),
        ("antibodies", "antibody"),
    ],
)
def test_spellings_of_one_name_agree(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("IL-6", "IL-8"),
        ("CD4+ T cells", "CD4- T cells"),
        ("C", "C++"),
        ("WHO", "who"),
        ("Williams", "William"),
        ("1.5 mg", "15 mg"),
        ("-5", "5"),
        ("TNF-α", "TNF-β"),
        ("p < 0.05", "p > 0.05"),
        ("5%", "$5"),
        ("काम", "कम"),
    ],
)
def test_different_names_differ(one, other):
    assert name_key(one) != name_key(other)


def test_types_agree_across_spellings_and_keep_their_direction():
    assert type_key(entity_type("CELL_TYPES")) == type_key(entity_type("cellType"))
    assert type_key("organisation") == type_key("org")
    assert relation_key("is located in") == relation_key("located in")
    assert relation_key("treats") == relation_key("treat")
    assert relation_key("founded") != relation_key("founded by")
    assert relation_key("treats") != relation_key("does not treat")
