import pytest
from samples import by_text, plain_config
from scripted import failure

from structsense.app import ConfigError

DOUBTFUL = {"source_text": "Granule neurons sit beside astrocytes.", "skip_alignment_llm": False}


@pytest.fixture
def doubtful(server):
    server.entities = {"Granule neurons": "CELL_TYPE", "astrocytes": "CELL_TYPE"}


def choose(concept):
    return lambda call: {"choices": [{"id": number, "concept": concept} for number in call.numbered]}


def test_the_config_scopes_a_label(run):
    scopes = {"GENE": "MONDO", "cell_type": "none"}
    entities = by_text(run(plain_config(alignment_task={"ontologies": scopes})))
    assert [entities[text]["curie"] for text in ("SCN1A", "astrocytes", "mouse")] == [
        "MONDO:0100135",
        None,
        "NCBITaxon:10090",
    ]


def test_an_unknown_ontology_is_named(run):
    with pytest.raises(ConfigError, match="UBERON"):
        run(plain_config(alignment_task={"ontologies": ["UBERN"]}))


def test_an_outage_is_a_failure_and_not_a_missing_match(run, server, monkeypatch):
    monkeypatch.setenv("LOCAL_CONCEPT_MAPPING_URL", server.url)
    answer = server.answer
    server.answer = lambda call: failure(400, "broken") if "/map/" in call.path else answer(call)
    result = run(api_key="sk-secret")
    assert {entity["concept_mapping_status"] for entity in result["entities"]} == {"failed"}
    assert result["errors"][0]["stage"] == "alignment_task"
    assert "sk-secret" not in str([call for call in server.calls if "/map/" in call.path])


def test_the_agent_is_asked_only_about_doubts_and_its_choice_counts(run, server, doubtful):
    server.scripts["alignment"] = choose("CL:0001031")
    entities = by_text(run(**DOUBTFUL))
    (call,) = server.calls_of("alignment")
    assert list(call.numbered.values()) == ['"Granule neurons" CELL_TYPE']
    assert DOUBTFUL["source_text"] in call.material
    chosen = entities["Granule neurons"]
    assert (chosen["curie"], chosen["concept_mapping_provenance"]) == ("CL:0001031", "alignment_agent")
    assert entities["astrocytes"]["concept_mapping_provenance"] == "tool"


def test_the_agent_may_choose_none(run, server, doubtful):
    server.scripts["alignment"] = choose("none")
    assert by_text(run(**DOUBTFUL))["Granule neurons"]["concept_mapping_status"] == "no_match"


def test_an_id_that_no_ontology_offered_is_never_taken(run, server, doubtful):
    server.scripts["alignment"] = choose("CL:9999999")
    result = run(**DOUBTFUL)
    assert "CL:9999999" not in str(result)
    assert "keep the ranking's answer" in result["errors"][0]["error"]
