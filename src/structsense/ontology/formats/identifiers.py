"""CURIEs and IRIs, each from the other."""

import re
from collections.abc import Mapping
from urllib.parse import quote

OBO = "http://purl.obolibrary.org/obo/"

_OBO_LOCAL = re.compile(r"([A-Za-z][A-Za-z0-9]*)_([\w.-]+)")
_NUMBERED_LOCAL = re.compile(r"([A-Za-z][A-Za-z0-9]*)[_:]([A-Z]?\d{3,})")
_PREFIX = re.compile(r"[A-Za-z][\w.-]*")
_FILE_SUFFIX = re.compile(r"\.(owl|obo|rdf|ttl|json)$")
# Databases that OBO files cite by prefix but that have no OBO PURL.
_ELSEWHERE = {"MESH": "http://id.nlm.nih.gov/mesh/", "OMIM": "https://omim.org/entry/"}


def is_iri(text: str) -> bool:
    """Tell an IRI from a CURIE."""
    return "://" in text or text.startswith("urn:")


def split_iri(iri: str) -> tuple[str, str]:
    """Return an IRI's namespace and its last part."""
    stem = iri.rstrip("/#")
    cut = max(stem.rfind("#"), stem.rfind("/")) + 1 or stem.rfind(":") + 1
    return iri[:cut], iri[cut:]


def last_word(iri: str) -> str:
    """Return `efo` for `http://www.ebi.ac.uk/efo/efo.owl#`."""
    return _FILE_SUFFIX.sub("", split_iri(iri.rstrip("/#:"))[1])


class Identifiers:
    """The identifiers of one file. Two namespaces never get the same made-up prefix."""

    def __init__(self, prefixes: Mapping[str, str] | None = None) -> None:
        self._namespaces = {**_ELSEWHERE, **{key: iri for key, iri in (prefixes or {}).items() if key}}
        self._prefixes = {iri: key for key, iri in self._namespaces.items()}

    def iri(self, identifier: str) -> str:
        """Expand a CURIE; an undeclared prefix follows the OBO Foundry's convention."""
        if is_iri(identifier):
            return identifier
        prefix, colon, local = identifier.partition(":")
        if prefix in self._namespaces:
            return self._namespaces[prefix] + local
        return f"{OBO}{prefix}_{local}" if colon else OBO + quote(identifier)

    def curie(self, identifier: str) -> str:
        """Contract an IRI; a CURIE is returned as it is."""
        if not is_iri(identifier):
            return identifier
        namespace, local = split_iri(identifier)
        if parts := (_OBO_LOCAL if namespace == OBO else _NUMBERED_LOCAL).fullmatch(local):
            return f"{parts[1]}:{parts[2]}"
        return f"{self._prefixes.get(namespace) or self._new_prefix(namespace)}:{local}"

    def _new_prefix(self, namespace: str) -> str:
        word = _PREFIX.search(last_word(namespace))
        prefix = word[0] if word else "ns"
        while prefix in self._namespaces:
            prefix += str(len(self._namespaces))
        self._namespaces[prefix] = namespace
        self._prefixes[namespace] = prefix
        return prefix
