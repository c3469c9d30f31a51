"""What a graph is built from: files, folders, URLs, saved results and plain texts."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from structsense.documents.decoding import decode
from structsense.documents.document import Document
from structsense.documents.read import document_from_text, file_bytes, read_document
from structsense.errors import SourceError
from structsense.export.contents import Contents, load_contents

_URL = re.compile(r"(https?://)(?:[^/?#]*@)?([^?#]*)(?:\?([^#]*))?", re.I)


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
            return replace(document_from_text(text), title=_encodable(title or "") or None, name=key)

        return cls(_encodable(key), kind, load)

    @classmethod
    def from_path(cls, path: str | Path, *, key: str | None = None, kind: str = "document") -> "Item":
        """Take a document's path or URL, or the path of a saved result."""
        return cls(key or source_key(path), kind, lambda: _read(path))


def source_key(path: str | Path) -> str:
    """A URL loses its password. Its query may hold a key, and yet tell pages apart, so it is hashed."""
    if url := _URL.match(str(path)):
        query = f"#{hashlib.sha256(url[3].encode(errors='replace')).hexdigest()[:8]}" if url[3] else ""
        return url[1].lower() + url[2] + query
    return _encodable(str(Path(path).expanduser().resolve()))


def items_at(places: Iterable[str | Path]) -> Iterator[Item]:
    """Yield an item for each URL and file, and for the files below each folder, but for hidden ones."""
    for place in places:
        if _URL.match(str(place)) or not os.path.isdir(folder := os.path.expanduser(place)):  # noqa: PTH111, PTH112
            yield Item.from_path(place)
            continue
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(names):
                if not name.startswith((".", "~$")):
                    yield Item.from_path(Path(parent, name))


def _read(path: str | Path) -> Document | Contents:
    if not _URL.match(str(path)) and str(path).lower().endswith(".json"):
        try:
            saved = json.loads(decode(file_bytes(Path(path).expanduser())))
        except (SourceError, ValueError, RecursionError):
            saved = None  # the reader of documents says what is wrong with it
        if isinstance(saved, dict) and saved.keys() >= {"format_version", "document"}:
            return load_contents(path)
    return read_document(path)


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
