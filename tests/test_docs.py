"""Run the examples of the README and the manual, page by page, with the scripted model in place of `local`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from samples import ROOT

from structsense.cli.main import COMMANDS, main
from structsense.facts.format import Result

PAGES = [ROOT / "README.md", ROOT / "example" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: .*-->\n)?```(bash|python)\n((?s:.*?))```")
DRAFT = {"records": [{"name": "things", "many": True, "fields": [{"name": "name", "type": "string"}]}]}
QUESTIONNAIRE = {
    "items": [{"question": "Trouble falling asleep", "responseOptions": [{"name": "Never", "value": 0}]}]
}


def runnable(page):
    return [
        (language, code) for skipped, language, code in BLOCK.findall(page.read_text("utf-8")) if not skipped
    ]


def extract(call):
    asked = call.prompt.rpartition("JSON of this form: ")[2]
    return (
        None if asked.startswith('{"entities"') else QUESTIONNAIRE if asked.startswith('{"activity"') else {}
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if runnable(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_examples_run(page, server, ontologies):
    server.scripts = {
        "extraction": extract,
        "pick": {"schema": "new"},
        "draft": DRAFT,
        "feedback": {"remove": [1]},
    }
    for folder in ("example", "config_template"):
        shutil.copytree(ROOT / folder, folder)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "OPENAI_BASE_URL": server.url,
    }
    for language, code in runnable(page):
        code = re.sub(r'(--model |model="|extract\.py )local\b', r"\1openai/scripted", code).replace(
            "uv run ", ""
        )
        interpreter = ["bash", "-euo", "pipefail"] if language == "bash" else [sys.executable]
        done = subprocess.run([*interpreter, "-c", code], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_in_the_manual(name):
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    command = main.get_command(None, name)
    options = [p.opts for c in (command, *getattr(command, "commands", {}).values()) for p in c.params]
    assert [
        names for names in options if names[0].startswith("-") and not any(n in manual for n in names)
    ] == []


def test_the_published_json_schema_is_current_and_its_examples_fit():
    published = json.loads((ROOT / "docs" / "result.schema.json").read_text("utf-8"))
    assert published == Result.model_json_schema(), "Run: uv run python docs/results/make.py"
    examples = [json.loads(path.read_text("utf-8")) for path in (ROOT / "docs" / "results").glob("*.json")]
    for example in examples:
        jsonschema.validate(example, published)
    assert len({example["task_type"] for example in examples}) == 7
