"""LangExtract on the same model and the same sentences."""

import json
import os
import runpy
import subprocess
import tempfile
from pathlib import Path

from endpoint import serving
from platformdirs import user_cache_path

from structsense.gold.records import GoldMention
from structsense.quality.records import Prediction
from structsense.quality.scoring import score


def covering_examples(train):
    """Return few sentences that show every label between them."""
    unseen = {mention.label for document in train for mention in document.mentions}
    chosen = []
    while unseen:
        chosen.append(max(train, key=lambda d: (len(unseen & {m.label for m in d.mentions}), -len(d.text))))
        unseen -= {mention.label for mention in chosen[-1].mentions}
    return chosen


def run_langextract(python, model, gold, train, labels):
    """Return each document's mentions, and the server's tally."""
    examples = [
        (d.text, [(m.text, m.label) for m in sorted(d.mentions, key=lambda m, d=d: d.text.find(m.text))])
        for d in covering_examples(train)
    ]
    with serving(model) as (base_url, tally), tempfile.TemporaryDirectory() as home:
        job = {"base_url": base_url, "labels": labels, "examples": examples, "texts": [d.text for d in gold]}
        finished = subprocess.run(
            [python, Path(__file__).with_name("langextract_job.py")],
            input=json.dumps(job).encode(),
            stdout=subprocess.PIPE,
            # None of the user's keys or settings reaches the peer.
            env={"PATH": os.defpath, "HOME": home, "OTEL_SDK_DISABLED": "true", "HF_HUB_OFFLINE": "1"},
            check=True,
        )
    tally["examples"] = len(examples)
    found = [
        tuple(GoldMention(document.text[start:end], label, start, end) for start, end, label in spans)
        for document, spans in zip(gold, json.loads(finished.stdout), strict=True)
    ]
    return found, tally


def evaluate_langextract(labelled, model, peers=None):
    peers = (peers or user_cache_path("structsense-benchmarks")).resolve()
    python = peers / "langextract" / "bin" / "python"
    if not python.exists():
        peers.mkdir(parents=True, exist_ok=True)
        runpy.run_path(Path(__file__).parents[1] / "pipeline" / "install.py")["install"]("langextract", peers)
    found, tally = run_langextract(python, model, labelled.gold, labelled.train, labelled.settings["labels"])
    evaluation = score(labelled.gold, [Prediction(mentions) for mentions in found], name="LangExtract")
    evaluation.notes.append(
        f"{tally['examples']} examples, {tally['prompt_tokens']:,} tokens in, {tally['completion_tokens']:,} out. "
        f"{tally['length']} replies were cut off, and {tally['refused']} requests refused."
    )
    return evaluation
