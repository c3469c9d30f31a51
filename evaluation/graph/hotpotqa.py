"""Build the graph of HotpotQA's pooled passages. The questions and answers are never looked at.

python evaluation/graph/hotpotqa.py DATA_FOLDER [--graph hotpotqa] [--questions N]
"""

import argparse
import asyncio
import json
import time
from collections import Counter
from pathlib import Path

from structsense.graph.building import Builder, Item
from structsense.graph.opening import open_graph
from structsense.graph.stats import stats

MODEL = "local/HuggingFaceTB/SmolLM2-360M-Instruct"


def pooled(data: Path, questions: int | None) -> list[Item]:
    lines = (data / "qa" / "hotpotqa.jsonl").read_text(encoding="utf-8").splitlines()[:questions]
    texts = {passage["title"]: passage["text"] for line in lines for passage in json.loads(line)["passages"]}
    return [Item.from_text(text, key=title, title=title) for title, text in texts.items()]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--graph", default="hotpotqa")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--questions", type=int, help="pool only the passages of the first so many")
    given = parser.parse_args()
    started, counts = time.monotonic(), Counter()
    with open_graph(given.graph, create=True) as graph:
        builder = Builder(graph, model=given.model, facts_per_chunk=3, chunk_size=1200, cases=0)
        async for outcome in builder.build(pooled(given.data, given.questions)):
            counts[outcome.change] += 1
            if outcome.errors:
                print(outcome.key, *outcome.errors, sep=": ", flush=True)
        print(json.dumps(stats(graph), indent=2))
    print(dict(counts), f"in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    asyncio.run(main())
