import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner
from documents.pdf_pages import OTHER_PROSE, PROSE, make_pdf, paragraphs, put, read_pages, scan_of, wrap
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject

from structsense.cli.main import main
from structsense.documents import limits
from structsense.documents.pdf import ocr, reader
from structsense.documents.read import read_document
from structsense.errors import SourceError

EXAMPLE = Path(__file__).parents[3] / "example"


def prose(canvas):
    put(canvas, wrap(PROSE))


def other_prose(canvas):
    put(canvas, wrap(OTHER_PROSE), font="Helvetica", size=14, leading=18)


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)


def test_the_example_is_what_its_script_writes():
    subprocess.run([sys.executable, EXAMPLE / "make_pdf.py", "again.pdf"], check=True)
    document = read_document(EXAMPLE / "hippocampus.pdf")
    assert document.text == read_document("again.pdf").text
    assert document.title == "The hippocampus in memory and disease"
    assert "example document" not in document.text
    offset = document.text.index("Microglia")
    assert (document.page_at(offset), document.section_at(offset)) == (2, "Disease")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (make_pdf(prose, encrypt="secret"), "encrypted"),
        (make_pdf(lambda canvas: None), "empty"),
        (make_pdf(prose)[:300], "damaged"),
        (b"<html>Please sign in</html>", "not a PDF"),
    ],
    ids=["encrypted", "blank", "cut", "html"],
)
def test_an_unreadable_pdf_names_the_cause(data, cause):
    with pytest.raises(SourceError, match=cause):
        reader.read(data)


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 1)
    with pytest.raises(SourceError, match="2 pages, and the limit is 1"):
        read_pages(prose, prose)


def test_a_scan_without_ocr_gives_the_install_command(without_ocr):
    with pytest.raises(SourceError, match=r"scanned.*--extra ocr"):
        read_pages(scan_of(prose))


def test_a_scanned_page_among_others_is_reported_and_a_blank_one_is_not(without_ocr):
    Path("mixed.pdf").write_bytes(make_pdf(prose, scan_of(prose), lambda canvas: None, other_prose))
    document = read_document("mixed.pdf")
    assert document.unread_pages == (2,)
    assert document.page_at(document.text.index("Purkinje")) == 4
    result = CliRunner().invoke(main, ["read", "mixed.pdf"])
    assert (result.exit_code, result.stdout) == (3, document.text)
    assert "Scanned pages were not read: 2." in result.stderr


def test_a_scanned_page_is_read_by_ocr():
    pytest.importorskip("rapidocr")
    document = read_pages(prose, scan_of(other_prose))
    assert paragraphs(document) == [PROSE, OTHER_PROSE]
    assert (document.unread_pages, document.page_at(len(PROSE) + 5)) == ((), 2)


def test_ocr_starts_no_telemetry_and_leaves_the_environment_alone(tmp_path):
    pytest.importorskip("rapidocr")
    Path("scan.pdf").write_bytes(make_pdf(scan_of(other_prose)))
    script = (
        "import os; from structsense.documents.read import read_document; before = dict(os.environ); "
        "assert 'Purkinje' in read_document('scan.pdf').text; assert before == dict(os.environ)"
    )
    subprocess.run([sys.executable, "-c", script], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []  # the runtime's telemetry keeps a device id here


def test_the_doi_is_the_imprints():
    def page(canvas):
        put(canvas, ["The data (doi:10.5061/dryad.1) show that", *wrap(PROSE)])
        put(canvas, "https://doi.org/10.1000/own.42", y=60, size=8)

    assert read_pages(page).doi == "10.1000/own.42"


@pytest.mark.parametrize(
    ("font", "glyph", "drawn", "meant"),
    [("AdvPSMP13", None, "l", "μ"), ("AdvP4C4E74", "/C0", "\x02", "−"), ("Unheard", "/g7", "\x03", "\ufffd")],
)
def test_a_typesetters_symbol_font_is_respelled_or_else_marked(font, glyph, drawn, meant):
    writer = PdfWriter(clone_from=io.BytesIO(make_pdf(lambda canvas: put(canvas, "x", font="Courier"))))
    page = writer.pages[0]
    name, entry = next((k, v) for k, v in page["/Resources"]["/Font"].items() if v["/BaseFont"] == "/Courier")
    entry = entry.get_object()
    entry[NameObject("/BaseFont")] = NameObject(f"/{font}")
    entry[NameObject("/FirstChar")] = NumberObject(0)
    entry[NameObject("/Widths")] = ArrayObject([NumberObject(600)] * 256)
    if glyph:
        differences = ArrayObject([NumberObject(ord(drawn)), NameObject(glyph)])
        entry[NameObject("/Encoding")] = DictionaryObject({NameObject("/Differences"): differences})
    content = page.get_contents()
    content.set_data(f"BT /F1 10 Tf 50 700 Td {name} 10 Tf (25{drawn}55) Tj ET".encode())
    page.replace_contents(content)
    writer.write("symbols.pdf")
    assert read_document("symbols.pdf").text == f"25{meant}55\n"


def test_threads_can_read_side_by_side():
    data = make_pdf(*[prose] * 5)
    with ThreadPoolExecutor(6) as pool:
        texts = {document.text for document in pool.map(reader.read, [data] * 24)}
    assert texts == {"\n\n".join([PROSE] * 5) + "\n"}
