"""From a file, a URL or an OBO Foundry ID to an ontology."""

import hashlib
import io
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from structsense.errors import SourceError
from structsense.ontology.concepts import Concept, Ontology
from structsense.ontology.formats.drafts import Parsed
from structsense.ontology.formats.imports import declared_path, own_concepts
from structsense.ontology.formats.obo import read_obo
from structsense.ontology.formats.obograph import read_obograph
from structsense.ontology.formats.streams import HEAD_BYTES, unpacked

_SUFFIXES = re.compile(r"(\.(gz|obo|owl|rdf|xml|ttl|nt|json|jsonld|skos|csv|tsv|txt))+$", re.IGNORECASE)


def read_ontology(
    source: str | Path,
    name: str | None = None,
    *,
    keep_imported: bool = False,
    notify: Callable[[str], None] = lambda _note: None,
) -> Ontology:
    """Open an ontology. Its concepts are read as they are asked for, so iterating can raise `SourceError` too.

    `notify` is told what a user would want to know, such as how many imported classes were left out.
    """
    with ExitStack() as stack, _named(str(source)):
        file = stack.enter_context(Path(source).open("rb"))
        parsed = _parse(unpacked(file))
        concepts = parsed.concepts
        if parsed.declared and not keep_imported:
            concepts = own_concepts(parsed.declared, concepts, notify)
        return Ontology(
            name or _default_name(parsed.declared, Path(source).name),
            parsed.version or _fingerprint(file),
            str(source),
            _checked(concepts, str(source), stack.pop_all()),
        )


def _parse(stream: io.BufferedReader) -> Parsed:
    head = stream.peek(HEAD_BYTES)
    return read_obograph(stream) if head.startswith(b"{") else read_obo(stream)


def _default_name(declared: str | None, file_name: str) -> str:
    """A subset is named after its file, so that it does not take the place of the whole."""
    path = declared_path(declared or "")
    name = path if re.fullmatch(r"[A-Za-z][\w-]*", path) else _SUFFIXES.sub("", file_name)
    return re.sub(r"[^\w.-]+", "_", name).strip("._-") or "vocabulary"


def _fingerprint(file: IO[bytes]) -> str:
    """Stand in for the version of a file that states none."""
    position = file.tell()
    file.seek(0)
    digest = hashlib.sha256()
    while block := file.read(HEAD_BYTES):
        digest.update(block)
    file.seek(position)
    return f"sha256:{digest.hexdigest()[:12]}"


def _checked(concepts: Iterator[Concept], source: str, files: ExitStack) -> Iterator[Concept]:
    with files, _named(source):
        first = next(concepts, None)
        if first is None:
            raise SourceError("it holds no named concept. Check that it is the ontology itself, and whole.")
        yield first
        yield from concepts


@contextmanager
def _named(source: str) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise SourceError(f"Cannot read {source}: {error}") from error
    except OSError as error:
        raise SourceError(f"Cannot read {source}: {error.strerror or error}.") from error
