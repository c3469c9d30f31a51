"""Fetching an ontology into a file."""

from typing import IO

import httpx

from structsense import progress
from structsense.errors import SourceError
from structsense.ontology.formats.streams import MAX_BYTES, too_large


def download(urls: list[str], file: IO[bytes]) -> str:
    """Write the first of `urls` that exists to `file`, and return that URL."""
    try:
        with httpx.Client(follow_redirects=True, timeout=60) as client:
            for url in urls:
                with client.stream("GET", url) as response:
                    if response.is_success:
                        _save(response, file)
                        return url
                    if response.status_code != 404:
                        break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SourceError(
            f"the download failed ({str(error) or type(error).__name__}). "
            "Try again, or download the file and add that."
        ) from error
    raise SourceError(f"the server answered HTTP {response.status_code}. Check the ID or address.")


def _save(response: httpx.Response, file: IO[bytes]) -> None:
    length = int(response.headers.get("Content-Length", 0))
    with progress.step(f"Downloading from {response.url.host}", length or None) as advance:
        reported = 0
        for block in response.iter_bytes():
            if max(length, file.tell() + len(block)) > MAX_BYTES:
                raise too_large(MAX_BYTES, "an ontology")
            file.write(block)
            advance(response.num_bytes_downloaded - reported)
            reported = response.num_bytes_downloaded
    file.seek(0)
