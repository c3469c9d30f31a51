import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mock_http import mock_server
from pyoxigraph import RdfFormat, parse, serialize

from structsense.errors import SourceError
from structsense.ontology.concepts import Concept, Synonym
from structsense.ontology.formats import obo, rdf, read_ontology, reading, streams

PURL = "http://purl.obolibrary.org/obo/"

OBO = r"""format-version: 1.2
data-version: zoo/releases/2026-01-02/zoo.owl
ontology: zoo

[Term]
id: GO:1
name: imported process

[Term]
id: ZOO:1
name: bête ! a comment
alt_id: ZOO:9
synonym: "the \"beast\"" EXACT [PMID:1] {source="x"}
synonym: "creature" RELATED []
synonym: "thing" BROAD PLURAL []
synonym: "cub" NARROW []
xref: not a valid line {

[Term]
id: ZOO:2
name: obsolete animal
is_a: ZOO:1 {source="x"} ! bête
is_obsolete: true
replaced_by: ZOO:1

[Typedef]
id: ZOO:3
name: eats
"""
PREFIXES = """@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
"""
TURTLE = (
    PREFIXES
    + r"""
obo:zoo.owl a owl:Ontology; owl:versionIRI <http://purl.obolibrary.org/obo/zoo/releases/2026-01-02/zoo.owl> .
obo:GO_1 a owl:Class; rdfs:label "imported process" .
obo:ZOO_1 a owl:Class; rdfs:label "bête"; o:hasAlternativeId "ZOO:9"; o:hasExactSynonym "the \"beast\"";
  o:hasRelatedSynonym "creature"; o:hasBroadSynonym "thing"; o:hasNarrowSynonym "cub";
  rdfs:subClassOf owl:Thing, [a owl:Restriction] .
obo:ZOO_2 a owl:Class; rdfs:label "obsolete animal"; rdfs:subClassOf obo:ZOO_1; owl:deprecated true;
  obo:IAO_0100001 obo:ZOO_1 .
obo:ZOO_9 a owl:Class; owl:deprecated true; obo:IAO_0100001 obo:ZOO_1 .
obo:ZOO_3 a owl:ObjectProperty; rdfs:label "eats" .
"""
)
NAMES = {'the "beast"': "Exact", "creature": "Related", "thing": "Broad", "cub": "Narrow"}
ALT_ID = {"pred": "http://www.geneontology.org/formats/oboInOwl#hasAlternativeId", "val": "ZOO:9"}
REPLACEMENT = {"pred": PURL + "IAO_0100001", "val": PURL + "ZOO_1"}
GRAPH = {
    "id": PURL + "zoo.owl",
    "meta": {"version": PURL + "zoo/releases/2026-01-02/zoo.json"},
    "nodes": [
        {"id": PURL + "GO_1", "lbl": "imported process", "type": "CLASS"},
        {
            "id": PURL + "ZOO_1",
            "lbl": "bête",
            "meta": {
                "synonyms": [{"pred": f"has{scope}Synonym", "val": text} for text, scope in NAMES.items()],
                "basicPropertyValues": [ALT_ID],
            },
        },
        {
            "id": PURL + "ZOO_2",
            "lbl": "obsolete animal",
            "meta": {"deprecated": True, "basicPropertyValues": [REPLACEMENT]},
        },
        {"id": PURL + "ZOO_3", "lbl": "eats", "type": "PROPERTY"},
    ],
    "edges": [{"sub": PURL + "ZOO_2", "pred": "is_a", "obj": PURL + "ZOO_1"}],
}
FORMS = {
    "obo": OBO.encode(),
    "obo from Windows": OBO.replace("\n", "\r\n").encode("utf-8-sig"),
    "json": json.dumps({"graphs": [GRAPH]}).encode(),
    "turtle": TURTLE.encode("utf-8-sig"),
    **{
        str(syntax): serialize(parse(TURTLE, RdfFormat.TURTLE), format=syntax)
        for syntax in (RdfFormat.RDF_XML, RdfFormat.N_TRIPLES, RdfFormat.JSON_LD)
    },
}
CONCEPTS = [
    Concept(
        "ZOO:1",
        PURL + "ZOO_1",
        "bête",
        tuple(sorted(Synonym(text, scope.lower()) for text, scope in NAMES.items())),
        alt_ids=("ZOO:9",),
    ),
    Concept(
        "ZOO:2", PURL + "ZOO_2", "obsolete animal", parents=("ZOO:1",), obsolete=True, replaced_by="ZOO:1"
    ),
]


