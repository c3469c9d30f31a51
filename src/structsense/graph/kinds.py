"""What the types of entities mean, and how a new document's types meet those that a graph has."""

import re
from functools import lru_cache

from structsense.graph.names import name_key
from structsense.ontology.scoping import names_a_kind, scope

PERSON = "person"
_GENERAL = {
    PERSON: "person per people human individual author researcher scientist writer actor actress singer "
    "musician artist politician player footballer athlete director producer composer architect engineer poet "
    "physicist chemist biologist economist professor painter novelist journalist king queen president",
    "organization": "organization org company corporation firm institution institute university school agency "
    "band team club party publisher funder",
    "place": "place location loc gpe country city town village county province island river mountain building",
    "work": "film movie book novel album song series episode game play magazine journal newspaper opera poem",
    "time": "date time year month day decade century duration",
    "number": "number quantity amount percentage",
    "planet": "planet star galaxy moon",
}
_ONTOLOGIES = ("cl", "clo", "uberon", "mondo", "ncbitaxon", "chebi", "hgnc", "go", "obi")
_FAMILY = {word: family for family, words in _GENERAL.items() for word in words.split()}
_UNTYPED = frozenset({"entity", "other", "misc", "unknown", "none", "thing"})
_SYNONYMS = {
    "per": "person",
    "people": "person",
    "org": "organization",
    "loc": "location",
    "place": "location",
}
_AUXILIARY = re.compile(r"^(?:(?:is|are|was|were|been|be)\s+)+(?=\w+(?:ed|en|rn)\s+\w+$|\w+ (?:of|in)$)")


def plain_type(text: str) -> str:
    """Spell `CELL_TYPE` and `cellType` as "cell type"."""
    return " ".join(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", text).lower().split())


def entity_type(label: str) -> str:
    plain = plain_type(label)
    return "" if plain in _UNTYPED else plain


def type_key(type_: str) -> str:
    key = name_key(type_).replace("isation", "ization")
    return _SYNONYMS.get(key, key).replace(" ", "")


def relation_key(relation: str) -> str:
    """Drop what leaves the meaning alone. "is located in" is "located in", but "founded by" is not "founded"."""
    verb, _, rest = _AUXILIARY.sub("", relation).partition(" ")
    return f"{name_key(verb)} {rest}"


@lru_cache(maxsize=4096)
def _subjects(type_: str) -> frozenset[str]:
    """Tell a scientific type's kind by the ontologies that alignment would search for it."""
    found = scope(type_, {name: name for name in _ONTOLOGIES}) if names_a_kind(type_) else []
    # Insulin is a protein in one paper and a drug in the next.
    return frozenset("chebi" if name == "hgnc" else name for name in found)


@lru_cache(maxsize=4096)
def families(type_: str) -> frozenset[str]:
    """Return the broad kinds that a type may belong to. Types that share none name different things."""
    if scientific := _subjects(type_):
        return scientific
    last = name_key(type_).replace("isation", "ization").rpartition(" ")[2]
    return frozenset({_FAMILY[last]} if last in _FAMILY else ())


def is_scientific(type_: str) -> bool:
    return bool(_subjects(type_))


def is_general(type_: str) -> bool:
    return bool(families(type_)) and not is_scientific(type_)
