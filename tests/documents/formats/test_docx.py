import docx
from documents.pdf_pages import paragraphs
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from structsense.documents.read import read_document

REVISED = f"""<w:p {nsdecls("w")}><w:r><w:t>TNF-</w:t><w:sym w:font="Symbol" w:char="F061"/></w:r>
<w:del><w:r><w:delText> fell</w:delText></w:r></w:del><w:ins><w:r><w:t> rose by 10</w:t></w:r></w:ins>
<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>2</w:t></w:r><w:r><w:t>.</w:t>
<w:footnoteReference w:id="2"/></w:r></w:p>"""
NOTES = f"""<w:footnotes {nsdecls("w")}><w:footnote w:id="0"><w:p/></w:footnote>
<w:footnote w:id="2"><w:p><w:r><w:t>In mice.</w:t></w:r></w:p></w:footnote></w:footnotes>"""


def test_headings_lists_tables_revisions_and_notes():
    word = docx.Document()
    word.add_heading("Cytokines", 0)
    word.add_heading("What we saw", 1)._p.addnext(parse_xml(REVISED))
    for item in ("Sleep", "Appetite"):
        word.add_paragraph(item, "List Number")
    table = word.add_table(3, 2)
    for (row, column), text in {(0, 0): "Area", (0, 1): "n", (1, 1): "4", (2, 1): "5"}.items():
        table.cell(row, column).text = text
    table.cell(1, 0).merge(table.cell(2, 0)).text = "CA1"
    word.add_paragraph("References")
    word.add_paragraph("Marr D. Simple memory. Phil Trans 1971;262:23-81. doi:10.1098/rstb.1971.0078")
    notes = Part(
        PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, NOTES.encode(), word.part.package
    )
    word.part.relate_to(notes, RELATIONSHIP_TYPE.FOOTNOTES)
    word.save("paper.docx")

    document = read_document("paper.docx")
    assert paragraphs(document)[:6] == [
        *("Cytokines", "What we saw", "TNF-α rose by 10².[^2]", "1. Sleep", "2. Appetite"),
        "Area | n\nCA1 | 4\nCA1 | 5",
    ]
    assert paragraphs(document)[-1] == "[^2] In mice."
    sections = [(section.title, section.is_references) for section in document.sections]
    assert sections == [("What we saw", False), ("References", True), ("Notes", False)]
    assert (document.title, document.doi) == ("Cytokines", None)
