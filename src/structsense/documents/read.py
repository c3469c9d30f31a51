"""From a file, a URL or a string to a Document."""

from dataclasses import replace
from pathlib import Path

from structsense.documents.decoding import decode
from structsense.documents.document import Document, Table
from structsense.documents.outline import make_sections, plain_headings
from structsense.errors import SourceError


def document_from_text(text: str) -> Document:
    """Return a document with exactly this text."""
    if not text.strip():
        raise SourceError("The text is empty. Give the words to extract from.")
    return Document(text, sections=make_sections(text, plain_headings(text)))


def read_document(source: str | Path) -> Document:
    path = Path(source)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from error
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        import pypdfium2  # type: ignore[import-untyped]

        pages = [page.get_textpage().get_text_range() + "\n" for page in pypdfium2.PdfDocument(data)]
        pages = [page.replace("\r", "").replace("\ufffe", "") for page in pages]
        starts = tuple(sum(map(len, pages[:index])) for index in range(len(pages)))
        return replace(document_from_text("".join(pages)), name=path.name, page_starts=starts)
    if suffix not in (".txt", ".csv"):
        raise SourceError(f"Cannot read {path}: the supported formats are PDF, TXT and CSV.")
    text = decode(data)
    tables = (Table(0, len(text), text.partition("\n")[0]),) if suffix == ".csv" else ()
    return replace(document_from_text(text), name=path.name, tables=tables)
