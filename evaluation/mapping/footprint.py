"""The time and memory of whole mapping processes, from an empty data folder. Linux only.

python evaluation/mapping/footprint.py DATA
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAP = """
import json, sys
from structsense.ontology.embedded import EmbeddedMapper
from structsense.ontology.records import Query
lookups = EmbeddedMapper().map([Query(term) for term in json.loads(sys.argv[1])])
print(sum(bool(lookup.matches) for lookup in lookups), "answered")
"""
ADD_TAXONOMY = """
from structsense.ontology.builtin import packaged_ontology
from structsense.ontology.store import OntologyStore
print(OntologyStore().add(packaged_ontology("NCBITaxon")).concept_count, "concepts")
"""


def measure(title: str, home: str, code: str, terms: list[str]) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-c", code, json.dumps(terms)]
    with subprocess.Popen(
        command, env=os.environ | {"STRUCTSENSE_HOME": home}, stdout=subprocess.PIPE
    ) as child:
        said = child.stdout.read().decode().strip()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{title} failed.")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"| {title} | {wall:.2f} | {cpu:.2f} | {usage.ru_maxrss // 1024} | {said} |", flush=True)


def mentions(data: Path, count: int) -> list[str]:
    texts = set()
    for path in (data / "mentions").glob("*.tsv"):
        with path.open(encoding="utf-8") as file:
            texts.update(row[0] for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return sorted(texts)[:: len(texts) // count][:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--defaults_only", action="store_true", help="leave out the whole of NCBITaxon")
    arguments = parser.parse_args()
    print("| Process | Wall s | CPU s | Peak MB | Result |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        measure("First answer, preparing the defaults", home, MAP, ["hippocampus"])
        measure("One term, with a word that needs the model", home, MAP, ["hippocampally"])
        measure("500 terms, each in all four defaults", home, MAP, mentions(arguments.data, 500))
        if not arguments.defaults_only:
            measure("Adding the packaged NCBITaxon", home, ADD_TAXONOMY, [])
            measure("Three species, with it", home, MAP, ["Sciurus vulgaris", "naked mole rats", "zebrafish"])


if __name__ == "__main__":
    main()
