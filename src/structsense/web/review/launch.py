"""Serve the review page, and open it in a browser where there is one."""

import os
import secrets
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from structsense.export.report.markup import tag
from structsense.review.session import Session


def has_browser() -> bool:
    """Without a desktop, `webbrowser` would start a text browser, which cannot run the page."""
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def open_browser(address: str, private: Path) -> None:
    """Other users can read a command's arguments, so the browser is given a file that leads to the address."""
    signpost = private / "structsense.html"
    signpost.write_text(tag("meta", http_equiv="refresh", content=f"0;url={address}"))
    threading.Thread(target=webbrowser.open, args=[signpost.as_uri()], daemon=True).start()


def serve_page(session: Session, port: int, announce: Callable[[str], None], *, opens_browser: bool) -> None:
    """Return when the reviewer finishes on the page."""
    from structsense.web.review.service import create_app  # FastAPI is slow to import
    from structsense.web.serving import listen, make_server

    def stop() -> None:
        server.should_exit = True

    token = secrets.token_urlsafe(24)
    with listen("127.0.0.1", port) as listener, tempfile.TemporaryDirectory() as private:
        server = make_server(create_app(session, token, stop))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
        announce(address)
        if opens_browser:
            open_browser(address, Path(private))
        server.run([listener])
