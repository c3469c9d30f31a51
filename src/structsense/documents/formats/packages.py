"""The ZIP packages that Word and Excel save."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from structsense.documents.limits import MAX_UNPACKED_BYTES
from structsense.errors import SourceError

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# What the libraries raise for a missing part, broken XML or a value out of range.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    RuntimeError,
    EOFError,
    OSError,
    LookupError,
    ValueError,
    TypeError,
    SyntaxError,
)


@contextmanager
def open_package(data: bytes, kind: str) -> Iterator[io.BytesIO]:
    """Check a package's size before anything unpacks it, and report damage met while it is read."""
    if data.startswith(_COMPOUND_FILE):
        raise SourceError(
            f"The file is encrypted or in an old Office format. Save it as {kind} with no password."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            size = sum(part.file_size for part in package.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise SourceError(
                f"It unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}. Split it."
            )
        yield io.BytesIO(data)
    except SourceError:
        raise
    except _DAMAGE as error:
        raise SourceError(f"The file is damaged or is not {kind}. Save or download it again.") from error
