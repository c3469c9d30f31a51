"""How well a judge model tells gold items from planted wrong ones. The source of the figures that we ship."""

import argparse
import asyncio
from pathlib import Path

from run import print_row

from structsense.quality.evaluating import load_gold
from structsense.quality.judging import score_families, trial_of
from structsense.quality.planting import plant_entities, plant_relations
from structsense.quality.running import GoldFlow
from structsense.quality.tables import with_interval

# The questions were tuned on CrossNER's training files, and on the articles that are not named here.
ENTITIES = {
    "crossner-ai": ["ner/crossner-ai/test.json"],
    "crossner-science": ["ner/crossner-science/test.json"],
    "craft": ["articles/15819996.json", "articles/15836427.json"],
}
METHOD = "probabilities"


def print_trial(name, kind, scores):
    trial = trial_of(kind, METHOD, scores, 0)
    for fault, figure in {"any": trial.overall, **trial.by_fault}.items():
        print_row(name, fault, figure.items, with_interval(figure.auroc, figure.interval))


async def measure(arguments):
    relations = load_gold(arguments.data / "relations/nyt11/sentences.json")
    flow = GoldFlow(relations, {"config": "general", "model": arguments.model, "max_workers": 32})
    async with flow.judging() as (run, stage):
        pooled = []
        for name, paths in ENTITIES.items():
            gold = [document for path in paths for document in load_gold(arguments.data / path)]
            families = plant_entities(gold, run.mapper, arguments.size, arguments.seed)
            scores, _ = await score_families(run, stage, families, METHOD)
            print_trial(name, "entities", scores)
            pooled += scores
        print_trial("all entities", "entities", pooled)
        families = plant_relations(relations, arguments.size, arguments.seed)
        print_trial("nyt11", "records", (await score_families(run, stage, families, METHOD))[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds articles/, ner/ and relations/")
    parser.add_argument("--model", default="local", help="an embedded model")
    parser.add_argument("--size", type=int, default=50, help="right items a set")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print_row("Set", "Wrong in", "Right items", "AUROC")
    print_row(*["---"] * 4)
    asyncio.run(measure(arguments))


if __name__ == "__main__":
    main()
