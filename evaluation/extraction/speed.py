"""The time that `evaluate` takes on a saved result, as a whole process, for small and large generated gold."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from run import print_row

from structsense.documents.document import Span
from structsense.documents.read import document_from_text
from structsense.facts.findings import Findings
from structsense.facts.mentions import entities_at
from structsense.facts.writing import RunFacts, write_result
from structsense.schemas.schema import Schema

COMMAND = Path(sys.executable).with_name("structsense-cli")
LABELS = [f"kind{number}" for number in range(15)]
MENTIONS_A_SENTENCE = 5


def sentences(mentions):
    chance = random.Random(0)
    for _ in range(mentions // MENTIONS_A_SENTENCE):
        text, spans = "We saw", []
        for name in chance.sample(range(20_000), MENTIONS_A_SENTENCE):
            text += chance.choice([" the ", " near ", " and then "])
            spans.append([len(text), len(text := f"{text}Name{name}"), LABELS[name % len(LABELS)]])
        yield {"text": f"{text}.", "entities": spans}


def joined(rows):
    spans, offset = [], 0
    for row in rows:
        spans += [[start + offset, end + offset, label] for start, end, label in row["entities"]]
        offset += len(row["text"]) + 1
    return {"text": " ".join(row["text"] for row in rows), "entities": spans}


def result_for(whole):
    """A tenth of the mentions are missed, and a tenth mislabelled."""
    document, findings = document_from_text(whole["text"]), Findings()
    for number, (start, end, label) in enumerate(whole["entities"]):
        if number % 10:
            label = LABELS[0] if number % 10 == 1 else label
            findings.entities += entities_at(document, [Span(start, end)], label, {})
    schema = Schema("any", {"type": "object"}, "ner")
    return write_result(findings, document, schema, RunFacts("extractor", {}, {}, 0, False))


def main():
    print_row("Mentions", "Gold", "Wall s", "CPU s", "Peak MB")
    print_row(*["---"] * 5)
    for mentions in (500, 100_000):
        rows = list(sentences(mentions))
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "result.json").write_text(json.dumps(result_for(joined(rows))))
            for shape, gold in {"one document": joined(rows), "sentences, anchored by quote": rows}.items():
                Path(folder, "gold.json").write_text(json.dumps(gold))
                started, arguments = time.perf_counter(), ["evaluate", "result.json", "--gold", "gold.json"]
                process = subprocess.Popen([COMMAND, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
                _, process.returncode, usage = os.wait4(process.pid, 0)
                if process.returncode:
                    raise SystemExit("`evaluate` failed.")
                wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
                print_row(f"{mentions:,}", shape, f"{wall:.1f}", f"{cpu:.1f}", usage.ru_maxrss // 1024)


if __name__ == "__main__":
    main()
