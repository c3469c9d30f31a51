import pytest

from structsense.documents.abbreviations import find_abbreviations


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Cells in the dentate\ngyrus (DG) fire.", {"DG": "dentate gyrus"}),
        (
            "We measured BDNF (brain-derived neurotrophic factor).",
            {"BDNF": "brain-derived neurotrophic factor"},
        ),
        ("the prefrontal cortex (PFC; Smith et al., 2004) is", {"PFC": "prefrontal cortex"}),
        ("of neural stem cells (NSCs) in", {"NSCs": "neural stem cells", "NSC": "neural stem cell"}),
        ("Scale 1 mm. DG, dentate gyrus; Sub, subiculum.", {"DG": "dentate gyrus", "Sub": "subiculum"}),
        ("Abbreviations\n\nKO, knockout\n\nWT, wild-type\n", {"KO": "knockout", "WT": "wild-type"}),
        ("patients affected by Alzheimer's disease (AD) and", {"AD": "Alzheimer's disease"}),
        (
            "amyloid beta (Aβ) and Nile red (NR). Later, not red (NR).",
            {"Aβ": "amyloid beta", "NR": "Nile red"},
        ),
        ("It grew (Fig. 2) in mice (n = 4) from a supplier (USA). ATP, a tiny part.", {}),
        ("As Smith showed (Smith, 2004), it was bought in a sealed glass mould (Sigma).", {}),
    ],
)
def test_definitions(text, found):
    assert find_abbreviations(text) == found
