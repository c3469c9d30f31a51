"""OWL and SKOS, in RDF/XML, Turtle, N-Triples or JSON-LD.

Statements come in any order, so those that mapping needs are gathered before the first concept is given.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, cast

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from structsense.errors import SourceError
from structsense.ontology.concepts import Concept
from structsense.ontology.formats.drafts import OWL, RDFS, SKOS, Draft, Parsed, release, understood
from structsense.ontology.formats.identifiers import Identifiers
from structsense.ontology.formats.streams import HEAD_BYTES, MAX_STATEMENT_BYTES, too_large
from structsense.ontology.formats.xml_guard import XmlGuard

_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_CLASSES = {OWL + "Class", RDFS + "Class"}
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_VERSIONS = (OWL + "versionInfo", OWL + "versionIRI")
_BASE = "urn:structsense:"


class _Feed:
    """Hands the parser its bytes, and stops it from gathering one endless statement."""

    def __init__(self, stream: io.BufferedReader, xml: bool) -> None:
        head = stream.peek(HEAD_BYTES)
        self._guard = XmlGuard(head) if xml else None
        self._stream = stream
        if not xml and head.startswith(b"\xef\xbb\xbf"):
            stream.read(3)
        self.since_statement = 0

    def read(self, size: int) -> bytes:
        block = self._stream.read(size)
        self.since_statement += len(block)
        if self.since_statement > MAX_STATEMENT_BYTES:
            raise too_large(MAX_STATEMENT_BYTES, "one statement")
        if self._guard:
            self._guard.feed(block)
            self._guard = self._guard if block else None
        return block


class _Graph:
    """The part of an RDF graph that describes concepts."""

    def __init__(self) -> None:
        self.drafts: defaultdict[str, Draft] = defaultdict(Draft)
        self.classes: set[str] = set()
        self.skos_concepts: set[str] = set()
        self.ontologies: list[str] = []
        self.schemes: list[str] = []
        self.versions: dict[tuple[str, str], str] = {}
        self.label_links: list[tuple[str, str, str]] = []
        self.label_texts: dict[str, tuple[str, str | None]] = {}

    def add(self, subject: str, predicate: str, value: str, language: str | None) -> None:
        if predicate == _TYPE:
            self._classify(subject, value)
        elif predicate in _VERSIONS:
            self.versions[subject, predicate] = value
        elif predicate == _SKOS_XL + "literalForm":
            self.label_texts[subject] = (value, language)
        elif predicate.startswith(_SKOS_XL):
            self.label_links.append((subject, predicate.replace(_SKOS_XL, SKOS), value))
        else:
            self.drafts[subject].state(predicate, value, language)

    def _classify(self, subject: str, kind: str) -> None:
        if kind in _CLASSES:
            self.classes.add(subject)
        elif kind == SKOS + "Concept":
            self.skos_concepts.add(subject)
        elif kind == OWL + "DeprecatedClass":
            self.drafts[subject].obsolete = True
        elif kind == OWL + "Ontology":
            self.ontologies.append(subject)
        elif kind == SKOS + "ConceptScheme":
            self.schemes.append(subject)

    def concepts(self, identifiers: Identifiers) -> Iterator[Concept]:
        for subject, predicate, label in self.label_links:
            if label in self.label_texts:
                self.drafts[subject].state(predicate, *self.label_texts[label])
        for iri in sorted(self.classes | self.skos_concepts):
            draft = self.drafts.pop(iri, None) or Draft()
            draft.name_after(iri)
            if concept := draft.concept(iri, identifiers):
                yield concept


@lru_cache(maxsize=1024)
def _wanted(predicate: str) -> bool:
    return understood(predicate) or predicate in (_TYPE, *_VERSIONS) or predicate.startswith(_SKOS_XL)


def read_rdf(stream: io.BufferedReader, extension: str) -> Parsed:
    """Read the classes and SKOS concepts of a file in the syntax that `extension` stands for."""
    graph = _Graph()
    feed = _Feed(stream, xml=extension == "rdf")
    syntax = RdfFormat.from_extension(extension)
    # Lenient, because real ontologies have cross-references that are not valid IRIs.
    statements = parse(cast(IO[bytes], feed), syntax, base_iri=_BASE, lenient=True)
    try:
        for statement in statements:
            feed.since_statement = 0
            predicate = statement.predicate.value
            if not _wanted(predicate):
                continue
            subject, value = statement.subject, statement.object
            if isinstance(value, Literal) and (isinstance(subject, NamedNode) or _SKOS_XL in predicate):
                graph.add(_name(subject), predicate, value.value, value.language)
            elif isinstance(subject, NamedNode) and (isinstance(value, NamedNode) or _SKOS_XL in predicate):
                graph.add(subject.value, predicate, _name(value), None)
    except SyntaxError as error:
        raise SourceError(
            f"it is not valid {syntax} ({str(error)[:300]}). Export it again, as UTF-8."
        ) from error
    head = next(iter(graph.ontologies + graph.schemes), "")
    version = release(*(graph.versions.get((head, predicate)) for predicate in _VERSIONS))
    # A thesaurus lists what it holds, wherever the IRIs point; only OWL has imports to leave out.
    declared = head if graph.ontologies and not graph.skos_concepts else None
    return Parsed(declared, version, graph.concepts(Identifiers(statements.prefixes)))


def _name(node: object) -> str:
    return node.value if isinstance(node, NamedNode) else str(node)
