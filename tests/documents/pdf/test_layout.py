import io

import pytest
from documents.pdf_pages import OTHER_PROSE, PROSE, paragraphs, put, read_pages, wrap
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

from structsense.documents.pdf import reader
from structsense.documents.pdf.hyphens import Joiner

LINES = wrap(PROSE)


def test_columns_are_read_in_order_even_when_drawn_row_by_row():
    def page(canvas):
        put(canvas, "A study of two columns and the long title above them", y=740, size=18)
        for row in range(4):
            put(canvas, LINES[row], y=700 - 12 * row)
            put(canvas, LINES[4 + row :][: 9 if row == 3 else 1], x=310, y=700 - 12 * row)

    document = read_pages(page)
    assert paragraphs(document) == ["A study of two columns and the long title above them", PROSE]
    assert document.title == "A study of two columns and the long title above them"


def test_an_abstracts_short_last_line_stays_with_it():
    def page(canvas):
        put(canvas, wrap(OTHER_PROSE, 95), y=750)
        put(canvas, LINES[:4])
        put(canvas, LINES[4:], x=310)

    assert paragraphs(read_pages(page)) == [OTHER_PROSE, PROSE]


def test_a_line_that_overhangs_the_gutter_does_not_mix_the_columns():
    def page(canvas):
        put(canvas, [LINES[0], f"{LINES[1]} overhanging it", *LINES[2:5]])
        put(canvas, LINES[5:], x=310)

    assert paragraphs(read_pages(page)) == [PROSE.replace(LINES[1], f"{LINES[1]} overhanging it")]


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize(("alignment", "leading", "indent"), [(0, 12, 0), (4, 12, 12), (0, 24, 24)])
def test_flowing_text_comes_back_word_for_word(columns, alignment, leading, indent):
    body = ParagraphStyle("b", alignment=alignment, leading=leading, firstLineIndent=indent)
    body.spaceAfter = 0 if indent else 8
    heading = ParagraphStyle("h", fontName="Helvetica-Bold", spaceBefore=10, keepWithNext=True)
    titles = [f"{number}. Findings of study {number}" for number in range(1, 13)]
    texts = [text for title in titles for text in (title, PROSE, OTHER_PROSE)]

    def margins(canvas, template):
        put(canvas, "Smith et al. / Journal of Tests 12 (2020)", y=770, size=9)
        put(canvas, f"Page {template.page}", x=290, y=30, size=9)

    file, width = io.BytesIO(), 520 / columns
    frames = [Frame(40 + width * index, 60, width, 690) for index in range(columns)]
    template = BaseDocTemplate(file, pagesize=(600, 800))
    template.addPageTemplates(PageTemplate(frames=frames, onPage=margins))
    template.build([Paragraph(text, heading if text in titles else body) for text in texts])
    document = reader.read(file.getvalue())
    assert paragraphs(document) == texts
    assert [section.title for section in document.sections] == titles


def test_a_footnote_and_a_caption_come_after_the_sentence_they_interrupt_and_keep_their_pages():
    def first(canvas):
        put(canvas, LINES[:4], y=200)
        put(canvas, "* Corresponding author, in Glasgow.", y=130, size=8)

    def figure(canvas):
        put(canvas, "Figure 1. Mossy fibres in section.", y=300)

    document = read_pages(first, figure, lambda canvas: put(canvas, LINES[4:]))
    assert paragraphs(document) == [
        PROSE,
        "* Corresponding author, in Glasgow.",
        "Figure 1. Mossy fibres in section.",
    ]
    pages = [
        document.page_at(document.text.index(word)) for word in ("Granule", "Glasgow", "Mossy", "regions")
    ]
    assert pages == [1, 1, 2, 3]


def test_identical_pages_lose_none_of_their_body():
    def page(canvas):
        put(canvas, wrap(OTHER_PROSE) * 15, y=770)

    assert read_pages(page, page, page).text.count("Purkinje cells") == 45


