"""Seeded samples of public labelled data, each with the settings to extract from it."""

import json
import random
from dataclasses import dataclass

from structsense.documents.chunking import chunk_document
from structsense.documents.read import document_from_text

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


def nyt11(data):
    folder = data / "relations" / "nyt11"
    samples = [
        Sample(row["sentence"], {(r["head"], r["relation"], r["tail"]) for r in row["relation_list"]})
        for row in _read(folder / "sentences.json")
    ]
    return LabelledSet(
        samples,
        {"schema": "relations", "relation_types": _read(folder / "class.json")},
        lambda result: {
            (r["head"], r["relation"], r["tail"]): r.get("judge_score") for r in result["relations"]
        },
    )


SETS = {
    "craft": craft,
    "crossner-ai": lambda data: crossner(data, "ai"),
    "crossner-science": lambda data: crossner(data, "science"),
    "nyt11": nyt11,
}


def load(name, data, size, seed):
    labelled = SETS[name](data)
    random.Random(seed).shuffle(labelled.samples)
    del labelled.samples[size:]
    return labelled