def load(content, file_name="file", **options):
    Path(file_name).write_bytes(content if isinstance(content, bytes) else content.encode())
    ontology = read_ontology(Path(file_name), **options)
    return ontology._replace(concepts=list(ontology.concepts))


def xml(doctype, label):
    return f"""<?xml version="1.0"?><!DOCTYPE rdf:RDF [{doctype}]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="http://www.w3.org/2004/02/skos/core#">
<s:Concept rdf:about="http://example.org/stars/1"><s:prefLabel>{label}</s:prefLabel></s:Concept></rdf:RDF>"""


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_ontology(form, pack):
    notes = []
    ontology = load(pack(FORMS[form]), notify=notes.append)
    assert (ontology.name, ontology.version, ontology.concepts) == ("zoo", "2026-01-02", CONCEPTS)
    assert "(1 GO)" in notes[0]


def test_imported_classes_can_be_kept_and_a_compilation_is_kept_whole():
    assert len(load(OBO, keep_imported=True).concepts) == 3
    assert len(load(OBO.replace("ontology: zoo", "ontology: mixed")).concepts) == 3


def test_a_subset_is_named_after_its_file_and_a_missing_version_is_a_checksum():
    subset = OBO.replace("ontology: zoo", "ontology: zoo/subsets/pets").replace("data-version", "remark")
    ontology = load(subset, "zoo pets.obo")
    assert (ontology.name, ontology.version[:7], ontology.concepts) == ("zoo_pets", "sha256:", CONCEPTS)
    assert load(subset, name="mine").name == "mine"


def test_obo_of_other_ages_and_habits():
    [concept] = load(
        "idspace: L http://lab.example/terms/\n[Term]\nname: 2-{[x]amino}ethanol {y}\nid: L:1\n"
        'exact_synonym: "old" []\nsynonym: "unscoped" []\nproperty_value: skos:altLabel "other" xsd:string'
    ).concepts
    assert (concept.iri, concept.label) == ("http://lab.example/terms/1", "2-{[x]amino}ethanol {y}")
    assert concept.synonyms == (("old", "exact"), ("other", "exact"), ("unscoped", "related"))


def test_any_obo_name_survives_escaping_and_block_boundaries(monkeypatch):
    monkeypatch.setattr(obo, "_BLOCK", 7)

    @settings(derandomize=True, deadline=None, max_examples=60, database=None)
    @given(st.from_regex(r'[a-zé!{}"\\=:\[\]]+( [a-z!{}"\\=]+){0,3}', fullmatch=True))
    def check(name):
        escaped = "".join("\\" + char if char in '!{}"\\' else char for char in name)
        [concept] = load(f'[Term]\nid: A:1\nname: {escaped} ! note\nsynonym: "{escaped}x" EXACT []').concepts
        assert (concept.label, concept.synonyms[0].text) == (name, name + "x")

    check()


def test_skos_prefers_english_and_keeps_namespaces_apart():
    first, second = load(
        PREFIXES
        + """<http://a.example/t/1> a skos:Concept; skos:prefLabel "Etoile"@fr, "Star"@en;
             skos:hiddenLabel "Satr"; xl:altLabel [xl:literalForm "Sun"@en] .
           <http://b.example/t/1> a skos:Concept; skos:prefLabel "Nova"; skos:broader <http://a.example/t/1>;
             <http://b.example/core#deprecated> true ."""
    ).concepts
    assert (first.curie, first.label) == ("t:1", "Star")
    assert first.synonyms == (("Etoile", "exact"), ("Satr", "related"), ("Sun", "exact"))
    assert second.curie != first.curie and second.parents == ("t:1",) and second.obsolete


def test_an_owl_file_of_ones_own_needs_no_labels():
    ontology = load(
        PREFIXES
        + """<http://lab.example/mice> a owl:Ontology; owl:versionInfo "1.2" .
           <http://lab.example/mice#OpenField_test> a owl:Class . obo:CL_1 a owl:Class; rdfs:label "cell" ."""
    )
    assert (ontology.name, ontology.version) == ("mice", "1.2")
    assert [(c.curie, c.label) for c in ontology.concepts] == [("mice:OpenField_test", "Open Field test")]


