import json
import subprocess
import sys
from pathlib import Path

import pytest
from samples import ROOT

from structsense.facts.format import Result


@pytest.mark.real_model
def test_the_whole_pipeline_runs_on_a_real_model_and_the_default_ontologies():
    command = [Path(sys.executable).with_name("structsense-cli"), "extract", "--config", "ner"]
    command += [
        "--model",
        "local/HuggingFaceTB/SmolLM2-360M-Instruct",
        "--source",
        ROOT / "example" / "hippocampus.pdf",
    ]
    result = Result.model_validate(
        json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    )
    assert len(result.entities) >= 5
    for entity in result.entities:
        assert result.document.text[entity.start : entity.end] == entity.entity
        assert entity.judge_score is None  # this model was measured to judge little better than chance
    assert result.judge_informative == {"entities": False}
    assert any(entity.curie for entity in result.entities)
    assert {place.page for entity in result.entities for place in entity.occurrences} == {1, 2}
