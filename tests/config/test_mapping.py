import pytest

from structsense.config.environment import Environment
from structsense.config.mapping import mapping_settings, reranking_endpoint
from structsense.errors import ConfigError
from structsense.ontology.records import MappingSettings


def test_the_default_is_the_embedded_index_and_a_model_key_is_never_a_mapping_key():
    model_only = {"OPENROUTER_API_KEY": "sk-or-1", "OPENAI_API_KEY": "sk-2", "OPENROUTER_MODEL": "a/b"}
    assert mapping_settings(Environment(model_only)) == MappingSettings()


def test_every_variable_is_read():
    variables = {
        "CONCEPT_MAPPING_BACKEND": "BioPortal",
        "LOCAL_CONCEPT_MAPPING_URL": "http://localhost:8000/",
        "LOCAL_CONCEPT_MAPPING_API_KEY": "k1",
        "LOCAL_CONCEPT_MAPPING_MODEL": "a/b",
        "LOCAL_CONCEPT_MAPPING_TIMEOUT": "5",
        "MAX_CONCEPT_MAPPING_RESULTS": "3",
        "BIOPORTAL_URL": "https://portal.example",
        "BIOPORTAL_API_KEY": "k2",
        "BIOPORTAL_REQUEST_INTERVAL": "1.5",
        "BIOPORTAL_BACKOFF_AFTER_429": "4",
        "CONCEPT_MAPPING_CACHE_SIZE": "10",
    }
    assert mapping_settings(Environment(variables)) == MappingSettings(
        "bioportal",
        None,
        "http://localhost:8000",
        "k1",
        "a/b",
        5,
        3,
        "https://portal.example",
        "k2",
        1.5,
        4,
        10,
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CONCEPT_MAPPING_BACKEND", "locale"),
        ("LOCAL_CONCEPT_MAPPING_URL", "localhost:8000"),
        ("LOCAL_CONCEPT_MAPPING_URL", "http://localhost:port"),
        ("MAX_CONCEPT_MAPPING_RESULTS", "21"),
        ("BIOPORTAL_API_KEY", "secret\nkey"),
    ],
)
def test_a_wrong_value_names_its_variable(name, value):
    with pytest.raises(ConfigError, match=name) as error:
        mapping_settings(Environment({name: value}))
    assert "secret" not in str(error.value)


ROUTER = {"OPENROUTER_API_KEY": "sk-or-1"}


@pytest.mark.parametrize(
    ("model", "variables", "expected"),
    [
        ("openai/gpt-4o", ROUTER, ("openrouter.ai", "openai/gpt-4o", "sk-or-1")),
        (
            "openrouter/a/b",
            {**ROUTER, "LOCAL_CONCEPT_MAPPING_API_KEY": "token"},
            ("openrouter.ai", "a/b", "sk-or-1"),
        ),
        ("a/b", {"LOCAL_CONCEPT_MAPPING_API_KEY": "sk-or-2"}, ("openrouter.ai", "a/b", "sk-or-2")),
        ("openai/gpt-4o", {"OPENAI_API_KEY": "sk-3"}, ("api.openai.com", "gpt-4o", "sk-3")),
        ("ollama/qwen", ROUTER, ("localhost:11434", "qwen", None)),
        (
            "openrouter/a/b",
            {**ROUTER, "LOCAL_CONCEPT_MAPPING_MODEL_URL": "http://gpu/v1"},
            ("gpu", "a/b", None),
        ),
    ],
)
def test_the_reranking_model_gets_only_its_own_key(model, variables, expected):
    endpoint = reranking_endpoint(model, Environment(variables))
    assert (endpoint.host, endpoint.model, endpoint.api_key) == expected