def test_short_xml_entities_are_expanded():
    assert load(xml('<!ENTITY a "red"><!ENTITY b "&a; giant">', "&b;")).concepts[0].label == "red giant"


NESTED = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(5))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (xml(NESTED, "&e5;"), "entity in it expands past the limit"),
        (xml(f"<!-- {NESTED} -->", "star"), "entity in it expands past the limit"),
        (xml('<!ENTITY e SYSTEM "other.txt">', "&e;"), "entity that is not plain text"),
        (xml("", "star").removesuffix("</rdf:RDF>"), "XML is cut short"),
        (gzip.compress(FORMS["obo"], mtime=0)[:-30], "gzip data is cut short"),
        (FORMS["json"][:-30], "not valid JSON"),
        (FORMS["turtle"][:-30], "not valid Turtle"),
        ('{"graphs": ' + "[" * 100_000, "not valid JSON"),
        ('{"terms": []}', "not an OBO Graph"),
        ('<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
        ("Prefix(:=<http://example.org/>)", "functional"),
        ("<!DOCTYPE html><html>", "web page"),
        (b"PK\x03\x04", "save the sheet as CSV"),
        (" \n", "empty"),
        ("format-version: 1.2\n", "no named concept"),
        ("[Term]\nname: cat", "'cat' has no `id:`"),
        ("[Term]\nid: A:1\nname: cat\nid: A:2\nname: dog", "with no `.Term.` line"),
        (OBO.encode("cp1252"), "Save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(content, cause):
    with pytest.raises(SourceError, match=f"Cannot read file: .*{cause}"):
        load(content)


@pytest.mark.parametrize(
    ("module", "limit", "content"),
    [
        (streams, "MAX_BYTES", gzip.compress(FORMS["obo"] + b"\n" * 20_000)),
        (obo, "MAX_STATEMENT_BYTES", "[Term]\nname: " + "a" * 5_000_000),
        (rdf, "MAX_STATEMENT_BYTES", xml("", "a" * 50_000)),
    ],
    ids=["file", "line", "statement"],
)
def test_size_limits(monkeypatch, module, limit, content):
    monkeypatch.setattr(module, limit, 10_000)
    with pytest.raises(SourceError, match="over the limit"):
        load(content)


def test_a_missing_file_is_not_taken_for_an_id():
    with pytest.raises(SourceError, match=r"cl\.obo: there is no such file"):
        read_ontology("cl.obo")


@pytest.fixture
def site(monkeypatch):
    pages = {
        "/obo/zoo.owl": (302, b"", {"Location": "/release"}),
        "/release": gzip.compress(FORMS["RDF/XML"]),
        "/cut.obo": (200, FORMS["obo"][:200], {"Content-Length": len(FORMS["obo"])}),
    }
    with mock_server(lambda request: pages.get(request.path, (404, b""))) as mock:
        monkeypatch.setattr(reading, "FOUNDRY", f"{mock.url}/obo/")
        yield mock


def test_a_url_is_followed_and_recorded_without_its_key(site):
    ontology = read_ontology(f"{site.url}/obo/zoo.owl?apikey=secret")
    assert (ontology.source, list(ontology.concepts)) == (f"{site.url}/obo/zoo.owl", CONCEPTS)
    assert site.requests[0].params == {"apikey": "secret"}


def test_an_id_is_fetched_as_obo_or_else_as_owl(site):
    ontology = read_ontology("ZOO")
    assert (ontology.name, list(ontology.concepts)) == ("ZOO", CONCEPTS)
    assert [request.path for request in site.requests] == ["/obo/zoo.obo", "/obo/zoo.owl", "/release"]


def test_a_packaged_copy_comes_first_and_says_so(site):
    notes = []
    assert read_ontology("pato", notify=notes.append).name == "PATO"
    assert "packaged copy of PATO" in notes[0] and site.requests == []


@pytest.mark.parametrize(
    ("path", "cause"), [("/gone?apikey=secret", "HTTP 404"), ("/cut.obo", "download failed")]
)
def test_a_failed_download(site, path, cause):
    with pytest.raises(SourceError, match=cause) as error:
        read_ontology(site.url + path)
    assert "secret" not in str(error.value)
