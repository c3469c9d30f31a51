"""Seeded samples of public labelled data, each with the settings to extract from it."""

import json
from dataclasses import dataclass, field, replace

from structsense.config.loading import templates
from structsense.documents.chunking import chunk_document
from structsense.documents.read import document_from_text
from structsense.gold.records import GoldDocument
from structsense.quality.evaluating import load_gold
from structsense.yaml_file import read_yaml

PASSAGE = 500


@dataclass
class LabelledSet:
    gold: list
    settings: dict
    """For `evaluate_config`."""
    size: int
    """Documents in the published sample."""
    train: list = field(default_factory=list)
    """Where LangExtract's examples come from. A set without it is not given to LangExtract."""


def _classes(folder):
    return json.loads((folder / "class.json").read_bytes())


def crossner(data, domain):
    folder = data / "ner" / f"crossner-{domain}"
    settings = {"schema": "entities", "labels": _classes(folder)}
    return LabelledSet(load_gold(folder / "test.json"), settings, 150, load_gold(folder / "train.json"))


def craft(data):
    """Passages of the articles, with the `ner` template. Its other labels have no gold here."""
    passages = [passage for article in load_gold(data / "articles") for passage in _passages(article)]
    settings = {"config": "ner", "label_map": {"BRAIN_REGION": "anatomy"}, "gold_labels_only": True}
    return LabelledSet(passages, settings, 30)


def _passages(article):
    for chunk in chunk_document(document_from_text(article.text), PASSAGE):
        mentions = tuple(
            replace(mention, start=mention.start - chunk.start, end=mention.end - chunk.start)
            for mention in article.mentions
            if chunk.start <= mention.start and mention.end <= chunk.end
        )
        yield GoldDocument(f"{article.name}:{chunk.start}", article.text[chunk.start : chunk.end], mentions)


def nyt11(data, *, with_examples):
    """The shortest sentence for each relation is kept out of the samples, to serve as its example."""
    folder = data / "relations" / "nyt11"
    sentences = load_gold(folder / "sentences.json")
    first = {}
    for sentence in sorted(sentences, key=lambda sentence: len(sentence.text)):
        first.setdefault(sentence.relations[0].relation, sentence)
    config = read_yaml(templates()["general"])
    if with_examples:
        config["task_config"]["extraction_task"]["examples"] = [
            {"text": sentence.text, "reply": {"relations": list(map(_typed, sentence.relations))}}
            for sentence in first.values()
        ]
    settings = {"config": config, "schema": "relations", "relation_types": _classes(folder)}
    return LabelledSet([sentence for sentence in sentences if sentence not in first.values()], settings, 30)


def _typed(relation):
    """The gold does not say what kind of thing an end is."""
    return {
        "head": relation.head,
        "head_type": "name",
        "relation": relation.relation,
        "tail": relation.tail,
        "tail_type": "name",
    }


SETS = {
    "crossner-ai": lambda data: crossner(data, "ai"),
    "crossner-science": lambda data: crossner(data, "science"),
    "craft": craft,
    "nyt11": lambda data: nyt11(data, with_examples=False),
    "nyt11-examples": lambda data: nyt11(data, with_examples=True),
}


def load(name, data, size=None, seed=0):
    labelled = SETS[name](data)
    return replace(labelled, gold=load_gold(labelled.gold, size or labelled.size, seed))
