"""Valid replies on disk, so that no call is paid for twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from structsense.errors import SetupError
from structsense.storage import data_folder

FORMAT_VERSION = 1


def cache_key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


class ReplyCache:
    """Safe across processes. One instance serves one thread."""

    def __init__(self, home: Path | None) -> None:
        self._path = data_folder("cache", home) / f"replies-{FORMAT_VERSION}.sqlite"
        # Switching to WAL does not wait for other processes as writes do.
        with self._reporting(), FileLock(self._path.with_suffix(".lock")):
            self._database = sqlite3.connect(self._path, timeout=60, isolation_level=None)
            self._database.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)"
            )

    def get(self, key: str) -> str | None:
        with self._reporting():
            row = self._database.execute("SELECT reply FROM replies WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: str, reply: str) -> None:
        with self._reporting():
            self._database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (key, json.dumps(reply)))

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise SetupError(
                f"The reply cache {self._path} cannot be used: {error}. "
                "Free some disk space, delete that file, or run with --no_cache."
            ) from error
