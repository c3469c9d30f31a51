import os

import pytest

OUR_VARIABLES = (
    "STRUCTSENSE_",
    "OPENROUTER_",
    "OPENAI_",
    "BIOPORTAL_",
    "LOCAL_CONCEPT_",
    "CONCEPT_MAPPING_",
    "MAX_CONCEPT_",
    "SKIP_",
    "DIRECT_",
    "AGENT_MAX_",
    "ENABLE_",
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep every test away from the developer's data folder, keys and settings."""
    for name in [name for name in os.environ if name.startswith(OUR_VARIABLES)]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("STRUCTSENSE_HOME", str(folder))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    return folder
