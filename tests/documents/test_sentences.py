import pytest

from structsense.documents.read import document_from_text


@pytest.mark.parametrize(
    "sentences",
    [
        ["Smith et al. (2004) showed it in Fig. 2 and Figs. 3A.", "Rats got 5 mg i.p. Ketamine at noon."],
        ["Mice got it i.p. (Sigma, St. Louis, MO) daily.", "Cat. No. 12 was used, e.g. In vitro."],
        ["J. R. Smith met Dr. Jones.", "p53 was lost.", "E. coli grew vs. Controls."],
        ["It took approx. 5 days.[1,2]", "It grew.¹²", "Did it?", "“Yes.”", "Good."],
        ["We gave vitamin D.", "The rats lived."],
        ["A ends here .", "B begins ."],
        ["海马很重要。", "它在颞叶！", "对吗？"],
        ["1. First item has 2.5 mg."],
    ],
)
def test_sentences_end_only_where_they_should(sentences):
    document = document_from_text(" ".join(sentences))
    assert [document.text[start:end] for start, end in document.sentences] == sentences


def test_a_wrapped_line_does_not_end_a_sentence_but_a_heading_or_an_item_does():
    wrapped = "The granule cells that we recorded were found in the\nDentate gyrus of rats"
    document = document_from_text(f"Results\n{wrapped}\n\nno full stop\n- one\n- two")
    found = [document.text[start:end] for start, end in document.sentences]
    assert found == ["Results", wrapped, "no full stop", "- one", "- two"]


def test_sentence_at():
    document = document_from_text("  One here. Two there.\n")
    assert [document.sentence_at(offset) for offset in (0, 11, 12, 22)] == [
        (2, 11),
        (2, 11),
        (12, 22),
        (12, 22),
    ]
