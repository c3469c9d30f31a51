import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.errors import ConfigError
from structsense.gold.records import GoldDocument, GoldMention, GoldRelation
from structsense.quality.intervals import auroc, score_of
from structsense.quality.names import is_right_concept
from structsense.quality.records import Prediction
from structsense.quality.scoring import compare, score
from structsense.quality.tables import evaluation_lines

TEXT = "Astrocytes fill the dentate gyrus. Epilepsy harms the amygdala of a mouse. Neurons die."


def at(text, label, *curies):
    return GoldMention(text, label, TEXT.index(text), TEXT.index(text) + len(text), curies)


GOLD = GoldDocument(
    "paper",
    TEXT,
    (
        at("Astrocytes", "cell type", "CL:1"),
        at("dentate gyrus", "region", "UBERON:1"),
        at("Epilepsy", "disease"),
        at("amygdala", "region", "UBERON:2"),
        at("Neurons", "cell type", "CL:2"),
    ),
)
FOUND = Prediction(
    (
        at("Astrocytes", "CELL_TYPE", "CL:1"),
        at("gyrus", "region", "UBERON:9"),
        at("Epilepsy", "region", "MONDO:1"),
        at("amygdala", "region", "UBERON:3"),
        at("mouse", "SPECIES", "NCBITaxon:1"),
    )
)


def counts(scores):
    return {name: (s.right, s.predicted, s.gold) for name, s in scores.items()}


def mistakes(evaluation):
    return [(m.kind, m.expected, m.found) for m in evaluation.mistakes]


def test_each_measure_and_each_kind_of_mistake():
    evaluation = score([GOLD], [FOUND])
    assert counts(evaluation.scores) == {"spans": (3, 5, 5), "labels": (2, 5, 5), "concepts": (1, 3, 4)}
    concepts = evaluation.scores["concepts"]
    assert (concepts.precision, concepts.recall, concepts.f1) == (0.3333, 0.25, 0.2857)
    assert counts(evaluation.by_label) == {"cell type": (1, 1, 2), "disease": (0, 0, 1), "region": (1, 3, 2)}
    assert mistakes(evaluation) == [
        ("wrong boundary", '"dentate gyrus" region', '"gyrus" region'),
        ("wrong label", '"Epilepsy" disease', '"Epilepsy" region'),
        ("wrong concept", '"amygdala" UBERON:2', '"amygdala" UBERON:3'),
        ("spurious", None, '"mouse" SPECIES'),
        ("missed", '"Neurons" cell type', None),
    ]
    assert evaluation.mistakes[3].sentence == "Epilepsy harms the amygdala of a mouse."


def test_gold_without_offsets_counts_each_name_once():
    gold = GoldDocument("s", "Java or JavaScript, then Java.", (GoldMention("Java", "language"),))
    found = [GoldMention("Java", "language", 0, 4), GoldMention("Java", "language", 25, 29)]
    evaluation = score([gold], [Prediction((*found, GoldMention("JavaScript", "language", 8, 18)))])
    assert counts(evaluation.scores) == {"spans": (1, 2, 1), "labels": (1, 2, 1)}


def test_labels_that_the_gold_lacks_count_as_wrong_unless_mapped_or_left_out():
    found = [Prediction((at("amygdala", "BRAIN_REGION"), at("mouse", "SPECIES")))]
    plain = score([GOLD], found)
    assert counts(plain.scores)["labels"] == (0, 2, 5)
    assert "BRAIN_REGION (1), SPECIES (1)" in plain.notes[0]
    assert plain.notes[0].endswith("--label_map 'BRAIN_REGION=region'")
    mapped = score(
        [GOLD], found, label_map={"brain region": "region", "disease": None}, gold_labels_only=True
    )
    assert counts(mapped.scores)["labels"] == (1, 1, 4)
    with pytest.raises(ConfigError, match="no mention or relation left"):
        score([GOLD], found, label_map=dict.fromkeys(["cell type", "region", "disease"]))


