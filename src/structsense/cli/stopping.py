"""How a command that runs until it is stopped comes to an orderly end."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C, the end of input, `kill` and a closed window all just end the block, so that files are written."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {ending: signal.signal(ending, signal.default_int_handler) for ending in endings}
    try:
        with suppress(KeyboardInterrupt, EOFError):
            yield
    finally:
        for ending, handler in handlers.items():
            signal.signal(ending, handler)
