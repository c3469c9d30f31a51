"""Time `export` of a result with 10,000 mentions in each format, as a whole command.

uv run python evaluation/export/speed.py [FOLDER]
"""

import hashlib
import json
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MENTIONS = 10_000
SUFFIXES = ("csv", "xlsx", "jsonl", "jsonld", "ttl", "sssom.tsv", "html")


def make_result(distinct):
    """A sentence a mention. Every entity has a concept and a score."""
    generator, sentences, entities, offset = random.Random(0), [], {}, 0
    for number in range(MENTIONS):
        key = number % distinct
        name, iri = f"protein P{key}", f"http://purl.obolibrary.org/obo/PR_{key:09}"
        sentence = (
            f"In trial {number}, {name} was found in the cells that lie along the outer edge of the tissue."
        )
        start = sentence.index(name)
        span = {"start": offset + start, "end": offset + start + len(name)}
        concept = {"ontology_id": iri, "curie": f"PR:{key:09}", "ontology_label": name, "ontology": "PR"}
        concept |= {"concept_score": 0.9, "matched_name": name, "concept_mapping_status": "mapped"}
        entity = {"id": key + 1, "entity": name, "label": f"LABEL_{key % 8}", **span, **concept}
        entity |= {"judge_score": round(generator.random(), 2), "occurrences": []}
        place = {"start": start, "end": start + len(name), "sentence": sentence, "page": offset // 3000 + 1}
        place |= {"global_start": span["start"], "global_end": span["end"]}
        entities.setdefault(key, entity)["occurrences"].append(place)
        sentences.append(sentence + (" " if number % 5 else "\n\n"))
        offset += len(sentences[-1])
    text = "".join(sentences)
    document = {"name": "large.pdf", "title": None, "doi": None, "sections": [], "text": text}
    document |= {
        "sha256": hashlib.sha256(text.encode()).hexdigest(),
        "page_starts": [*range(0, offset, 3000)],
    }
    usage = {"calls": 0, "cached_calls": 0, "input_tokens": 0, "output_tokens": 0, "cost": 0}
    result = {"format_version": 1, "task_type": "ner", "entities": list(entities.values()), "usage": usage}
    result |= {"rejected": [], "errors": [], "warnings": [], "verification": {}, "models": {}}
    return result | {"elapsed_time": 0, "schema": {}, "document": document}


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(folder):
    command = Path(sys.executable).with_name("structsense-cli")
    for distinct in (1_000, MENTIONS):
        source = folder / f"{distinct}.json"
        source.write_text(json.dumps(make_result(distinct)))
        for suffix in SUFFIXES:
            target, before = folder / f"{distinct}.{suffix}", cpu_seconds()
            subprocess.run([command, "export", source, "-o", target], check=True)
            spent, size = cpu_seconds() - before, target.stat().st_size / 1e6
            print(f"{distinct:>6,} entities  {suffix:<10} {spent:5.2f} CPU s  {size:5.1f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
