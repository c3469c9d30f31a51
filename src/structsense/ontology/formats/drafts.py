"""What every format's reader builds: a header, and concepts put together statement by statement."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from structsense.ontology.concepts import Concept, Scope, Synonym
from structsense.ontology.formats.identifiers import OBO, Identifiers, split_iri

RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
DCTERMS = "http://purl.org/dc/terms/"

LABELS = {RDFS + "label": 0, SKOS + "prefLabel": 1}
"""Lower ranks are preferred; the other labels become exact synonyms."""
SYNONYMS: dict[str, Scope] = {
    OBO_IN_OWL + "hasExactSynonym": "exact",
    OBO_IN_OWL + "hasRelatedSynonym": "related",
    OBO_IN_OWL + "hasBroadSynonym": "broad",
    OBO_IN_OWL + "hasNarrowSynonym": "narrow",
    OBO_IN_OWL + "hasSynonym": "related",
    OBO + "IAO_0000118": "exact",  # "alternative label", which OBI and its relatives use for synonyms
    OBO + "UBPROP_0000007": "related",  # "has relational adjective": hepatic, for the liver
    SKOS + "altLabel": "exact",
    SKOS + "hiddenLabel": "related",
}
_PARENTS = {RDFS + "subClassOf", SKOS + "broader"}
_REPLACEMENTS = {OBO + "IAO_0100001", DCTERMS + "isReplacedBy"}
_ALT_ID = OBO_IN_OWL + "hasAlternativeId"
_UNDERSTOOD = {*LABELS, *SYNONYMS, *_PARENTS, *_REPLACEMENTS, _ALT_ID}
_DATED_RELEASE = re.compile(r"/(\d{4}-\d\d-\d\d)(?:/|$)")
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_WORDS = re.compile(r"[^\W\d][\w-]*(?<!\d\d\d)")


class Parsed(NamedTuple):
    """A file's header and its concepts, imported ones included."""

    declared: str | None
    """The ID or IRI the ontology gives itself."""
    version: str | None
    concepts: Iterator[Concept]


def release(version_info: str | None, version_iri: str | None) -> str | None:
    """Return the short form of a version, which is the same in each format of a release."""
    if dated := _DATED_RELEASE.search(version_iri or ""):
        return dated[1]
    return version_info or version_iri or None


def understood(predicate: str) -> bool:
    """Tell whether `Draft.state` has a use for a predicate."""
    # Thesauri often define a `deprecated` of their own instead of OWL's.
    return predicate in _UNDERSTOOD or predicate.endswith(("#deprecated", "/deprecated"))


class Draft:
    """What a file has said so far about one concept."""

    __slots__ = ("alt_ids", "labels", "obsolete", "parents", "replacements", "synonyms")

    def __init__(self) -> None:
        self.labels: list[tuple[int, str]] = []
        self.synonyms: list[tuple[str, Scope]] = []
        self.alt_ids: list[str] = []
        self.parents: list[str] = []
        self.replacements: list[str] = []
        self.obsolete = False

    def state(self, predicate: str, value: str, language: str | None = None) -> None:
        """Take in one RDF statement about the concept."""
        if predicate in LABELS:
            foreign = 0 if language in (None, "en") else 2 if language and language[:3] == "en-" else 4
            self.labels.append((LABELS[predicate] + foreign, value))
        elif predicate in SYNONYMS:
            self.synonyms.append((value, SYNONYMS[predicate]))
        elif predicate in _PARENTS:
            if value == OBO_IN_OWL + "ObsoleteClass":
                self.obsolete = True
            elif value != OWL + "Thing":
                self.parents.append(value)
        elif predicate in _REPLACEMENTS:
            self.replacements.append(value)
        elif predicate == _ALT_ID:
            self.alt_ids.append(value)
        elif understood(predicate):
            self.obsolete |= value.strip().lower() in ("true", "1")

    def name_after(self, iri: str) -> None:
        """Label an unlabelled class by its IRI when that is made of words, as in `#PurkinjeCell`."""
        local = split_iri(iri)[1]
        if not self.labels and not iri.startswith((OBO, OWL, OBO_IN_OWL)) and _WORDS.fullmatch(local):
            self.labels.append((0, _WORD_BREAK.sub(" ", local)))

    def concept(self, identifier: str, identifiers: Identifiers) -> Concept | None:
        """Finish the concept. One with no name is only a reference to a class defined elsewhere."""
        labels = [name for _, text in sorted(self.labels) if (name := " ".join(text.split()))]
        if not labels:
            return None
        synonyms = {Synonym(" ".join(text.split()), scope) for text, scope in self.synonyms}
        synonyms.update(map(Synonym, labels[1:]))
        curie = identifiers.curie
        return Concept(
            curie(identifier),
            identifiers.iri(identifier),
            labels[0],
            tuple(sorted(synonym for synonym in synonyms if synonym.text not in ("", labels[0]))),
            tuple(sorted(set(map(curie, self.alt_ids)))),
            tuple(sorted(set(map(curie, self.parents)))),
            self.obsolete,
            min(map(curie, self.replacements), default=None),
        )