def test_relations_by_any_spelling_of_their_ends():
    wanted = (
        GoldRelation("Epilepsy", "harms", "amygdala", (), ("amygdaloid body",)),
        GoldRelation("Astrocytes", "part of", "dentate gyrus"),
        GoldRelation("amygdala", "part of", "mouse"),
    )
    found = (
        GoldRelation("epilepsy", "HARMS", "amygdala"),
        GoldRelation("Epilepsy", "harms", "amygdaloid body"),
        GoldRelation("Astrocytes", "harms", "dentate gyrus"),
        GoldRelation("mouse", "part of", "amygdala"),
    )
    evaluation = score([GoldDocument("s", TEXT, (), wanted)], [replace(FOUND, relations=found)])
    assert counts(evaluation.scores) == {"relations": (1, 3, 3)}
    assert [kind for kind, *_ in mistakes(evaluation)] == [
        "wrong relation",
        "missed relation",
        "spurious relation",
    ]


@pytest.mark.parametrize(
    ("gold", "is_right"),
    [
        ("D003920", True),
        ("mesh:D003920", True),
        ("http://example.org/obo/MESH_D003920", True),
        ("OMIM:D003920", False),
    ],
)
def test_spellings_of_a_concept(gold, is_right):
    assert is_right_concept("MESH:D003920", ["X:1", gold]) is is_right


def found_with_chance(gold, chance, seed):
    draw = random.Random(seed)
    return [Prediction(tuple(m for m in d.mentions if draw.random() < chance)) for d in gold]


def test_an_interval_is_as_wide_as_the_binomial_one():
    low, high = score_of([(n % 2, 1, 1) for n in range(400)]).f1_interval
    assert (low, high) == pytest.approx((0.451, 0.549), abs=0.006)
    assert score_of([(1, 2, 2)] * 3).f1_interval is None


def test_one_long_document_is_resampled_by_passage():
    mentions = tuple(GoldMention("Ada", "person", n * 10, n * 10 + 3) for n in range(1000))
    gold = [GoldDocument("long", "Ada left. " * 1000, mentions)]
    evaluation = score(gold, found_with_chance(gold, 0.5, 1))
    low, high = evaluation.scores["spans"].recall_interval
    assert evaluation.resampled == "passages"
    assert 0.43 < low < evaluation.scores["spans"].recall < high < 0.57


def test_pairing_shows_a_small_steady_gain_that_the_two_intervals_hide():
    gold = [GOLD] * 60
    worse = [Prediction(GOLD.mentions[:4] if n % 2 else ()) for n in range(60)]
    better = [Prediction(GOLD.mentions) if n % 4 == 1 else found for n, found in enumerate(worse)]
    first, second = score(gold, worse), score(gold, better)
    assert first.scores["labels"].f1_interval[1] > second.scores["labels"].f1
    change = compare(first, second).differences["labels"]
    assert (change.gain, change.is_clear, change.p_value < 0.01) == (0.0493, True, True)
    assert not compare(first, first).differences["labels"].is_clear
    with pytest.raises(ConfigError, match="different gold"):
        compare(first, score(gold[1:], better[1:]))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 4), st.lists(st.integers(0, 4), min_size=1, max_size=3)), min_size=1)
)
def test_auroc_is_the_share_of_pairs_in_the_right_order(families):
    right, wrong = zip(*families, strict=True)
    signs = [np.sign(r - w) for r in right for group in wrong for w in group]
    assert auroc(right, wrong)[0] == pytest.approx(np.mean(signs) / 2 + 0.5, abs=1e-4)


def test_a_long_sentence_is_shown_around_the_mistake():
    gold = GoldDocument("s", "very " * 100 + "old Ada left " + "so " * 100, (GoldMention("Ada", "person"),))
    *_, line = evaluation_lines(score([gold], [Prediction()]), 1)
    assert (line[:12], line[123:135], line[-3:]) == ("    ... very", "old Ada left", "...")
