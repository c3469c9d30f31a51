import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.documents.document import Chunk, Span
from structsense.documents.evidence import Mention, locate_mentions, locate_quote
from structsense.documents.read import document_from_text


def locate(text, *mentions):
    mentions = [Mention(mention, "X") if isinstance(mention, str) else mention for mention in mentions]
    return locate_mentions(document_from_text(text), Chunk(0, len(text)), mentions)


def starts(text, *mentions):
    return [[span.start for span in spans] for spans in locate(text, *mentions)]


@pytest.mark.parametrize(
    ("text", "mention", "found"),
    [
        ("The rat ate; a ratio of rats.", "rat", ["rat"]),
        ("Rat brains and a rat.", "rat", ["Rat", "rat"]),
        ("WAS was lost.", "WAS", ["WAS"]),
        ("It was lost.", "WAS", []),
        ("Brca1, BRCA1 and BRCA12.", "BRCA1", ["BRCA1"]),
        ("Neurons and NEURONS.", "neurons", ["Neurons", "NEURONS"]),
        ("the dentate\r\n  gyrus", "dentate gyrus", ["dentate\r\n  gyrus"]),
        ("the hippo-\ncampus", "hippocampus", ["hippo-\ncampus"]),
        ("the hippo\u00adcampus", "hippocampus", ["hippo\u00adcampus"]),
        ("a wild-\ntype mouse", "wild-type", ["wild-\ntype"]),
        ("a wild-type mouse", "wild type", ["wild-type"]),
        ("mossy ﬁbre", "mossy fibre", ["mossy ﬁbre"]),
        ("blood–brain barrier", "blood-brain barrier", ["blood–brain barrier"]),
        ("Alzheimer’s disease", "Alzheimer's disease", ["Alzheimer’s disease"]),
        ("Sjo\u0308gren and cafe\u0301", "Sjögren", ["Sjo\u0308gren"]),
        ("cafe\u0301", "cafe", []),
        ("5 µm", "5 μm", ["5 µm"]),
        ("CD4− and CD4+ cells", "CD4-", ["CD4−"]),
        ("CD4+ cells", "CD4- cells", []),
        ("the cortex¹² is", "cortex", ["cortex"]),
        ("set apart", "a part", []),
        ("海马体位于颞叶，海\n马体很小", "海马体", ["海马体", "海\n马体"]),
        ("检测BDNF基因", "BDNF", ["BDNF"]),
        ("a - b", "-", []),
    ],
)
def test_occurrences(text, mention, found):
    assert [text[start:end] for start, end in locate(text, mention)[0]] == found


def test_the_longest_span_wins():
    assert starts("Nature Methods and Nature.", "Nature", "Nature Methods") == [[19], [0]]


def test_a_mention_that_is_only_nested_or_quoted_there_is_kept():
    assert starts("The mouse cortex.", "mouse", "mouse cortex") == [[4], [4]]
    quoted = Mention("mouse", "SPECIES", "The mouse cortex")
    assert starts("The mouse cortex of a mouse.", quoted, "mouse cortex") == [[4, 22], [4]]


def test_two_meanings_divide_the_occurrences():
    text = "The APC gene is mutated. Patients with APC get polyps. Few patients have APC. We cloned the APC gene."
    gene, disease = Mention("APC", "GENE", "APC gene is"), Mention("APC", "DISEASE", "Patients with APC")
    assert starts(text, gene, disease) == [[4, 92], [39, 73]]
    assert starts(text, Mention("APC", "GENE"), disease) == [[4, 73, 92], [39]]


def test_only_the_chunk_is_searched():
    document = document_from_text("A cell. A cell. A cell.")
    assert locate_mentions(document, Chunk(8, 15), [Mention("cell", "X")]) == [[Span(10, 14)]]


WORDS = st.sampled_from(["cell", "cells", "ﬁbre", "IL-6", "straße", "İzmir", "α", "½", "CD4−", "(a)", "T"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(WORDS, min_size=1, max_size=12), st.data())
def test_a_planted_phrase_is_found_at_its_offsets(words, data):
    first = data.draw(st.integers(0, len(words) - 1))
    phrase = " ".join(words[first : first + data.draw(st.integers(1, 5))])
    text, start = " ".join(words), sum(len(word) + 1 for word in words[:first])
    [spans] = locate(text, phrase)
    assert {text[span.start : span.end] for span in spans} == {phrase}
    assert locate_quote(document_from_text(text), phrase, near=start) == (start, start + len(phrase))


def test_quotes():
    text = 'Cells ﬁre in the “dentate” gyrus. They rest. Cells fire in the "dentate"\ngyrus, at night.'
    document, quote = document_from_text(text), 'cells fire in the "dentate" gyrus'
    assert locate_quote(document, quote) == (0, 32)
    assert locate_quote(document, quote, near=30) == (45, 78)
    assert locate_quote(document, quote, within=Span(1, 70)) is None
    assert locate_quote(document, "They rest ... at night.") == (34, len(text))
    assert locate_quote(document, "at night … They rest") is None
    assert locate_quote(document, '"They rest."') == (34, 43)
    assert [locate_quote(document, nothing) for nothing in ("", "...", "est")] == [None] * 3
