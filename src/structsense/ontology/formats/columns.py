"""What the columns of a vocabulary mean, by their headers."""

import csv
import re
from typing import NamedTuple

_HEADERS = {
    "label": "preflabel preferredlabel preferredname preferredterm label name term concept title",
    "id": "curie id identifier code accession notation",
    "iri": "iri uri",
    "exact": "synonym exactsynonym alias aliases altlabel altname alternativelabel alternativename "
    "alternativeterm alternatename othername aka abbreviation acronym",
    "related": "relatedsynonym hiddenlabel",
    "broad": "broadsynonym",
    "narrow": "narrowsynonym",
    "parent": "parent parentid isa broader subclassof",
    "alt_id": "altid alternativeid",
    "replaced_by": "replacedby replacement",
    "obsolete": "obsolete isobsolete deprecated",
}
_MEANINGS = {header: meaning for meaning, headers in _HEADERS.items() for header in headers.split()}
_QUALIFIER = re.compile(r"^(?:term|concept|class|ontology|entity|skos|rdfs|has)")
_TITLE_LINES = 10


class Header(NamedTuple):
    """A header row."""

    line: int
    """From 0."""
    separator: str
    cells: list[str]
    meanings: list[str | None]


def find_header(lines: list[str]) -> Header | None:
    """Return the line, and the separator, that give a label column and the most others we know."""
    candidates = []
    filled = (number for number, line in enumerate(lines) if line.strip(" \t\n,;|"))
    for number, _ in zip(filled, range(_TITLE_LINES), strict=False):
        for separator in "\t,;|":
            cells = next(csv.reader([lines[number][:10_000]], delimiter=separator, skipinitialspace=True))
            header = Header(number, separator, cells, _meanings(cells))
            if "label" in header.meanings:
                candidates.append(header)
    return max(candidates, key=lambda h: (sum(map(bool, h.meanings)), len(h.cells) > 1), default=None)


def _meanings(cells: list[str]) -> list[str | None]:
    headers = [_known(cell) for cell in cells]
    meanings = [_MEANINGS.get(header) for header in headers]
    for single in ("label", "id", "iri"):
        # Of `name` and `label`, say, one is the label, and the other could be anything.
        rivals = [index for index, meaning in enumerate(meanings) if meaning == single]
        for index in sorted(rivals, key=lambda index: list(_MEANINGS).index(headers[index]))[1:]:
            meanings[index] = None
    return meanings


def _known(cell: str) -> str:
    """Return `synonym` for "Synonym 2" or "Synonyms (optional)", and `id` for "Term ID"."""
    word = re.sub(r"\([^()]*\)|[^a-z]", "", cell.lower())
    forms = (form for stem in (word, _QUALIFIER.sub("", word)) for form in (stem, stem.removesuffix("s")))
    return next((form for form in forms if form in _MEANINGS), "")
