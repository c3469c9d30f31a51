"""A real `structsense-cli serve` process on a free loopback port."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CLI = str(Path(sys.executable).with_name("structsense-cli"))


@contextmanager
def serving() -> Iterator[str]:
    """Yield the server's URL once it is ready."""
    with subprocess.Popen([CLI, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr:
                if line.startswith("Serving"):
                    yield line.split()[-1]
                    return
                print(line, end="", file=sys.stderr)
            raise SystemExit("The server did not start.")
        finally:
            server.terminate()
