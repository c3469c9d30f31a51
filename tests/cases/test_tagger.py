import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.cases.lessons import correct_case
from structsense.cases.store import CaseStore
from structsense.cases.tagger import _trained, open_tagger
from structsense.crew.second_opinion import revise
from structsense.documents.document import Chunk
from structsense.documents.read import document_from_text
from structsense.facts.grounding import ground_reply
from structsense.schemas.repository import SchemaRepository
from structsense.search.embedder import shared_embedder

PEOPLE = ["Marie Curie", "Alan Turing", "Rosalind Franklin", "Niels Bohr", "Ada Lovelace", "Max Planck"]
CITIES = ["Paris", "London", "Berlin", "Vienna", "Oslo", "Madrid"]
FRAMES = [
    "{} worked in {} for years.",
    "Later {} moved to {} by train.",
    "The letter from {} reached {} late.",
]


def lessons():
    triples = random.Random(0).sample(list(product(FRAMES, PEOPLE, CITIES)), 60)
    return [
        correct_case(
            "entities",
            frame.format(person, city),
            {"entities": [{"entity": person, "label": "person"}, {"entity": city, "label": "city"}]},
        )
        for frame, person, city in triples
    ]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return CaseStore("tagged", tmp_path_factory.mktemp("tagged"))


@pytest.fixture(scope="module")
def tagger(store):
    return open_tagger(store, lessons())


def revised(tagger, store, text, proposed):
    return set(tagger.revise(text, proposed, shared_embedder(home=store.home)))


def test_it_mends_a_label_and_a_boundary_drops_a_stray_and_adds_a_miss(tagger, store):
    text = "Later Lise Meitner moved to Rome by train."
    right = {("Lise Meitner", "person"), ("Rome", "city")}
    assert revised(tagger, store, text, [("Later Lise Meitner", "person"), ("Rome", "person")]) == right
    assert revised(tagger, store, text, [("moved", "city")]) == right


def test_a_label_that_no_case_has_is_let_be(tagger, store):
    proposed = [("Rome", "empire"), ("train", "vehicle")]
    assert revised(tagger, store, "Later Lise Meitner moved to Rome by train.", proposed) == {
        ("Lise Meitner", "person"),
        *proposed,
    }


def test_too_few_cases_give_no_tagger(store):
    assert open_tagger(store, lessons()[:14]) is None


def test_it_is_read_back_from_the_disk(tagger, store, monkeypatch):
    _trained.cache_clear()
    monkeypatch.setattr("structsense.cases.tagger._train", lambda *_: pytest.fail("trained again"))
    assert (open_tagger(store, lessons()).kinds.weights == tagger.kinds.weights).all()


WORDS = [*PEOPLE[:2], *CITIES[:2], "moved", "to", ",", ".", "\n", "海马", "🧠", "\u200b", "x" * 400, "a-b"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=12), st.data())
def test_every_proposal_is_kept_or_rejected_and_every_entity_is_in_the_text(tagger, store, words, data):
    document = document_from_text("So " + " ".join(words))
    chunk, schema = Chunk(0, len(document.text)), SchemaRepository(store.home).load("entities")
    mention = st.fixed_dictionaries(
        {"entity": st.sampled_from(words), "label": st.sampled_from(["person", "city", "new"])}
    )
    findings = ground_reply(
        document, chunk, {"entities": data.draw(st.lists(mention, max_size=4))}, schema, "s"
    )
    before = {(entity.text, entity.label) for entity in findings.entities}
    revise(document, chunk, findings, tagger, shared_embedder(home=store.home), "s")
    after = {(entity.text, entity.label) for entity in findings.entities}
    assert before <= after | {(entry.item["entity"], entry.item["label"]) for entry in findings.rejected}
    assert all(
        document.text[slice(*span)] == entity.text for entity in findings.entities for span in entity.spans
    )
