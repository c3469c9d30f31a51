"""Checks on RDF/XML that its parser does not make: that it is whole, and that its entities are small.

Entities cannot simply be refused, because OWL editors use them to shorten namespaces.
"""

import re
from xml.parsers import expat

from structsense.errors import SourceError

MAX_ENTITY_BYTES = 250

_DECLARATION = re.compile(rb"<\s*!ENTITY([^<]*)")
_NAME_AND_VALUE = re.compile(rb"""\s+([^\s%"']+)\s+(["'])(.*?)\2\s*>""", re.DOTALL)
_REFERENCE = re.compile(rb"&([^\s&;]+);")


class XmlGuard:
    """Sees each block of a file before the RDF parser does."""

    def __init__(self, head: bytes) -> None:
        self._head = head
        self._parser = expat.ParserCreate()
        self._parser.EndDoctypeDeclHandler = self._check_entities
        self._parser.StartElementHandler = self._check_root

    def feed(self, block: bytes) -> None:
        """Check the next block; an empty one ends the file."""
        try:
            self._parser.Parse(block, not block)
        except (expat.ExpatError, LookupError) as error:
            raise SourceError(f"its XML is cut short or damaged ({error}). Download it again.") from error

    def _check_root(self, name: str, _attributes: object) -> None:
        self._parser.StartElementHandler = None
        if name == "Ontology":
            raise SourceError("it is OWL/XML. Save it as RDF/XML or Turtle (`robot convert` does that).")

    def _check_entities(self) -> None:
        # From the bytes, because the RDF parser also honours repeated and commented-out declarations.
        end = self._parser.CurrentByteIndex
        if end > len(self._head):
            raise SourceError("its XML DOCTYPE is over the limit of 1 MB. Save it without entities.")
        sizes: dict[bytes, int] = {}
        for declaration in _DECLARATION.findall(self._head[:end]):
            parts = _NAME_AND_VALUE.match(declaration)
            if not parts:
                raise SourceError(
                    "it declares an XML entity that is not plain text. Save it without entities."
                )
            name, _, value = parts.groups()
            sizes[name] = len(value) + sum(sizes.get(inner, 0) for inner in _REFERENCE.findall(value))
            if sizes[name] > MAX_ENTITY_BYTES:
                raise SourceError(
                    f"an XML entity in it expands past the limit of {MAX_ENTITY_BYTES} bytes. "
                    "Save it without entities."
                )
