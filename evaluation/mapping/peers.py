"""Installing the peers, each in an environment of its own, and running them with no network."""

import json
import os
import subprocess
from pathlib import Path

from structsense.ontology.concepts import Ontology

PEERS = {"text2term": "text2term==4.6.0", "gilda": "gilda==1.6.1"}


def run_peers(work: Path, ontology: Ontology, terms: dict[str, list[str]]) -> dict[str, dict]:
    """Give every peer the same labels and synonyms that we have. Return what `peer.py` writes, by peer."""
    concepts = [
        [concept.curie, concept.iri, concept.label, [synonym.text for synonym in concept.synonyms]]
        for concept in ontology.concepts
        if not concept.obsolete
    ]
    job, answers = work / "job.json", work / "answers.json"
    job.write_text(json.dumps({"concepts": concepts, "terms": terms}))
    environment = {"PATH": os.environ["PATH"], "HOME": str(work), "DO_NOT_TRACK": "1", "PYTHONHASHSEED": "0"}
    results = {}
    for name in PEERS:
        command = [_python(work, name), Path(__file__).with_name("peer.py"), name, job, answers]
        subprocess.run(
            ["unshare", "--map-root-user", "--net", *command], check=True, cwd=work, env=environment
        )
        results[name] = json.loads(answers.read_bytes())
    return results


def _python(work: Path, name: str) -> Path:
    python = work / name / "bin/python"
    if not python.exists():
        subprocess.run(["uv", "venv", "-q", "--no-project", "--python", "3.11", work / name], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "--python", python, PEERS[name]], check=True, cwd=work)
    return python
