"""The result file follows the stored decisions a moment later, since a large one takes long to write."""

import hashlib
import os
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from structsense.decisions.docket import Docket
from structsense.decisions.store import DecisionStore
from structsense.errors import ConfigError, StructSenseError
from structsense.facts.loading import read_saved
from structsense.facts.reopening import OpenResult
from structsense.storage import data_folder, write_json

SHORTEST_DELAY = 1.0
_REST = 5
"""A save waits this many times as long as the last one took."""


class ResultFile:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self._seen = self._signature()
        self.data = read_saved(self.path)
        if not self.path.is_file():
            raise ConfigError(
                f"{path} is no regular file, so a review could not be saved to it. Save a copy first."
            )

    def write(self, data: dict[str, Any], collection: str, home: Path | None) -> None:
        """Where another review or a new run has written the file meanwhile, theirs gets the decisions instead."""
        key = hashlib.sha256(os.fsencode(self.path)).hexdigest()[:2]
        try:
            with FileLock(data_folder("decisions", home) / f"file-{key}.lock"):
                if self._signature() not in (self._seen, None):
                    self._update(collection, home)
                    return
                write_json(self.path, data)
                self._seen = self._signature()
        except OSError as error:
            raise ConfigError(
                f"{self.path} cannot be written: {error.strerror}. The decisions are stored: "
                "review the file again, or a copy of it, where it can be written."
            ) from None

    def _update(self, collection: str, home: Path | None) -> None:
        opened = OpenResult(read_saved(self.path), str(self.path), home)
        with closing(DecisionStore(collection, home)) as store:
            if Docket(store, opened.document, opened.schema).sync(opened.catalogue).steps:
                write_json(self.path, opened.written())

    def _signature(self) -> tuple[int, int, int] | None:
        with suppress(OSError):
            status = self.path.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None


class Saver:
    """Runs `save` soon after `schedule`, and never twice at once."""

    def __init__(self, save: Callable[[], None]) -> None:
        self._save, self._delay = save, SHORTEST_DELAY
        self._saving = threading.Lock()
        self._timer: threading.Timer | None = None
        self._is_due = False

    def schedule(self) -> None:
        self._is_due = True
        if not self._timer:
            self._timer = timer = threading.Timer(self._delay, self._quietly)
            timer.daemon = True
            timer.start()

    def flush(self) -> None:
        with self._saving:
            timer, self._timer = self._timer, None
            if timer:
                timer.cancel()
            if self._is_due:
                self._is_due, started = False, time.monotonic()
                try:
                    self._save()
                except BaseException:
                    self._is_due = True
                    raise
                self._delay = max(SHORTEST_DELAY, _REST * (time.monotonic() - started))

    def stop(self) -> None:
        with self._saving:
            self._is_due = False

    def _quietly(self) -> None:
        with suppress(StructSenseError, OSError):  # the last flush meets the error again, and raises it
            self.flush()
