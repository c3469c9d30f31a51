"""Check that the client in structsense 0.0.5 gets from `serve` what `map_terms` gives.

python evaluation/service/old_client.py PYTHON_OF_AN_ENVIRONMENT_WITH_STRUCTSENSE_0_0_5
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from serving import serving

from structsense.mapping import map_terms

TERMS = ["neurons", "hippocampus", "Parkinson's disease", "mice", "T cell, regulatory", "COCO"]
CLIENT = """
import json, sys
from utils.conceptmappinglocal import ConceptMappingLocalTool
print(json.dumps(ConceptMappingLocalTool()._run(text=sys.argv[1:], max_results=1)))
"""
QUIET = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "OTEL_SDK_DISABLED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
}


def main() -> None:
    with serving() as url, tempfile.TemporaryDirectory() as folder:
        variables = {"HOME": folder, "LOCAL_CONCEPT_MAPPING_URL": url, "OPENROUTER_API_KEY": "not-a-key"}
        printed = subprocess.check_output(
            [Path(sys.argv[1]).absolute(), "-c", CLIENT, *TERMS],
            cwd=folder,
            env={"PATH": os.environ["PATH"], **QUIET, **variables},
        )
    answers = json.loads(printed.splitlines()[-1])
    for result in map_terms(TERMS):
        term, expected = result["term"], next((match["ontology_id"] for match in result["matches"]), None)
        print(f"{term}: {answers[term]}")
        if answers[term]["ontology_id"] != expected:
            raise SystemExit(f"Expected {expected}.")


if __name__ == "__main__":
    main()
