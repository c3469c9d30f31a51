"""Cypher on the embedded store: a process for each query, watched for time and memory."""

import contextlib
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from structsense.extras import require
from structsense.graph.cypher.guard import Checked
from structsense.graph.cypher.limits import MEGABYTE, Limits
from structsense.graph.cypher.tokens import CypherError
from structsense.graph.cypher.view import current_view
from structsense.graph.sqlite.store import SqliteStore

_WATCH_SECONDS = 0.02
_SPARE_SECONDS = 5
_ATTEMPTS = 3
# The rest of the limit is for Python and for what ladybug keeps outside its pool.
_POOL_SHARE = 0.75


def run_embedded(store: SqliteStore, query: Checked, limits: Limits) -> list[list[Any]]:
    job = {
        "text": query.text,
        "parameters": query.parameters,
        "rows": limits.rows + 1,
        "bytes": int(limits.megabytes * MEGABYTE * _POOL_SHARE),
        "lifetime": limits.seconds + _SPARE_SECONDS,
    }
    for _ in range(_ATTEMPTS):
        path = current_view(store)
        reply = _watched(job | {"path": str(path)}, limits)
        if "error" not in reply:
            return list(reply["rows"])
        if re.search("buffer (manager|pool)|bad_alloc", reply["error"], re.I):
            raise limits.too_large()
        if reply["is_open"]:
            break
        path.unlink(missing_ok=True)  # it is damaged, or another process has just replaced it
    raise CypherError(f"The query failed: {reply['error'].splitlines()[0][:300]}")


def _watched(job: dict[str, object], limits: Limits) -> dict[str, Any]:
    psutil = require("psutil", "graph")
    deadline, pipe = time.monotonic() + limits.seconds, subprocess.PIPE
    command = [sys.executable, str(Path(__file__).with_name("worker.py"))]
    with (
        _holding(job) as request,
        subprocess.Popen(command, stdin=request, stdout=pipe, stderr=subprocess.DEVNULL) as worker,
    ):
        try:
            while (output := _finished(worker)) is None:
                if time.monotonic() > deadline:
                    raise limits.too_slow()
                with contextlib.suppress(psutil.NoSuchProcess):
                    if psutil.Process(worker.pid).memory_info().rss > limits.megabytes * MEGABYTE:
                        raise limits.too_large()
        finally:
            worker.kill()
    if worker.returncode:
        raise CypherError(f"The query ended ladybug with status {worker.returncode}. Write it another way.")
    return dict(json.loads(output))


@contextlib.contextmanager
def _holding(job: dict[str, object]) -> Iterator[IO[bytes]]:
    """A file, since a pipe would have to be fed while the worker is watched."""
    with tempfile.TemporaryFile() as request:
        request.write(json.dumps(job).encode())
        request.seek(0)
        yield request


def _finished(worker: "subprocess.Popen[bytes]") -> bytes | None:
    try:
        return worker.communicate(timeout=_WATCH_SECONDS)[0]
    except subprocess.TimeoutExpired:
        return None
