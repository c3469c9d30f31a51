import csv
import json
import re
from pathlib import Path

import pytest
from export.samples import BRAIN, FAILED_LOOKUP, RUNS, concept
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from structsense.export import export_result
from structsense.export.characters import visible
from structsense.facts.format import Result


def rows_of(result, suffix="csv", **options):
    export_result(result, f"r.{suffix}", **options)
    with Path(f"r.{suffix}").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="," if suffix == "csv" else "\t"))


def sheets_of(result):
    export_result(result, "r.xlsx")
    sheets = {sheet.title: list(sheet.values) for sheet in load_workbook("r.xlsx")}
    return {
        name: [dict(zip(head, row, strict=True)) for row in rows] for name, (head, *rows) in sheets.items()
    }


@pytest.mark.parametrize("name", ["entities", "stage_file"])
@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_a_row_for_each_occurrence(sample, name, suffix):
    rows = rows_of(sample(name), suffix)
    assert [row["table"] for row in rows] == ["entities"] * 7 + ["key_terms"]
    assert [row["entity"] for row in rows[:3]] == ["dentate gyrus", "dentate gyrus", "SEPT2"]
    assert all(BRAIN[int(row["start"]) : int(row["end"])] == row["entity"].lstrip("'") for row in rows)


def test_key_terms_with_no_details_are_kept(sample):
    result = sample("stage_file")
    del result["key_term_details"]
    assert (rows_of(result)[-1]["entity"], rows_of(result)[-1]["start"]) == ("Memory", "")


def test_a_failed_lookup_differs_from_no_match_and_no_score_from_a_score(sample):
    result = sample("unjudged")
    result["entities"][0] |= concept() | {"judge_score": 0.0, "remarks": "wrong"}
    result["entities"][1] |= FAILED_LOOKUP
    result["entities"][2] |= {"ontology_id": None, "concept_mapping_status": "no_match"}
    shown = [
        (row["curie"], row["concept_mapping_status"], row["judge_score"]) for row in rows_of(result)[1:4]
    ]
    assert shown == [("UBERON:0001885", "mapped", "0.0"), ("", "failed", ""), ("", "no_match", "")]


def test_a_record_keeps_its_fields_marks_and_evidence(sample):
    result = sample("nested")
    result["trials"][0]["evidence"][0] |= concept()
    result["trials"][0]["evidence"][0]["quotes"][0]["page"] = 4
    (row,) = rows_of(result)
    assert (row["name"], row["name.curie"], row["dose.mg"]) == ("ALPHA", "UBERON:0001885", "10")
    assert (row["page_"], row["page"], row["inferred"]) == ("front", "4", "page")
    assert json.loads(row["arms"]) == [{"who": "adults", "places": ["Oslo"]}]
    assert row["conflicts"] == "dose.mg: 20, quoted as “20” (354-356)"
    assert row["evidence"].startswith("name: “ALPHA” (p. 4, 4-9), “ALPHA” (337-342) | page: “The ALPHA trial")
    assert row["'=odd name/é"] == "trial"


def test_a_value_changed_in_the_file_loses_its_evidence(sample):
    result = sample("nested")
    result["trials"][0]["name"] = "BETA"
    (row,) = rows_of(result)
    assert row["name"] == "BETA" and "name: “ALPHA”" not in row["evidence"]


def test_one_file_holds_every_kind_of_record(sample):
    result = sample("news") | {"stage_outputs": {"tone": {"mood": "calm"}}}
    loose, person, other = rows_of(result)
    assert (loose["table"], loose["headline"], loose["places"]) == ("fields", "Bridge opens", '["Bergen"]')
    assert (person["table"], person["name"], person["role"]) == ("people", "Ida Berg", "Mayor")
    assert (other["name"], other["value"]) == ("stage_outputs", '{"tone": {"mood": "calm"}}')
    assert rows_of(sample("resources"))[0]["mentions.datasets"] == '["MouseSet"]'


def test_relations_name_their_entities_which_have_a_table_of_their_own(sample):
    result = sample("relations")
    assert [(row["head.entity_id"], row["tail"]) for row in rows_of(result)] == [
        ("1", "COX1"),
        ("1", "headache"),
    ]
    assert {row["entity"] for row in rows_of(result, table="entities")} == {"Aspirin", "COX1", "headache"}


def test_a_partial_result_says_so(sample):
    assert rows_of(sample("partial"))[0]["partial"] == "true"
    name, errors = next(iter(sheets_of(sample("partial")).items()))
    assert name == "errors" and "too odd" in errors[0]["error"]


@pytest.mark.parametrize("name", RUNS)
def test_a_workbook_has_every_quote_and_every_rejection(sample, name):
    result = Result.model_validate(saved := sample(name))
    sheets = sheets_of(saved)
    assert [
        (row["field"], row["quote"], row["inferred"], row["conflict"]) for row in sheets.get("evidence", ())
    ] == [
        (proof.field, quote.quote, proof.inferred, proof in record.conflicts)
        for _, record in result.records()
        for proof in record.evidence + record.conflicts
        for quote in proof.quotes
    ]
    assert len(sheets.get("entities", ())) == sum(len(entity.occurrences) for entity in result.entities)
    assert [row["reason"] for row in sheets["rejected"]] == [entry.reason for entry in result.rejected]
    assert len(sheets["errors"]) == len(result.errors)


def test_workbook_cells_stay_text(sample):
    result = sample("entities")
    texts = ["=1+1", "{=A1}", "SEPT2", "007", "1E5", "#N/A", "http://a.example/", "<r><t>a&b</t></r>", " a "]
    result["warnings"] = [*texts, "bell\x07"]
    result["entities"][0]["accession"] = 12345678901234567890
    assert sheets_of(result)["entities"][0]["accession"] == "12345678901234567890"
    cells = load_workbook("r.xlsx")["warnings"]["A"][1:]
    assert [cell.value for cell in cells] == [*texts, "bell␇"]
    assert {(cell.data_type, cell.number_format, cell.hyperlink) for cell in cells} == {("s", "@", None)}


def test_a_long_cell_goes_on_in_further_columns(sample):
    result = sample("empty") | {"warnings": ["short", "🧠a" * 20_000]}
    assert "further columns" in export_result(result, "r.xlsx")[0]
    parts = sheets_of(result)["warnings"][1].values()
    assert "".join(parts) == result["warnings"][1]
    assert max(len(part.encode("utf-16-le")) // 2 for part in parts) <= 32_767


def test_any_key_makes_a_sheet(sample):
    result = sample("nested")
    keys = ["History", "about", "a/b:[c]", "A/B:[C]", "x" * 40, "x" * 41, "'"]
    sheets = sheets_of(result | dict.fromkeys(keys, result["trials"]))
    assert sum(rows[0].get("name") == "ALPHA" for rows in sheets.values() if rows) == len(keys) + 1
    assert {"name": "partial", "value": False} in sheets["about"]


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.text(st.sampled_from("=+-@' \t\r\n\",;a1\x00\x1b＝"), min_size=1, max_size=6),
    st.sampled_from(["csv", "tsv"]),
)
def test_no_csv_cell_is_a_formula_and_the_text_can_be_had_back(sample, text, suffix):
    (row,) = rows_of(sample("empty") | {"warnings": [text]}, suffix, table="warnings")
    assert not row["warning"].lstrip().startswith(("=", "+", "-", "@", "＝"))
    assert re.sub(r"^'(?='*\s*[=+\-@＝])", "", row["warning"]) == visible(text)
