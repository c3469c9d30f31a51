"""The ontologies installed in the user's data folder."""

import builtins
import re
import shlex
import uuid
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote

from structsense import progress
from structsense.errors import ConfigError
from structsense.ontology.builtin import DEFAULTS, default_ontology
from structsense.ontology.concepts import Ontology
from structsense.ontology.database import OntologyInfo, read_concepts, read_info, write_database
from structsense.ontology.index import INDEX_VERSION, ConceptIndex, build_index
from structsense.search.arrays import load_record, save_record
from structsense.search.embedder import DEFAULT_MODEL, Embedder, shared_embedder
from structsense.storage import atomic_path, data_folder
from structsense.suggestions import nearest

_CONCEPTS = "concepts.sqlite"
_REMOVED = "removed"
_LOCK = "lock"
_MAX_FOLDER_NAME = 120
_DEFAULTS = {name.casefold(): name for name in DEFAULTS}


class OntologyStore:
    """A folder for each ontology, holding its concepts and an index of them.

    Replacing the concepts file is the one step that changes what is installed, so readers take no lock.
    `embedding_model` applies to what is added from now on; each ontology remembers its own.
    """

    def __init__(self, home: Path | None = None, embedding_model: str = DEFAULT_MODEL) -> None:
        self._home = home
        self._root = data_folder("ontologies", home)
        self._embedding_model = embedding_model

    def add(self, ontology: Ontology) -> OntologyInfo:
        """Store and index an ontology, in place of any of the same name."""
        if (
            not re.fullmatch(r"\w[\w .+-]*", ontology.name)
            or len(self._folder(ontology.name).name) > _MAX_FOLDER_NAME
        ):
            raise ConfigError(
                f"{ontology.name!r} cannot name an ontology. Give a short --name of letters and digits."
            )
        with self._lock(ontology.name):
            return self._write(ontology)

    def list(self) -> builtins.list[OntologyInfo]:
        """Return what is installed, by name. A default is here from its first use."""
        return [info for folder in sorted(self._root.iterdir()) if (info := _installed(folder))]

    def pending(self) -> builtins.list[str]:
        """Return the defaults that will be prepared when a term first needs them."""
        return [
            name
            for name in DEFAULTS
            if not any((self._folder(name) / file).exists() for file in (_CONCEPTS, _REMOVED))
        ]

    def remove(self, name: str) -> None:
        """Delete an ontology. A default stays removed until it is added again."""
        folder = self._folder(name)
        if not (folder / _CONCEPTS).exists() and _DEFAULTS.get(name.casefold()) not in self.pending():
            raise self._unknown(name)
        with self._lock(name):
            (folder / _REMOVED).touch()
            (folder / _CONCEPTS).unlink(missing_ok=True)
            _sweep(folder, keep={_REMOVED})

    def info(self, name: str) -> OntologyInfo:
        """Describe an ontology, first preparing it if it is a pending default."""
        default = _DEFAULTS.get(name.casefold())
        if default in self.pending():
            with self._lock(name):
                if default in self.pending():
                    self._write(default_ontology(default))
        if info := _installed(self._folder(name)):
            return info
        raise self._unknown(name)

    def open(self, name: str) -> tuple[OntologyInfo, ConceptIndex]:
        """Map an ontology's index into memory, rebuilding it if it is missing, cut short or out of date."""
        folder, info = self._folder(name), self.info(name)
        with suppress(FileNotFoundError, ValueError, TypeError):
            return info, load_record(ConceptIndex, folder / _index_name(info))
        with self._lock(name):
            info = self.info(name)
            path = folder / _index_name(info)
            with suppress(FileNotFoundError, ValueError, TypeError):  # Another process may have been first.
                return info, load_record(ConceptIndex, path)
            with progress.step(f"Indexing {info.name}"):
                self._index(folder / _CONCEPTS, info)
            _sweep(folder, keep={_CONCEPTS, path.name})
            return info, load_record(ConceptIndex, path)

    def embedder(self, info: OntologyInfo) -> Embedder:
        """Return the model that an ontology was indexed with."""
        return shared_embedder(info.embedding_model, self._home)

    def _write(self, ontology: Ontology) -> OntologyInfo:
        folder = self._folder(ontology.name)
        info = OntologyInfo(
            ontology.name, ontology.version, ontology.source, 0, "", self._embedding_model, uuid.uuid4().hex
        )
        with progress.step(f"Preparing {ontology.name}"), atomic_path(folder / _CONCEPTS) as draft:
            info = write_database(draft, info, ontology.concepts)
            self._index(draft, info)
        _sweep(folder, keep={_CONCEPTS, _index_name(info)})
        return info

    def _index(self, database: Path, info: OntologyInfo) -> None:
        index = build_index(partial(read_concepts, database), self.embedder(info))
        with atomic_path(database.with_name(_index_name(info))) as draft:
            save_record(index, draft)

    def _folder(self, name: str) -> Path:
        escaped = quote(name.casefold(), safe="", errors="replace").replace(".", "%2E")
        return self._root / f"{escaped[:_MAX_FOLDER_NAME]}.ontology"

    def _lock(self, name: str) -> AbstractContextManager[object]:
        from filelock import FileLock

        self._folder(name).mkdir(exist_ok=True)
        return FileLock(self._folder(name) / _LOCK)

    def _unknown(self, name: str) -> ConfigError:
        known = list(dict.fromkeys((*(info.name for info in self.list()), *self.pending())))
        hint = f" Did you mean {guess}?" if (guess := nearest(name, known)) else ""
        return ConfigError(
            f"The ontology {name!r} is not installed.{hint} Available: {', '.join(known) or 'none'}. "
            f"To install it, run: structsense-cli ontology add {shlex.quote(name)}"
        )


def _installed(folder: Path) -> OntologyInfo | None:
    try:
        return read_info(folder / _CONCEPTS) if (folder / _CONCEPTS).exists() else None
    except FileNotFoundError:  # It was removed just now.
        return None


def _index_name(info: OntologyInfo) -> str:
    return f"{info.revision}.v{INDEX_VERSION}.index"


def _sweep(folder: Path, keep: set[str]) -> None:
    """Delete old indexes, and the drafts of an add that was killed."""
    for path in folder.iterdir():
        if path.name not in {*keep, _LOCK}:
            with suppress(PermissionError):  # Windows keeps a file that another process has mapped.
                path.unlink()
