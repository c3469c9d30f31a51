import pytest
from documents.pdf_pages import PROSE, paragraphs, put, read_pages, wrap
from reportlab.platypus import Table

ITEMS = [
    ["How often have you\nhad these problems?", "Not\nat all", "Several\ndays", "Nearly\nevery day"],
    ["1. Trouble sleeping", "0", "1", "2"],
    ["2. Losing the thread of what other people\nare saying", "0", "1", "2"],
    ["3. Feeling tired", "0", "1", "2"],
]


@pytest.mark.parametrize(
    "style",
    [
        [("GRID", (0, 0), (-1, -1), 0.5, "black")],
        *([("VALIGN", (1, 1), (-1, -1), edge)] for edge in ("TOP", "BOTTOM")),
    ],
)
def test_a_questionnaire_has_an_item_a_line_with_or_without_a_grid(style):
    def page(canvas):
        table = Table(ITEMS, style=style, colWidths=[230, 70, 70, 70])
        table.wrapOn(canvas, 500, 500)
        table.drawOn(canvas, 50, 500)

    document = read_pages(page)
    assert document.text.splitlines() == [" | ".join(row).replace("\n", " ") for row in ITEMS]
    assert document.tables[0].header.endswith("Several days | Nearly every day")


def test_a_table_under_two_columns_is_not_cut_at_their_gutter():
    rows = [["Region", "Cells", "Length", "Mice"], ["CA1", "120", "3.5", "4"], ["CA3", "98", "", "5"]]

    def page(canvas):
        put(canvas, wrap(PROSE)[:4])
        put(canvas, wrap(PROSE)[4:], x=310)
        put(canvas, "Table 1. Counts", y=600)
        canvas.line(50, 595, 550, 595)
        for index, column in enumerate(zip(*rows, strict=True)):
            put(canvas, column, x=50 + 140 * index, y=580)

    assert paragraphs(read_pages(page)) == [PROSE, "Table 1. Counts", "\n".join(map(" | ".join, rows))]


def test_form_fields_show_their_labels_options_and_values():
    def page(canvas):
        form = canvas.acroForm
        put(canvas, ["Your name", "Dominant hand", "Do you smoke?", "Sleep"], leading=60)
        form.textfield(name="f1", tooltip="Name", value="Ada", x=200, y=695, height=16)
        form.choice(name="hand", value="left", options=["left", "right"], x=200, y=635, height=16)
        form.checkbox(name="smoker", checked=False, x=200, y=575, size=14)
        form.radio(name="sleep", value="good", selected=False, x=200, y=515, size=14)
        form.radio(name="sleep", value="poor", selected=True, x=300, y=515, size=14)

    assert paragraphs(read_pages(page)) == [
        "Your name [Name: Ada]",
        "Dominant hand [hand: left (options: left, right)]",
        "Do you smoke? [☐ smoker]",
        "Sleep [☐ sleep: good] [☒ sleep: poor]",
    ]
