"""Downloading a source that was given as a URL."""

import time
from dataclasses import dataclass

import httpx

from structsense.documents import limits
from structsense.errors import SourceError

_SILENCE_SECONDS = 30
_HEADERS = {
    "User-Agent": "structsense-crew",
    "Accept": "text/html, application/pdf, */*;q=0.8",
    "Accept-Encoding": "gzip",
}


@dataclass(frozen=True)
class Download:
    data: bytes
    path: str
    media_type: str
    charset: str | None


def fetch(url: str) -> Download:
    deadline = time.monotonic() + limits.MAX_DOWNLOAD_SECONDS
    try:
        with httpx.Client(
            headers=_HEADERS, timeout=min(_SILENCE_SECONDS, limits.MAX_DOWNLOAD_SECONDS)
        ) as client:
            request = client.build_request("GET", url)
            # Followed here, because httpx would read each redirect's body whatever its size.
            for _ in range(limits.MAX_REDIRECTS + 1):
                response = client.send(request, stream=True)
                if response.next_request is None:
                    return _download(response, deadline)
                response.close()
                request = response.next_request
    except httpx.TimeoutException as error:
        raise SourceError("The server did not answer in time. Try again, or download the file.") from error
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise SourceError(f"The download failed: {error}. Check the address and the network.") from error
    raise SourceError(f"It redirects more than {limits.MAX_REDIRECTS} times. Give the final address.")


def _download(response: httpx.Response, deadline: float) -> Download:
    if not response.is_success:
        status = f"{response.status_code} {response.reason_phrase}"
        raise SourceError(
            f"The server answered {status}. Check the address, or save the page from a browser."
        )
    stated = response.headers.get("Content-Length", "")
    limits.check_size(int(stated) if stated.isdecimal() else 0)
    data = bytearray()
    for piece in response.iter_bytes():
        data += piece
        limits.check_size(len(data))
        if time.monotonic() > deadline:
            raise SourceError(
                f"The download takes over {limits.MAX_DOWNLOAD_SECONDS} s. Download the file first."
            )
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    return Download(bytes(data), response.url.path, media_type, response.charset_encoding)
