"""Time 1, 400 and 4,000 terms through the command, Python and HTTP, against all default ontologies.

python evaluation/service/speed.py [--terms FILE] [--runs 3]

Every run gets terms that no other run had, so nothing is answered from a cache, and the three
interfaces get the same terms and must give the same answers.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx
from serving import CLI, serving

from structsense.mapping import map_terms
from structsense.ontology.builtin import packaged_ontology

SIZES = (1, 400, 4000)


def made_up_terms(shuffler: random.Random) -> list[str]:
    """Concept labels: a third as they are, a third with their words reversed, a third with a letter lost."""
    labels = [
        c.label
        for name in ("CL", "UBERON", "MONDO")
        for c in packaged_ontology(name).concepts
        if not c.obsolete
    ]
    terms = []
    for number, label in enumerate(labels):
        cut = shuffler.randrange(len(label))
        terms.append((label, " ".join(label.split()[::-1]), label[:cut] + label[cut + 1 :])[number % 3])
    return terms


def by_command(terms: list[str]) -> list[list[str]]:
    done = subprocess.run(
        [CLI, "map", "--terms", "-"], input="\n".join(terms).encode(), capture_output=True, check=True
    )
    return [[match["curie"] for match in json.loads(line)["matches"]] for line in done.stdout.splitlines()]


def by_python(terms: list[str]) -> list[list[str]]:
    return [[match["curie"] for match in result["matches"]] for result in map_terms(terms)]


def by_http(client: httpx.Client, terms: list[str]) -> list[list[str]]:
    reply = client.post("/map/batch", json={"text": terms, "max_results": 1}).raise_for_status().json()
    return [[hit["curie"] for hit in item["results"]] for item in reply["items"]]


def measure(interfaces: dict, terms: list[str], runs: int) -> None:
    print("| Terms | " + " | ".join(interfaces) + " |\n|---:|" + "---:|" * len(interfaces))
    for size in SIZES:
        seconds = {name: [] for name in interfaces}
        for _ in range(runs):
            batch, answers = [terms.pop() for _ in range(size)], []
            for name, interface in interfaces.items():
                started = time.perf_counter()
                answers.append(interface(batch))
                seconds[name].append(time.perf_counter() - started)
            if any(answer != answers[0] for answer in answers):
                raise SystemExit(f"The interfaces disagree on {size} terms.")
        print(f"| {size:,} | " + " | ".join(f"{statistics.median(s):.3f} s" for s in seconds.values()) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terms", type=Path, help="a term a line, in place of altered concept labels")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    shuffler = random.Random(0)
    terms = options.terms.read_text("utf-8").splitlines() if options.terms else made_up_terms(shuffler)
    terms = sorted({term.strip() for term in terms} - {""})
    if len(terms) < (needed := sum(SIZES) * options.runs):
        parser.error(f"{options.runs} runs need {needed} different terms")
    shuffler.shuffle(terms)
    with tempfile.TemporaryDirectory() as home:
        os.environ["STRUCTSENSE_HOME"] = home
        with serving() as url, httpx.Client(base_url=url, timeout=None, trust_env=False) as client:
            interfaces = {"Command": by_command, "Python": by_python, "HTTP": partial(by_http, client)}
            for interface in interfaces.values():
                interface(["warming upp"])
            measure(interfaces, terms, options.runs)


if __name__ == "__main__":
    main()
