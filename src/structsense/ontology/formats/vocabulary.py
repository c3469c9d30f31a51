"""A user's own vocabulary: a table with a column of labels, or a plain list of them."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import IO, cast
from urllib.parse import quote

from structsense.documents.formats.delimited import separator_of
from structsense.documents.formats.text import text_of
from structsense.documents.limits import MAX_BYTES
from structsense.errors import SourceError
from structsense.ontology.concepts import Concept, Scope
from structsense.ontology.formats.columns import Header, find_header
from structsense.ontology.formats.drafts import Draft, Parsed
from structsense.ontology.formats.identifiers import Identifiers, is_iri
from structsense.ontology.formats.streams import read_whole

_CURIE = re.compile(r"[A-Za-z][\w.-]*:\S+")
_SCOPES = ("exact", "related", "broad", "narrow")
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "x", "obsolete", "deprecated"), True)
_TRUTH |= dict.fromkeys(("false", "f", "no", "n", "0"), False)
# What R, pandas, spreadsheets and people write in an empty cell. "NA" is also noradrenaline, and is kept.
_NOTHING = {"", "-", "–", "—", "n/a", "#n/a", "nan", "null", "none"}

Row = dict[str | None, list[str]]
"""The filled cells of a row, by their meaning."""


def read_vocabulary(stream: IO[bytes], name: str, notify: Callable[[str], None]) -> Parsed:
    """Read a table. Rows with the same ID are one concept."""
    text = text_of(read_whole(stream, MAX_BYTES, "a table"))
    lines = io.StringIO(text).readlines()
    header = find_header(lines)
    if header:
        if unused := [
            cell
            for cell, meaning in zip(header.cells, header.meanings, strict=True)
            if cell.strip() and not meaning
        ]:
            notify(f"Left out these columns: {', '.join(unused)}.")
        if title := " ".join("".join(lines[: header.line]).split()).strip(" ,;|"):
            notify(f"Left out what stands above the header: {title[:200]}")
    else:
        header = _plain_list(text)
    vocabulary = _Vocabulary(name)
    for number, row in _rows(lines, header):
        try:
            vocabulary.add(row)
        except SourceError as error:
            raise SourceError(f"line {number} {error}") from error
    if vocabulary.comma_list:
        notify(f"{vocabulary.comma_list!r} is read as one synonym. To list several, put | or ; between them.")
    return Parsed(None, None, vocabulary.concepts())


def _plain_list(text: str) -> Header:
    sample = text[:100_000].strip()
    if separator_of(sample) in sample:
        first = sample.partition("\n")[0]
        raise SourceError(
            f"no column is headed `label` (the first line is {first[:100]!r}). Put that header above the "
            "names, and `id` and `synonyms` above those if you have them."
        )
    return Header(-1, "\t", [""], ["label"])


def _rows(lines: list[str], header: Header) -> Iterator[tuple[int, Row]]:
    # Strict, or an unclosed quote would swallow the rows after it; it also refuses spaces after a quote.
    padding = re.compile(f'(?<=") +(?=[{header.separator}]|$)')
    body = (padding.sub("", line) for line in lines[header.line + 1 :])
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True, strict=True)
    number = header.line + 2
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header.cells) :]):
                raise csv.Error(
                    f"it has more cells than the header, so a {header.separator!r} is not in quotes"
                )
            row: Row = defaultdict(list)
            for meaning, cell in zip(header.meanings, cells, strict=False):
                if cell.strip() and (meaning == "label" or cell.strip().lower() not in _NOTHING):
                    row[meaning].append(cell.strip())
            if any(row) and cells != header.cells:
                yield number, row
            number = header.line + 2 + reader.line_num
    except csv.Error as error:
        raise SourceError(f"line {number} cannot be split into cells ({error}). Check its quotes.") from error


class _Vocabulary:
    def __init__(self, name: str) -> None:
        self._prefix = re.sub(r"[^\w.-]+", "_", name)
        self._identifiers = Identifiers({self._prefix: f"urn:structsense:{quote(self._prefix)}:"})
        self._drafts: defaultdict[str, Draft] = defaultdict(Draft)
        self._iris: dict[str, str] = {}
        self.comma_list: str | None = None

    def add(self, row: Row) -> None:
        keys = row["id"] + row["iri"] + row["label"]
        if not keys:
            raise SourceError("has neither a label nor an ID. Give it one.")
        identifier = self._identifier(keys[0], is_label=not row["id"] and not row["iri"])
        draft = self._drafts[identifier]
        for label in row["label"]:
            if draft.labels and draft.labels[0][1].casefold().split() != label.casefold().split():
                raise SourceError(
                    f"gives the ID of {draft.labels[0][1]!r} to {label!r}. Correct it, or use a synonym."
                )
            draft.labels = draft.labels or [(0, label)]
        self._iris.update((identifier, iri) for iri in row["iri"] if is_iri(iri))
        for scope in _SCOPES:
            draft.synonyms += [(synonym, cast(Scope, scope)) for synonym in _items(row[scope])]
        self.comma_list = self.comma_list or next(
            (c for c in row["exact"] if "," in c and len(_items([c])) == 1), None
        )
        draft.parents += map(self._identifier, _items(row["parent"]))
        draft.alt_ids += map(self._identifier, _items(row["alt_id"]))
        draft.replacements += map(self._identifier, _items(row["replaced_by"]))
        for flag in row["obsolete"]:
            if flag.lower() not in _TRUTH:
                raise SourceError(f"has {flag!r} for obsolete. Write true or false.")
            draft.obsolete |= _TRUTH[flag.lower()]

    def _identifier(self, text: str, is_label: bool = False) -> str:
        if not is_label and (is_iri(text) or _CURIE.fullmatch(text)):
            return text
        return f"{self._prefix}:{quote('_'.join(text.split()), safe='')}"

    def concepts(self) -> Iterator[Concept]:
        for identifier, draft in self._drafts.items():
            concept = draft.concept(identifier, self._identifiers)
            if concept is None:
                raise SourceError(f"{identifier} has no label. Give it one, or delete its row.")
            yield concept._replace(iri=self._iris.get(identifier, concept.iri))


def _items(cells: list[str]) -> list[str]:
    parts = (part.strip() for cell in cells for part in re.split(r"[|\n]" if "|" in cell else r"[;\n]", cell))
    return [part for part in parts if part]
