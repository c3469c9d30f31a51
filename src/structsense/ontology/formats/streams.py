"""An ontology file's bytes: unpacked, bounded, and with failures that name their cause."""

import gzip
import io
import zlib
from typing import IO, TYPE_CHECKING

from structsense.errors import SourceError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_BYTES = 4_000_000_000
"""Unpacked. NCBITaxon, the largest of the OBO Foundry, is about 2 GB as OWL."""
MAX_STATEMENT_BYTES = 8_000_000
HEAD_BYTES = 1 << 20


class _Unpacked(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        gzipped = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        self._file = gzip.GzipFile(fileobj=file, mode="rb") if gzipped else file
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        try:
            data = self._file.read(len(view))
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise SourceError(
                f"its gzip data is cut short or damaged ({error}). Download it again."
            ) from error
        self._size += len(data)
        if self._size > MAX_BYTES:
            raise too_large(MAX_BYTES, "an ontology")
        view[: len(data)] = data
        return len(data)


def unpacked(file: IO[bytes]) -> io.BufferedReader:
    """Return the file's content, gunzipped if need be; `peek` shows its first `HEAD_BYTES`."""
    return io.BufferedReader(_Unpacked(file), HEAD_BYTES)


def read_whole(stream: IO[bytes], limit: int, kind: str) -> bytes:
    """Read a format that cannot be streamed."""
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise too_large(limit, kind)
    return data


def too_large(limit: int, kind: str) -> SourceError:
    """The refusal of input past a size limit."""
    return SourceError(f"it is over the limit of {limit // 1_000_000:,} MB for {kind}. Use a subset of it.")
