"""The labelled mentions, the terms that have no right concept, and the ontologies they are mapped to."""

import csv
import gzip
import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

from structsense.documents.abbreviations import find_abbreviations
from structsense.documents.sentences import split_sentences
from structsense.ontology.builtin import packaged_ontology
from structsense.ontology.concepts import Ontology
from structsense.ontology.formats import read_ontology
from structsense.ontology.records import Query
from structsense.ontology.store import OntologyStore

SETS = {
    "craft_cl": "cl-craft",
    "craft_uberon": "uberon-craft",
    "ncbi_disease": "medic-2012",
    "bc5cdr_disease": "medic-2012",
    "craft_mondo": "MONDO",
    "craft_chebi": "CHEBI",
}
ONTOLOGIES = list(dict.fromkeys(SETS.values()))
NOT_BIOLOGY = ("tools, data sets, people", "grant numbers")
_DISEASES = {"medic-2012", "MONDO"}


@dataclass(frozen=True)
class Case:
    group: str
    """The set it is from, or the kind of unmappable term."""
    query: Query
    right: frozenset[str] = frozenset()
    """The CURIEs that count as right; none for an unmappable term."""


def load_ontology(data: Path, name: str) -> Ontology:
    return packaged_ontology(name) or read_ontology(str(data / "ontologies" / f"{name}.obo.gz"), name)


def install(data: Path, home: Path) -> OntologyStore:
    store = OntologyStore(home)
    installed = {info.name for info in store.list()}
    for name in ONTOLOGIES:
        if name not in installed:
            store.add(load_ontology(data, name))
    return store


def mappable(data: Path, group: str, *, with_context: bool = False) -> list[Case]:
    """Return a set's distinct pairs of mention and concept. Context is from the first document with the pair."""
    ontology = SETS[group]
    holders: dict[str, set[str]] = {}
    for concept in load_ontology(data, ontology).concepts if ontology == "medic-2012" else ():
        for alt_id in concept.alt_ids:
            holders.setdefault(alt_id, set()).add(concept.curie)
    texts = _abstracts(data, group) if with_context else {}
    cases = {}
    for mention, gold, document in _rows(data, group):
        if (mention, gold) not in cases:
            query = _in_document(mention, texts.get(document, ""), ontology)
            cases[mention, gold] = Case(group, query, frozenset({gold, *holders.get(gold, ())}))
    return list(cases.values())


def unmappable(data: Path, ontology: str) -> list[Case]:
    """Return 400 mentions of other kinds of thing, 200 names from papers on computing, and 50 grant numbers."""
    alike = _DISEASES if ontology in _DISEASES else {ontology}
    mentions = {group: {row[0] for row in _rows(data, group)} for group in SETS}
    own = {text.casefold() for group in SETS if SETS[group] in alike for text in mentions[group]}
    others = {text for texts in mentions.values() for text in texts if text.casefold() not in own}
    sentences = json.loads((data / "ner/crossner-ai/test.json").read_bytes())
    names = {entity["name"] for sentence in sentences for entity in sentence["entity_list"]}
    chance = random.Random(ontology)
    kinds = {
        "another ontology's mentions": chance.sample(sorted(others), 400),
        NOT_BIOLOGY[0]: chance.sample(sorted(names), 200),
        NOT_BIOLOGY[1]: [_grant_number(chance) for _ in range(50)],
    }
    return [
        Case(kind, Query(text, ontologies=(ontology,))) for kind, texts in kinds.items() for text in texts
    ]


def cases_for(data: Path, ontology: str) -> list[Case]:
    own = [case for group in SETS if SETS[group] == ontology for case in mappable(data, group)]
    return own + unmappable(data, ontology)


def _rows(data: Path, group: str) -> list[list[str]]:
    with (data / "mentions" / f"{group}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def _abstracts(data: Path, group: str) -> dict[str, str]:
    with gzip.open(data / "mentions" / f"{group}.abstracts.jsonl.gz") as lines:
        return {entry["document_id"]: entry["text"] for entry in map(json.loads, lines)}


def _in_document(mention: str, text: str, ontology: str) -> Query:
    found = re.search(rf"(?<!\w){re.escape(mention)}(?!\w)", text)
    spans = split_sentences(text, 0, len(text)) if found else ()
    sentence = next((text[start:end] for start, end in spans if end > found.start()), "")
    return Query(mention, sentence, find_abbreviations(text).get(mention), ontologies=(ontology,))


def _grant_number(chance: random.Random) -> str:
    form = chance.choice(["R01 {0}0{1}", "U24{0}1{1}", "NIH {0}-{1}", "NSF DBI-19{1}", "ERC-2019-StG 8{1}"])
    return form.format(
        chance.choice(["MH", "NS", "AG", "DA", "EY", "CA", "HD"]), chance.randrange(10**4, 10**5)
    )
