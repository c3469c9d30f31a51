import gzip
from pathlib import Path

import pytest

from structsense.errors import SourceError
from structsense.ontology.concepts import Concept, Synonym
from structsense.ontology.formats import read_ontology

CLEAN = 'id,label,synonyms,parent\n1,assay,,\n2,"maze, élevé",EPM|plus maze,1\n'
CONCEPTS = [
    Concept("lab:1", "urn:structsense:lab:1", "assay"),
    Concept(
        "lab:2",
        "urn:structsense:lab:2",
        "maze, élevé",
        (Synonym("EPM"), Synonym("plus maze")),
        parents=("lab:1",),
    ),
]


def load(content, file_name="lab.csv", **options):
    Path(file_name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_ontology(file_name, **options).concepts)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode()),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        "Our assays;;;\n;;;\nTerm ID;Preferred name;Aliases;is_a\n"
        '1;assay\n\n2;"maze, élevé" ;"EPM; plus maze";1',
        "NAME\tSynonym 1\tSynonym 2\tCode\tParent\nassay\t-\tN/A\t1\n"
        "maze, élevé\tEPM\tplus maze\t2\t1\n".encode("utf-16"),
        'id,label,synonym,parent\n1,assay\n2,"maze, élevé",EPM,1\n2,,plus maze\n',
    ],
    ids=["clean", "gzip", "bom", "old", "title", "columns", "rows"],
)
def test_the_ways_people_save_a_table_give_the_same_concepts(content):
    assert load(content) == CONCEPTS


@pytest.mark.parametrize("header", ["", "Term\n"])
@pytest.mark.parametrize("file_name", ["lab.csv", "lab.txt"])
def test_labels_alone_will_do(header, file_name):
    concepts = load(f"{header}open field\nmaze, elevated\nCD4:CD8\nNone\n", file_name)
    assert [concept.label for concept in concepts] == ["open field", "maze, elevated", "CD4:CD8", "None"]
    assert (concepts[0].curie, concepts[2].curie) == ("lab:open_field", "lab:CD4%3ACD8")


def test_identifiers_scopes_and_replacements():
    neuron, old = load(
        "curie,iri,label,broad synonyms,alt ids,obsolete,replaced by\n"
        "CL:0000540,,neuron,cell,CL:1,no,\nX:2,https://lab.example/2,nerve unit,,,Yes,CL:0000540\n"
    )
    assert neuron[1:5] == (
        "http://purl.obolibrary.org/obo/CL_0000540",
        "neuron",
        (("cell", "broad"),),
        ("CL:1",),
    )
    assert (old.iri, old.obsolete, old.replaced_by) == ("https://lab.example/2", True, "CL:0000540")


def test_what_is_left_out_or_doubtful_is_said():
    notes = []
    load('My list\nname,label,synonyms,notes\nx,maze,"EPM, plus maze",y\n', notify=notes.append)
    assert notes == [
        "Left out these columns: name, notes.",
        "Left out what stands above the header: My list",
        "'EPM, plus maze' is read as one synonym. To list several, put | or ; between them.",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("nummer,begriff\n1,Labyrinth\n", "no column is headed `label`"),
        ("id,label\n1,maze\n1,rotarod\n", "line 3 gives the ID of 'maze' to 'rotarod'"),
        ("id,label\n1,maze, elevated\n", "line 2 .* more cells than the header"),
        ('id,label\n1,"maze\n2,rotarod\n', "line 2 cannot be split"),
        ("id,label\n1,maze\n2,\n", "lab:2 has no label"),
        ("label,synonyms\n,EPM\n", "line 2 has neither"),
        ("label,obsolete\nmaze,soon\n", "line 2 has 'soon' for obsolete"),
        ("id,label\n", "no named concept"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_place(content, cause):
    with pytest.raises(SourceError, match=cause):
        load(content)
