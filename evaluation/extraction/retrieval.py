"""How long it takes to find the nearest of many cases.

Each case is half of one CrossNER sentence joined to half of another. Embedding them all would take ten minutes, so
a case's vector is the mean of its two sentences'. Queries are real sentences, and are really embedded.
"""

import argparse
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from structsense.cases import index
from structsense.cases.lessons import correct_case
from structsense.cases.store import CaseStore
from structsense.gold.reading import read_gold
from structsense.search.dense import quantise
from structsense.search.embedder import Embedder, shared_embedder


def fill(store, sentences, count):
    vectors = shared_embedder(home=store.home).embed_collection(sentences).astype(np.float32)
    made = {}
    for number, (one, other) in enumerate(np.random.default_rng(0).integers(len(sentences), size=(count, 2))):
        first, second = sentences[one], sentences[other]
        made[f"{first[: len(first) // 2]} {number} {second[len(second) // 2 :]}"] = (one, other)
    store.replace("made", (correct_case("entities", text, {"entities": []}) for text in made))

    def blended(_self, texts, _advance):
        return quantise(vectors[[made[text] for text in texts]].mean(axis=1))

    with patch.object(Embedder, "embed_collection", blended):
        index.open_index(store, "entities", "correct")
    index._build.cache_clear()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds ner/")
    parser.add_argument("--cases", type=int, default=100_000)
    arguments = parser.parse_args()
    sentences = [d.text for path in sorted(arguments.data.glob("ner/*/test.json")) for d in read_gold(path)]
    queries = [d.text for path in sorted(arguments.data.glob("ner/*/train.json")) for d in read_gold(path)]
    with tempfile.TemporaryDirectory() as home:
        fill(store := CaseStore("many", Path(home)), sentences, arguments.cases)
        started = time.perf_counter()
        opened = index.open_index(store, "entities", "correct")
        print(f"Opening the index of {arguments.cases:,} cases: {time.perf_counter() - started:.2f} s")
        times = []
        for query in queries:
            started = time.perf_counter()
            opened.nearest(query)
            times.append(1000 * (time.perf_counter() - started))
    median, worst = np.percentile(times, [50, 95])
    print(f"{len(times)} queries, with embedding: median {median:.1f} ms, 95th percentile {worst:.1f} ms")


if __name__ == "__main__":
    main()
