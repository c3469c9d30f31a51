import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.ontology.words import differ_by_a_letter, head_position, normal_words, stem


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Tumours of the β-cells", "tumor beta cell"),
        ("Sjögren’s syndrome", "Sjogren syndrome"),
        ("Crohn&apos;s disease", "Crohn disease"),
        ("type II", "type 2"),
        ("third ventricle", "3rd ventricle"),
        ("CD4+ CD8- T cells", "CD4-positive, CD8-negative T cell"),
        ("haemorrhages", "hemorrhage"),
        ("oesophageal fibres", "esophageal fiber"),
        ("metastases", "metastasis"),
        ("sinuses", "sinus"),
        ("arteries", "artery"),
        ("vertebrae", "vertebra"),
        ("mice", "MOUSE"),
        ("iPSCs", "iPSC"),
        ("ﬁbrosis", "fibrosis"),
    ],
)
def test_two_ways_of_writing_give_the_same_words(one, other):
    assert normal_words(one) == normal_words(other)


@pytest.mark.parametrize("word", ["ALS", "diabetes", "pancreas", "thalamus", "pelvis", "loss", "hour"])
def test_words_that_only_look_inflected_are_kept(word):
    assert normal_words(word) == [word.lower()]


@pytest.mark.parametrize(
    "pair",
    ["striatum striatal", "nucleus nuclei", "ganglion ganglia", "cortex cortical", "necrosis necrotic"],
)
def test_a_noun_shares_its_stem_with_its_adjective_or_latin_plural(pair):
    one, other = pair.split()
    assert stem(one) == stem(other)


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("hair cell of the ear", "cell"),
        ("Ataxia, Cerebellar", "ataxia"),
        ("von Willebrand disease type 2", "disease"),
    ],
)
def test_the_head_word(name, head):
    words = normal_words(name)
    assert words[head_position(name, words)] == head


def test_one_letter_apart():
    assert all(differ_by_a_letter("rotarod", other) for other in ("rotorod", "rotard", "rotarods"))
    assert not any(differ_by_a_letter("rotarod", other) for other in ("rotarod", "motarod", "rotorad"))


@settings(derandomize=True, max_examples=200)
@given(st.text())
def test_any_text_gives_words_that_are_not_empty(text):
    assert all(word and stem(word) for word in normal_words(text))
