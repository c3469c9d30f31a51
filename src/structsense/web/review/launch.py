"""Serve the review page."""

from collections.abc import Callable
from pathlib import Path

import uvicorn

from structsense.review.session import Session
from structsense.web.browser import serve_privately
from structsense.web.review.service import create_app
from structsense.web.serving import make_server


def serve_page(session: Session, port: int, announce: Callable[[str], None], *, opens_browser: bool) -> None:
    """Return when the reviewer finishes on the page."""

    def server_for(token: str, _folder: Path) -> uvicorn.Server:
        def stop() -> None:
            server.should_exit = True

        server = make_server(create_app(session, token, stop))
        return server

    serve_privately(server_for, port, announce, opens_browser=opens_browser)
