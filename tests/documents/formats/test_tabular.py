import datetime
from pathlib import Path

import openpyxl
import pytest

from structsense.documents.formats import delimited, packages, records
from structsense.documents.read import read_document
from structsense.errors import SourceError

CLEAN = "gene | note\nBDNF | up, then down\nAPOE | 1,5\n"


@pytest.mark.parametrize(
    "text",
    [
        'gene,note\nBDNF,"up, then down"\nAPOE,"1,5"',
        "gene;note\r\nBDNF;up, then down\r\n\r\n;\r\nAPOE;1,5\r\n",
        "\ufeffgene\tnote\t\nBDNF\tup, then down\t\nAPOE\t1,5\t\n",
        'sep=,\n,gene, note\n,BDNF, "up,\nthen down"\n,APOE,"1,5"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert delimited.read(text.encode()).text == CLEAN


def test_a_title_row_is_not_the_header():
    document = delimited.read(b"Genes of interest,,\n\ngene,note,n\nBDNF,up,3\n")
    assert document.text == "Genes of interest\n\ngene | note | n\nBDNF | up | 3\n"
    assert document.tables[0].header == "gene | note | n"


def test_one_column_keeps_its_commas_and_a_stray_quote_swallows_nothing():
    assert delimited.read(b"note\nup, then down\nflat\n").text == "note\nup, then down\nflat\n"
    assert delimited.read(b'a,b\n"5 inch,x\n6,"y, z"\n').text == 'a | b\n"5 inch | x\n6 | y, z\n'


def test_every_sheet_is_read_as_it_is_shown(monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["id", "share", "day", "dose", "ok"])
    book.active.append([7, 0.125, datetime.date(2024, 2, 1), 0.1 + 0.2, True])
    book.active["A2"].number_format, book.active["B2"].number_format = "000", "0.0%"
    book.create_sheet("Empty")
    book.create_sheet("Genes")["C5"] = "BDNF"
    book.save("book.xlsx")
    document = read_document("book.xlsx")
    assert (
        document.text
        == "Sheet\n\nid | share | day | dose | ok\n007 | 12.5% | 2024-02-01 | 0.3 | TRUE\n\nGenes\n\nBDNF\n"
    )
    assert document.section_at(document.text.index("BDNF")) == "Genes"
    monkeypatch.setattr(packages, "MAX_UNPACKED_BYTES", Path("book.xlsx").stat().st_size)
    with pytest.raises(SourceError, match="unpacks to"):
        read_document("book.xlsx")


@pytest.mark.parametrize(
    "text", ['[{"a": 1.50, "b": "x"}, {"b": "\\u03b1"}]', '{"a": 1.50, "b": "x"}\n\n{"b": "α"}\n']
)
def test_flat_records_are_a_table(text):
    assert records.read(text.encode()).text == "a | b\n1.50 | x\n| α\n"


def test_nested_json_keeps_every_value_under_its_name():
    text = '{"paper": {"title": "Cells", "title": "Again", "tags": ["a", "b"], "open": true, "doi": null}}'
    expected = ["paper.title: Cells", "paper.title: Again", "paper.tags: a; b", "paper.open: true"]
    assert records.read(text.encode()).text.strip().split("\n\n") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"a": 1}\n{"a": }', "line 2"), ("[" * 300 + "]" * 300, "nested"), ("[" * 100_000, "nested")],
    ids=["invalid", "deep", "very deep"],
)
def test_bad_json(text, cause):
    with pytest.raises(SourceError, match=cause):
        records.read(text.encode())
