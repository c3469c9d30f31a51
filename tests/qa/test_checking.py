import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qa_samples import BRANDT, NORDLYS, QUESTION, finish

from structsense.graph.model import Passage, Source
from structsense.qa.checking import Checker
from structsense.qa.evidence import Excerpt
from structsense.qa.settings import QASettings

TEXTS = {
    "Orla Brandt": BRANDT,
    "Nordlys Labs": NORDLYS,
    "Trial": "Rapamycin extended the lifespan of 1,200 mice by 0.5 years. It did not alter their weight.",
    "Tavi Roon": "Tavi Roon is a poet who lives in Oslo.",
    "海獭": "海獭吃海胆。",
}
MICE = "What does rapamycin do to mice?"
EXTENDED = "Rapamycin extended the lifespan"


def shown():
    excerpts = {
        n: Excerpt(Passage(n, n, title, text, 0, len(text)), Source(n, title, "document", title, ""))
        for n, (title, text) in enumerate(TEXTS.items(), 1)
    }
    for excerpt in excerpts.values():
        excerpt.shown = set(excerpt.document.sentences)
    return excerpts


def cited(question, answer, *claims):
    return checker(question).cited(answer, finish(answer, *claims)["claims"])


def checker(question):
    return Checker(question, shown(), QASettings(), lambda word: word.lower().endswith(("mycin", "formin")))


@pytest.mark.parametrize("drug", ["metformin", "insulin"])
def test_a_claim_cannot_borrow_its_subject_from_the_question(drug):
    claim = f"{drug.title()} extended the lifespan of mice."
    verdict = cited(f"Does {drug} extend the lifespan of mice?", "yes", (claim, EXTENDED))
    assert (verdict.claims, verdict.rejected[0].reason) == (
        (),
        f"the cited text does not say: {drug.title()}",
    )


@pytest.mark.parametrize(
    ("claim", "quote", "reason"),
    [
        ("Rapamycin extends the lifespan of 1200 mice.", "rapamycin  EXTENDED ... mice", None),
        ("Rapamycin does not alter weight in mice.", "It did not alter their weight.", None),
        (
            "Rapamycin extends lifespan.",
            "Rapamycin doubled the lifespan",
            "its quote is in none of the sources",
        ),
        ("Rapamycin shortened the lifespan of mice.", EXTENDED, "the cited text does not say: shortened"),
        (
            "Rapamycin extended the lifespan of 1,200 mice by 5 years.",
            EXTENDED,
            "the cited text does not say: 5",
        ),
        (
            "Rapamycin never extended lifespan of 1,200 mice by 0.5 years",
            EXTENDED,
            "it denies what the cited text does not deny",
        ),
        ("It did alter their weight.", "alter their weight", "the cited text denies it"),
        (
            "Rapamycin extends lifespan.",
            "Tavi Roon is a poet",
            "the cited text does not say: Rapamycin, extends, lifespan",
        ),
    ],
)
def test_a_claim_must_be_what_its_quote_says(claim, quote, reason):
    verdict = cited(MICE, claim, (claim, quote))
    assert [fault.reason for fault in verdict.rejected[:1]] == ([reason] if reason else [])
    assert verdict.answer == ("" if reason else claim)


def test_true_claims_do_not_carry_another_answer():
    verdict = cited(QUESTION, "Oslo", ("Orla Brandt founded Nordlys Labs.", "she founded Nordlys Labs"))
    assert (verdict.claims, verdict.rejected[0].reason) == ((), "the cited text does not say: Oslo")


def test_a_true_claim_about_something_else_is_no_answer():
    verdict = cited(QUESTION, "Oslo", ("Tavi Roon lives in Oslo.", "who lives in Oslo"))
    assert verdict.rejected[0].reason == "the cited text is not about what the question asks"


def test_a_false_claim_is_dropped_and_the_rest_stand():
    verdict = cited(MICE, "extends lifespan", (EXTENDED, EXTENDED), ("Rapamycin cures cancer.", EXTENDED))
    assert [text for text, _ in verdict.claims] == [EXTENDED]
    assert [fault.text for fault in verdict.rejected] == ["Rapamycin cures cancer."]


@pytest.mark.parametrize(
    ("question", "answer", "titles"),
    [
        (QUESTION, "Aarhus", ["Nordlys Labs", "Orla Brandt"]),
        (QUESTION, "Oslo", []),
        (QUESTION, "Copenhagen", []),
        (QUESTION, "Orla Brandt", []),
        (QUESTION, "Unknown.", []),
        (QUESTION, "yes", []),
        ("When did Lea Marsh found Nordlys Labs?", "1981", []),
        ("Does Nordlys Labs sell yeast?", "No.", ["Nordlys Labs"]),
        ("Who is a poet, Orla Brandt or Tavi Roon?", "Tavi Roon", ["Tavi Roon", "Orla Brandt"]),
        ("Are Tavi Roon and Lea Marsh both poets?", "yes", []),
        ("By how much did rapamycin extend the lifespan of mice?", "0.5 years", ["Trial"]),
        ("By how much did metformin extend the lifespan of mice?", "0.5 years", []),
        ("What does Nordlys Labs sell?", "yeast", []),
        ("What does Nordlys Labs not sell?", "yeast", ["Nordlys Labs"]),
        ("海獭吃什么？", "海胆", ["海獭"]),
    ],
)
def test_a_bare_answer_needs_a_chain_of_sentences(question, answer, titles):
    verdict = checker(question).bare(answer)
    assert [quote.excerpt.heading for _, quotes in verdict.claims for quote in quotes] == titles


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(max_size=30), st.integers(0, len(BRANDT)), st.integers(0, len(BRANDT)))
def test_a_number_that_no_source_has_is_never_supported(text, start, end):
    answer = f"{text} 4711"
    assert not cited(QUESTION, answer, (answer, BRANDT[start:end])).claims
    assert not checker(QUESTION).bare(answer).claims
