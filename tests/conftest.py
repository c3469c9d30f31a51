import asyncio
import json
import os
import shutil

import jsonschema
import pytest
from samples import ENTITIES, ONTOLOGIES, TEXT, plain_config
from scripted import ScriptedServer

from structsense.app import StructSenseFlow
from structsense.facts.format import Result
from structsense.ontology.store import OntologyStore

OUR_VARIABLES = (
    "STRUCTSENSE_",
    "OPENROUTER_",
    "OPENAI_",
    "BIOPORTAL_",
    "LOCAL_CONCEPT_",
    "CONCEPT_MAPPING_",
    "MAX_CONCEPT_",
    "TAVILY_",
    "WIKIPEDIA_",
    "NEO4J_USERNAME",
    "NEO4J_PASSWORD",
    "NEO4J_DATABASE",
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


@pytest.fixture
def server(monkeypatch):
    """A scripted model that knows the entities of `TEXT`. Retries wait only a moment."""
    monkeypatch.setattr("structsense.llm.connection.FIRST_WAIT", 0.01)
    with ScriptedServer(ENTITIES) as scripted:
        yield scripted


@pytest.fixture(scope="session")
def indexed_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("indexed")
    store = OntologyStore(folder)
    for name in store.pending():
        store.remove(name)
    for ontology in ONTOLOGIES:
        store.add(ontology)
    return folder


@pytest.fixture
def ontologies(indexed_home, home):
    """Small stand-ins for the default ontologies, which take most of a minute to prepare."""
    for folder in indexed_home.iterdir():
        shutil.copytree(folder, home / folder.name, copy_function=os.link, dirs_exist_ok=True)


@pytest.fixture
def make_flow(server, ontologies):
    def make(config=None, **arguments):
        config = config or plain_config()
        arguments = {
            "source_text": None if "source" in arguments else TEXT,
            "base_url": server.url,
            **arguments,
        }
        return StructSenseFlow(config, config, config, **arguments)

    return make


@pytest.fixture
def run(make_flow):
    """Run the whole pipeline against the scripted model, and check that the result is of the published form."""

    def run_flow(config=None, feedback=None, preloaded=None, **arguments):
        flow = make_flow(config, **arguments)
        result = asyncio.run(flow.information_extraction_task(None, None, feedback, preloaded))
        jsonschema.validate(json.loads(json.dumps(result, allow_nan=False)), Result.model_json_schema())
        return result

    return run_flow
