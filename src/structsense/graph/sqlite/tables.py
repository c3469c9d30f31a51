"""The tables, which mirror the records, and the triggers that keep counts and the word index in step."""

import json
from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter
from typing import Any, Generic

from structsense.graph.model import Mention, Statement
from structsense.graph.store import LOOKUPS, TALLIES, R


class Table(Generic[R]):
    def __init__(self, kind: type[R]) -> None:
        self.kind, self.name = kind, kind.__name__.lower()
        names = [field.name for field in fields(kind)]
        self._lists = [place for place, field in enumerate(fields(kind)) if field.type == tuple[str, ...]]
        self._values = attrgetter(*names)
        self.columns = [f'"{name}"' for name in names]
        self.insert = f"INSERT OR REPLACE INTO {self.name} VALUES ({', '.join('?' * len(names))})"

    def row(self, record: R) -> list[Any]:
        row = list(self._values(record))
        for place in self._lists:
            row[place] = json.dumps(row[place])
        return row

    def record(self, *row: Any) -> R:
        values = list(row)
        for place in self._lists:
            values[place] = tuple(json.loads(row[place]))
        return self.kind(*values)


TABLES: dict[type[Any], Table[Any]] = {kind: Table(kind) for kind in LOOKUPS}

_FIXED = (
    "CREATE TABLE note (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "INSERT INTO note VALUES ('identity', lower(hex(randomblob(6)))), ('revision', hex(randomblob(16)))",
    "CREATE TABLE node_key (key TEXT, node INTEGER, PRIMARY KEY (key, node)) WITHOUT ROWID",
    "CREATE TABLE tally (kind TEXT, value TEXT, count INTEGER, PRIMARY KEY (kind, value)) WITHOUT ROWID",
    "CREATE TABLE degree (node INTEGER PRIMARY KEY, statement DEFAULT 0, mention DEFAULT 0)",
    "CREATE VIRTUAL TABLE words USING fts5(title, text, content=passage, content_rowid=id, "
    "tokenize='porter unicode61 remove_diacritics 2')",
    "CREATE TRIGGER words_in AFTER INSERT ON passage BEGIN "
    "INSERT INTO words (rowid, title, text) VALUES (new.id, new.title, new.text); END",
    "CREATE TRIGGER words_out AFTER DELETE ON passage BEGIN "
    "INSERT INTO words (words, rowid, title, text) VALUES ('delete', old.id, old.title, old.text); END",
    "CREATE TRIGGER keys_in AFTER INSERT ON node BEGIN "
    "INSERT INTO node_key SELECT value, new.id FROM json_each(new.keys); END",
    "CREATE TRIGGER keys_out AFTER DELETE ON node BEGIN "
    "DELETE FROM node_key WHERE node = old.id AND key IN (SELECT value FROM json_each(old.keys)); END",
)


def definitions() -> Iterator[str]:
    for kind, table in TABLES.items():
        yield f"CREATE TABLE {table.name} (id INTEGER PRIMARY KEY, {', '.join(table.columns[1:])})"
        for field in LOOKUPS[kind]:
            if field != "keys":
                yield f'CREATE INDEX {table.name}_{field} ON {table.name} ("{field}")'
    yield from _FIXED
    for event, row, step in (("INSERT", "new", 1), ("DELETE", "old", -1)):
        for kind, field in TALLIES:
            name = TABLES[kind].name
            yield (
                f"CREATE TRIGGER tally_{name}_{row} AFTER {event} ON {name} BEGIN "
                f"INSERT INTO tally VALUES ('{name}', {row}.{field}, {step}) "
                f"ON CONFLICT (kind, value) DO UPDATE SET count = count + {step}; END"
            )
        for linked, end in ((Statement, "head"), (Statement, "tail"), (Mention, "node")):
            name = TABLES[linked].name
            yield (
                f"CREATE TRIGGER degree_{end}_{row} AFTER {event} ON {name} BEGIN "
                f"INSERT INTO degree (node, {name}) VALUES ({row}.{end}, {step}) "
                f"ON CONFLICT (node) DO UPDATE SET {name} = {name} + {step}; END"
            )
