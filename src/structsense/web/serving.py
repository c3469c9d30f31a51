"""Taking a port, and the server that answers on it."""

import socket
from typing import Any

import uvicorn
from fastapi import FastAPI

from structsense.errors import SetupError


def listen(host: str, port: int) -> socket.socket:
    """Take the port before the slow set-up, so that a clash shows at once and early clients wait."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise SetupError(f"Cannot listen on {host}: {error.strerror}. Choose another --port.") from error
    # asyncio sets this only on sockets it made, and without it each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(app: FastAPI, **overrides: Any) -> uvicorn.Server:
    # No access log: a URL may hold a key.
    settings: dict[str, Any] = {
        "log_level": "warning",
        "access_log": False,
        "proxy_headers": False,
        "ws": "none",
    }
    return uvicorn.Server(uvicorn.Config(app, **settings | overrides))
