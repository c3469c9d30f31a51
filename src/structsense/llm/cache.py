"""Valid replies on disk, so that no call is paid for twice."""

import hashlib
import json
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from structsense.database import open_database, reporting
from structsense.storage import data_folder

FORMAT_VERSION = 1
_TABLES = "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)"


def cache_key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


class ReplyCache:
    """Safe across processes. One instance serves one thread."""

    def __init__(self, home: Path | None) -> None:
        self._path = data_folder("cache", home) / f"replies-{FORMAT_VERSION}.sqlite"
        with self._reporting():
            self._database = open_database(self._path, _TABLES, FORMAT_VERSION)

    def get(self, key: str) -> str | None:
        with self._reporting():
            row = self._database.execute("SELECT reply FROM replies WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: str, reply: str) -> None:
        with self._reporting():
            self._database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (key, json.dumps(reply)))

    def close(self) -> None:
        self._database.close()

    def _reporting(self) -> AbstractContextManager[None]:
        return reporting(self._path, "Free some disk space, delete that file, or run with --no_cache.")
