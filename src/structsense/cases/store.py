"""One collection's cases, in a SQLite file of its own."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from structsense.cases.records import Case, Kind
from structsense.database import connected, writing
from structsense.storage import data_folder

FORMAT_VERSION = 1
# IDs are never used twice, so their count and the largest one tell whether anything has changed.
_TABLES = """
    CREATE TABLE cases (
        id INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT NOT NULL, kind TEXT NOT NULL, origin TEXT NOT NULL,
        content TEXT NOT NULL
    );
    CREATE INDEX cases_of_task ON cases (task, kind);
    CREATE INDEX cases_of_origin ON cases (origin);
    CREATE TABLE features (id INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL, words BLOB NOT NULL);
    CREATE TRIGGER forget AFTER DELETE ON cases BEGIN DELETE FROM features WHERE id = old.id; END
"""
_SELECT = "SELECT id, task, origin, content FROM cases"


def collections(home: Path | None) -> list[str]:
    return sorted(path.stem for path in data_folder("cases", home).glob("*.sqlite"))


@dataclass(frozen=True)
class CaseStore:
    """Reading a collection that has no file does not make one."""

    collection: str
    home: Path | None = None
    path: Path = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", data_folder("cases", self.home) / f"{self.collection}.sqlite")

    @property
    def tagger_path(self) -> Path:
        return self.path.with_suffix(".tagger")

    def replace(self, origin: str, cases: Iterable[Case]) -> list[Case]:
        """Make these the cases of `origin`, and return the distinct ones. One that is there already keeps its ID."""
        wanted = {(case.task, case.kind, _content(case)): case for case in cases}
        with self.connect() as database, writing(database):
            rows = database.execute("SELECT id, task, kind, content FROM cases WHERE origin = ?", [origin])
            present = {tuple(row[1:]): row[0] for row in rows}
            gone = [(number,) for key, number in present.items() if key not in wanted]
            database.executemany("DELETE FROM cases WHERE id = ?", gone)
            database.executemany(
                "INSERT INTO cases (task, kind, content, origin) VALUES (?, ?, ?, ?)",
                [(*key, origin) for key in wanted if key not in present],
            )
        return list(wanted.values())

    def remove(self, ids: Sequence[int]) -> None:
        with self.connect() as database, writing(database):
            database.execute("PRAGMA secure_delete = ON")  # a case may be removed because its text is private
            database.executemany("DELETE FROM cases WHERE id = ?", [(number,) for number in ids])
        self.tagger_path.unlink(missing_ok=True)

    def get(self, ids: Sequence[int]) -> list[Case]:
        """Return, in the order asked, those that exist."""
        rows = self._rows(f"{_SELECT} WHERE id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
        found = {case.id: case for case in map(_case, rows)}
        return [found[number] for number in ids if number in found]

    def cases(self, task: str | None = None, kind: Kind | None = None) -> Iterator[Case]:
        where = "task = coalesce(?, task) AND kind = coalesce(?, kind)"
        return map(_case, self._rows(f"{_SELECT} WHERE {where} ORDER BY id", task, kind))

    def latest(self, task: str, count: int) -> list[Case]:
        """Return the correct cases that were added last, oldest first."""
        query = f"{_SELECT} WHERE task = ? AND kind = 'correct' ORDER BY id DESC LIMIT ?"
        return list(map(_case, self._rows(query, task, count)))[::-1]

    def revision(self, task: str, kind: Kind) -> tuple[int, int] | None:
        """Return what changes whenever these cases do, or None if there are none."""
        rows = list(self._rows("SELECT count(*), max(id) FROM cases WHERE task = ? AND kind = ?", task, kind))
        return rows[0] if rows and rows[0][0] else None

    def connect(self) -> AbstractContextManager[sqlite3.Connection]:
        return connected(self.path, _TABLES, FORMAT_VERSION)

    def _rows(self, query: str, *parameters: Any) -> Iterator[Any]:
        if self.path.exists():
            with self.connect() as database:
                yield from database.execute(query, parameters)


def _content(case: Case) -> str:
    return json.dumps(
        {"text": case.text, "answer": case.answer, "notes": case.notes, "mistake": case.mistake}
    )


def _case(row: tuple[int, str, str, str]) -> Case:
    number, task, origin, content = row
    fields = json.loads(content)
    return Case(task, **fields | {"notes": tuple(fields["notes"])}, id=number, origin=origin)
