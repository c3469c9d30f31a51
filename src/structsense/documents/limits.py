"""How large a source may be. Past these it is refused, not read slowly."""

from structsense.errors import SourceError

MAX_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_PAGES = 5_000
MAX_NESTING = 200
MAX_CELLS = 5_000_000
MAX_REDIRECTS = 5
MAX_DOWNLOAD_SECONDS = 120


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise SourceError(f"It is larger than the limit of {MAX_BYTES:,} bytes. Split it.")


def too_deep() -> SourceError:
    return SourceError(f"It is nested more than {MAX_NESTING} levels deep, which is the limit. Flatten it.")
