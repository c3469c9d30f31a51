"""Seeded samples of public labelled data, each with the settings to extract from it."""

import json
import random
from dataclasses import dataclass

from structsense.config.loading import templates
from structsense.documents.chunking import chunk_document
from structsense.documents.read import document_from_text
from structsense.yaml_file import read_yaml

CRAFT_LABELS = {
    "BRAIN_REGION": "anatomy",
    "ANATOMY": "anatomy",
    "CELL_TYPE": "cell_type",
    "CHEMICAL": "chemical",
    "DISEASE": "disease",
}


@dataclass
class Sample:
    text: str
    gold: set


@dataclass
class LabelledSet:
    samples: list
    settings: dict
    predictions: object
    """From a result to each predicted fact with its judge score."""


def _read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def craft(data):
    """Passages of about 500 characters, with the `ner` template. Its other labels have no gold here."""
    samples = []
    for path in sorted((data / "articles").glob("*.json")):
        article = _read(path)
        text = article["text"]
        for chunk in chunk_document(document_from_text(text), 500):
            inside = (e for e in article["entities"] if chunk.start <= e["start"] and e["end"] <= chunk.end)
            gold = {(text[e["start"] : e["end"]], e["label"]) for e in inside}
            samples.append(Sample(text[chunk.start : chunk.end], gold))

    def predictions(result):
        scored = (e for e in result["entities"] if e["label"] in CRAFT_LABELS)
        return {(e["entity"], CRAFT_LABELS[e["label"]]): e.get("judge_score") for e in scored}

    return LabelledSet(samples, {"agent_config": "ner"}, predictions)


def crossner(data, domain):
    folder = data / "ner" / f"crossner-{domain}"
    samples = [
        Sample(row["sentence"], {(e["name"], e["type"]) for e in row["entity_list"]})
        for row in _read(folder / "test.json")
    ]
    return LabelledSet(
        samples,
        {"schema": "entities", "labels": _read(folder / "class.json")},
        lambda result: {(e["entity"], e["label"]): e.get("judge_score") for e in result["entities"]},
    )


def nyt11(data, *, with_examples):
    """The shortest sentence for each relation is kept out of the samples, to serve as its example."""
    folder = data / "relations" / "nyt11"
    rows, types = _read(folder / "sentences.json"), _read(folder / "class.json")
    shortest_first = sorted(rows, key=lambda row: len(row["sentence"]))
    first = {}
    for row in shortest_first:
        first.setdefault(row["relation_list"][0]["relation"], row)
    config = read_yaml(templates()["general"])
    if with_examples:
        config["task_config"]["extraction_task"]["examples"] = [
            {
                "text": row["sentence"],
                "reply": {"relations": [_typed(relation) for relation in row["relation_list"]]},
            }
            for row in first.values()
        ]
    samples = [
        Sample(row["sentence"], {(r["head"], r["relation"], r["tail"]) for r in row["relation_list"]})
        for row in rows
        if row not in first.values()
    ]
    return LabelledSet(
        samples,
        {"agent_config": config, "schema": "relations", "relation_types": types},
        lambda result: {
            (r["head"], r["relation"], r["tail"]): r.get("judge_score") for r in result["relations"]
        },
    )


def _typed(relation):
    """The gold does not say what kind of thing an end is."""
    ends = {end: {end: relation[end], f"{end}_type": "name"} for end in ("head", "tail")}
    return ends["head"] | {"relation": relation["relation"]} | ends["tail"]


SETS = {
    "craft": craft,
    "crossner-ai": lambda data: crossner(data, "ai"),
    "nyt11": lambda data: nyt11(data, with_examples=False),
    "nyt11-examples": lambda data: nyt11(data, with_examples=True),
}


def load(name, data, size, seed):
    labelled = SETS[name](data)
    random.Random(seed).shuffle(labelled.samples)
    del labelled.samples[size:]
    return labelled
