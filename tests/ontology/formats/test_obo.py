from structsense.ontology.formats import read_ontology


def test_a_relational_adjective_is_a_related_synonym(tmp_path):
    path = tmp_path / "organs.obo"
    path.write_text(
        '[Term]\nid: X:1\nname: liver\nproperty_value: has_relational_adjective "hepatic" xsd:string\n'
    )
    assert [concept.synonyms for concept in read_ontology(path).concepts] == [(("hepatic", "related"),)]
