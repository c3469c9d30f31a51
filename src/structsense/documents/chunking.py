"""Cutting a document into the pieces that are sent to a model."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from structsense.documents.document import Chunk, Document, Span
from structsense.errors import ConfigError

_SMALLEST_TO_SPLIT = 40
_SPACE = re.compile(r"\s+")
_WIDE_PAUSE = re.compile(r"(?<=[，、；：])")


def chunk_document(document: Document, size: int, *, include_references: bool = False) -> list[Chunk]:
    """Return runs of whole sentences of at most `size` characters, which together hold all the text once.

    A sentence longer than `size` is cut at white space. Reference lists are left out unless asked for.
    """
    if size < 1:
        raise ConfigError(f"The chunk size must be at least 1 character, not {size}.")
    skipped = [part for part in document.sections if part.is_references and not include_references]
    spans: list[Span] = []
    may_extend = False
    for sentence in document.sentences:
        index = bisect_right(skipped, sentence.start, key=lambda section: section.start)
        if index and sentence.start < skipped[index - 1].end:
            may_extend = False
            continue
        for piece in _pieces(document.text, sentence, size):
            if may_extend and piece.end - spans[-1].start <= size:
                spans[-1] = Span(spans[-1].start, piece.end)
            else:
                spans.append(piece)
            may_extend = True
    return [_chunk(document, *span) for span in spans]


def split_chunk(document: Document, chunk: Chunk) -> list[Chunk]:
    """Return two halves, cut between sentences or else at white space; none if the chunk is too small."""
    first, last = (
        bisect_right(document.sentences, offset, key=lambda sentence: sentence.start)
        for offset in (chunk.start, chunk.end - 1)
    )
    sentences = document.sentences
    gaps = [Span(sentences[index - 1].end, sentences[index].start) for index in range(max(first, 1), last)]
    if not gaps and chunk.end - chunk.start < _SMALLEST_TO_SPLIT:
        return []
    middle = (chunk.start + chunk.end) // 2
    gaps = gaps or _gaps(document.text, chunk.start, chunk.end) or [Span(middle, middle)]
    gap = min(gaps, key=lambda gap: abs(gap.start - middle))
    return [_chunk(document, chunk.start, gap.start), _chunk(document, gap.end, chunk.end)]


def _pieces(text: str, sentence: Span, size: int) -> Iterator[Span]:
    start, end = sentence
    while end - start > size:
        gaps = _gaps(text, start, start + size + 1)
        cut = gaps[-1].start if gaps else start + size
        yield Span(start, cut)
        space = _SPACE.match(text, cut)
        start = space.end() if space else cut
    yield Span(start, end)


def _gaps(text: str, start: int, end: int) -> list[Span]:
    """Return the places inside a sentence where it can be cut without cutting a word."""
    matches = list(_SPACE.finditer(text, start + 1, end)) or _WIDE_PAUSE.finditer(text, start + 1, end - 1)
    return [Span(*match.span()) for match in matches]


def _chunk(document: Document, start: int, end: int) -> Chunk:
    table = document.table_at(start)
    is_below_header = table is not None and start >= table.start + len(table.header)
    return Chunk(start, end, table.header if table and is_below_header else "")
