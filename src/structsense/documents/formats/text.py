"""Plain text."""

import re

from structsense.documents.decoding import decode
from structsense.documents.document import Document
from structsense.documents.identifiers import own_doi
from structsense.documents.outline import make_sections, plain_headings
from structsense.errors import SourceError

_LINE_END = re.compile(r"\r{1,2}\n|\r")
_FRONT_MATTER = 3000


def text_of(data: bytes, declared: str | None = None) -> str:
    """Return a file's text with the same line ends on every system, so that offsets are the same too."""
    text = decode(data, declared)
    if "\0" in text:
        raise SourceError("The file holds binary data, not text. Check its suffix, or save it as UTF-8.")
    return _LINE_END.sub("\n", text)


def plain_document(text: str) -> Document:
    doi = own_doi(text[:_FRONT_MATTER].splitlines())
    return Document(text, sections=make_sections(text, plain_headings(text)), doi=doi)


def read(data: bytes) -> Document:
    return plain_document(text_of(data))
