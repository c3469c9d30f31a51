from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.documents.blocks import Rows, assemble
from structsense.documents.chunking import chunk_document, split_chunk
from structsense.documents.document import Chunk
from structsense.documents.read import document_from_text

PIECES = [
    "cell",
    "The",
    "Fig.",
    "end.",
    " ",
    " ",
    "  ",
    "\n",
    "\n\n",
    "海马，",
    "。",
    "x" * 30,
    "\nResults\n",
    "?",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=60).map("".join).filter(str.strip)
CITATIONS = (
    "1. Marr D. Simple memory: a theory for\n   archicortex. Phil Trans 1971;262:23-81.\n"
    "2. Hebb, D. O. (1949). The Organization of Behavior.\n   Wiley."
)


def texts_of(document, chunks):
    return [document.text[chunk.start : chunk.end] for chunk in chunks]


def ink(text):
    return "".join(text.split())


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, st.integers(1, 120))
def test_chunks_hold_all_the_text_once_and_fit(text, size):
    document = document_from_text(text)
    chunks = chunk_document(document, size)
    assert ink("".join(texts_of(document, chunks))) == ink(text)
    assert all(0 < chunk.end - chunk.start <= size for chunk in chunks)
    assert all(one.end <= other.start for one, other in pairwise(chunks))
    for chunk in chunks:
        if halves := texts_of(document, split_chunk(document, chunk)):
            assert all(map(str.strip, halves))
            assert ink("".join(halves)) == ink(text[chunk.start : chunk.end])


def test_chunks_end_at_sentences_and_a_long_sentence_at_a_space():
    document = document_from_text("One is here. Two is too. Three runs on and on and on and on.")
    expected = ["One is here. Two is too.", "Three runs on and on and on", "and on."]
    assert texts_of(document, chunk_document(document, 28)) == expected


def test_rows_keep_their_header():
    document = assemble([Rows([["gene", "note"], *[[f"G{n}", "Up. Then down."] for n in range(4)]])])
    chunks = chunk_document(document, 40)
    assert [chunk.header for chunk in chunks] == ["", "gene | note", "gene | note"]
    assert texts_of(document, chunks)[1] == "G1 | Up. Then down.\nG2 | Up. Then down."
    assert [half.header for half in split_chunk(document, chunks[0])] == ["", "gene | note"]


def test_split_prefers_a_sentence_boundary_and_stops_when_small():
    document = document_from_text("Short one. Then a much longer sentence follows the short one.")
    first, second = split_chunk(document, Chunk(0, len(document.text)))
    assert texts_of(document, [first]) == ["Short one."]
    assert texts_of(document, split_chunk(document, second))[0] == "Then a much longer sentence"
    assert split_chunk(document, first) == []


@pytest.mark.parametrize(
    "after",
    [
        "Appendix A\n\nMore cells.",
        "Figure 1. Cells in 2004, 3-4 days old.",
        "The cells were counted twice. " * 12 + "So.",
    ],
)
def test_references_are_skipped_up_to_where_they_end(after):
    document = document_from_text(f"Cells fire.\n\nReferences\n\n{CITATIONS}\n\n{after}")
    assert texts_of(document, chunk_document(document, 2000)) == ["Cells fire.", after]
    assert texts_of(document, chunk_document(document, 2000, include_references=True)) == [document.text]


def test_prose_under_the_word_references_is_not_skipped():
    document = document_from_text(
        "References\n\nAn electrode on the mastoid has been the reference since 1950."
    )
    assert texts_of(document, chunk_document(document, 2000)) == [document.text]
