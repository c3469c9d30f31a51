"""What a graph is built from: files, folders, URLs, saved results and plain texts."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from structsense.documents.decoding import decode
from structsense.documents.document import Document
from structsense.documents.read import document_from_text, file_bytes, read_document
from structsense.errors import SourceError, UnsupportedFormat
from structsense.export.contents import Contents, load_contents
from structsense.graph.names import encodable

_URL = re.compile(r"(https?://)(?:[^/?#]*@)?([^?#]*)(?:\?([^#]*))?", re.I)


class NoDocument(SourceError):
    """What lies among documents without being one, such as a picture or an empty row. No retry would help."""


@dataclass(frozen=True)
class Item:
    key: str
    kind: str
    load: Callable[[], Document | Contents]
    """Reading waits until the item's turn, so that a corpus is never in memory at once."""

    @classmethod
    def from_text(cls, text: str, *, key: str, title: str | None = None, kind: str = "document") -> "Item":
        """`key` names the text for good, as a URL does. A later text with that key replaces it."""

        def load() -> Document:
            if not text.strip():
                raise NoDocument("The text is empty.")
            return replace(document_from_text(text), title=encodable(title or "") or None, name=key)

        return cls(encodable(key), kind, load)

    @classmethod
    def from_path(cls, path: str | Path, *, key: str | None = None, kind: str = "document") -> "Item":
        """Take a document's path or URL, or the path of a saved result."""
        return cls(key or source_key(path), kind, lambda: _read(path))


def source_key(path: str | Path) -> str:
    """A URL loses its password. Its query may hold a key, and yet tell pages apart, so it is hashed."""
    if url := _URL.match(str(path)):
        query = f"#{hashlib.sha256(url[3].encode(errors='replace')).hexdigest()[:8]}" if url[3] else ""
        return url[1].lower() + url[2] + query
    # A file keeps its own name if it is a link: in git-annex and DataLad each edit points it elsewhere.
    file = Path(path).expanduser()
    return encodable(str(file.resolve() if os.path.isdir(file) else file.parent.resolve() / file.name))  # noqa: PTH112


def items_at(places: Iterable[str | Path]) -> Iterator[Item]:
    """Yield an item for each URL and file, and for the files below each folder, but for hidden ones."""
    for place in places:
        if _URL.match(str(place)) or not os.path.isdir(folder := os.path.expanduser(place)):  # noqa: PTH111, PTH112
            yield Item.from_path(place)
        else:
            yield from _below(Path(folder))


def _below(folder: Path) -> Iterator[Item]:
    try:
        entries = sorted((path.is_dir() and not path.is_symlink(), path) for path in folder.iterdir())
    except OSError:
        yield Item.from_path(folder)  # which fails, and says why
        return
    for is_folder, path in entries:
        if not path.name.startswith((".", "~$")):
            yield from (
                _below(path)
                if is_folder
                else [Item(source_key(path), "document", partial(_read_found, path))]
            )


def _read_found(path: Path) -> Document | Contents:
    if path.is_dir():
        raise NoDocument("It is a link to a folder. Name it to add its files.")
    try:
        return _read(path)
    except UnsupportedFormat as error:
        raise NoDocument(f"The format {path.suffix.lower()} is not supported.") from error


def _read(path: str | Path) -> Document | Contents:
    if not _URL.match(str(path)) and str(path).lower().endswith(".json"):
        try:
            saved = json.loads(decode(file_bytes(Path(path).expanduser())))
        except (SourceError, ValueError, RecursionError):
            saved = None  # the reader of documents says what is wrong with it
        if isinstance(saved, dict) and saved.keys() >= {"format_version", "document"}:
            return load_contents(path)
    return read_document(path)