def test_a_manuscripts_line_numbers_are_dropped():
    def page(canvas):
        put(canvas, [str(number) for number in range(21, 21 + len(LINES))], x=20, leading=24)
        put(canvas, LINES, x=70, leading=24)

    assert paragraphs(read_pages(page)) == [PROSE]


def test_a_running_head_close_above_double_spaced_text_is_dropped():
    lines = wrap(PROSE, 100)

    def page(part):
        return lambda canvas: put(canvas, ["Smith, manuscript", *part], y=760, leading=24)

    assert paragraphs(read_pages(page([*lines, *lines[:2]]), page([*lines[2:], *lines])))[1] == PROSE


def test_a_sideways_stamp_stays_out_of_the_text_and_a_sideways_page_is_read():
    def stamped(canvas):
        put(canvas, LINES)
        canvas.rotate(90)
        put(canvas, "Preprint, not yet reviewed", x=600, y=-30)

    def sideways(canvas):
        canvas.rotate(90)
        put(canvas, wrap(OTHER_PROSE), x=100, y=-200)

    assert paragraphs(read_pages(stamped, sideways)) == [PROSE, "Preprint, not yet reviewed", OTHER_PROSE]


def test_greek_and_raised_numbers_are_kept():
    file = io.BytesIO()
    template = BaseDocTemplate(file)
    template.addPageTemplates(PageTemplate(frames=[Frame(40, 60, 500, 690)]))
    text = (
        "Aβ and Ca<super>2+</super> at 10<super>-5</super> M ± 2 harm the cortex<super>12,13</super> of rats."
    )
    template.build([Paragraph(text)])
    assert reader.read(file.getvalue()).text == "Aβ and Ca2+ at 10⁻⁵ M ± 2 harm the cortex¹²,¹³ of rats.\n"


def test_chinese_lines_join_without_a_space():
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    lines = ["海马体是大脑边缘系统的一部分，在记忆形成中起重要作用的颗粒", "细胞位于齿状回。"]
    assert paragraphs(read_pages(lambda canvas: put(canvas, lines, font="STSong-Light"))) == ["".join(lines)]


def test_the_reference_list_ends_at_an_appendix_and_a_cited_doi_is_not_the_documents():
    def page(canvas):
        put(canvas, LINES)
        put(canvas, "References", y=580, font="Times-Bold")
        put(
            canvas,
            ["1. Marr D. Simple memory. Phil Trans 1971;262:23-81.", "doi:10.1098/rstb.1971.0078"],
            y=560,
        )
        put(canvas, "Further recordings", y=520, font="Times-Bold")
        put(canvas, wrap(OTHER_PROSE), y=500)

    document = read_pages(page)
    [references] = [section for section in document.sections if section.is_references]
    assert document.text[references.start : references.end].endswith("rstb.1971.0078")
    assert document.section_at(document.text.index("Purkinje")) == "Further recordings"
    assert document.doi is None


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["the hippo-", "campus"], "the hippocampus"),
        (["CTb-", "labelled cells"], "CTb-labelled cells"),
        (["IL-", "6 levels"], "IL-6 levels"),
        (["voltage-", "gated channels"], "voltage-gated channels"),
        (["well-", "known"], "well-known"),
        (["anti-", "body"], "antibody"),
        (["pre-", "and postsynaptic"], "pre- and postsynaptic"),
        (
            ["the blood-", "brain barrier, a blood-brain barrier"],
            "the blood-brain barrier, a blood-brain barrier",
        ),
        (["non-", "linear, or nonlinear"], "nonlinear, or nonlinear"),
        (["pages 10–", "20"], "pages 10–20"),
        (["at https://example.org/a-", "b"], "at https://example.org/a-b"),
    ],
)
def test_hyphens_at_line_ends(lines, joined):
    assert Joiner(lines).join(lines) == joined
