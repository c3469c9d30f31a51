import pytest

from structsense.ontology.scoping import scope

DEFAULTS = {name: name for name in ("CL", "UBERON", "MONDO", "NCBITaxon")}


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("CELL_TYPE; cell type; CellTypes; celltype; brain cell; neuron subtype", ["CL"]),
        ("BRAIN_REGION; anatomical location; Tissue; region of the brain", ["UBERON"]),
        ("Disease; brain disorder; disease of the brain; MEDICAL_CONDITION", ["MONDO"]),
        ("ANIMAL_SPECIES; model organism", ["NCBITaxon"]),
        ("cell_or_tissue; Cell/Organ", ["CL", "UBERON"]),
        ("GENE; disease gene; cell marker; person; Software; DATASET; method; cell line; LOCATION", []),
        ("; MISC; whatever", list(DEFAULTS)),
    ],
)
def test_a_label_selects_by_its_meaning(labels, expected):
    for label in labels.split("; "):
        assert scope(label, DEFAULTS) == expected, label


def test_added_ontologies_are_known_by_name_or_prefix_and_an_unknown_one_is_always_searched():
    installed = {"chemicals": "CHEBI", "medic-2012": "MESH", "lab": "LAB", "CL": "CL"}
    assert scope("Neurotransmitter", installed) == ["chemicals", "lab"]
    assert scope("disease", installed) == ["medic-2012", "lab"]
    assert scope("person", installed) == ["lab"]
