"""Dense search over the passages: a mapped file for most of them, and memory for the latest.

The file is a view. Deleting it loses nothing, and it is written again only once the graph has changed by a
share of its size, so the cost for each added passage is constant.
"""

import contextlib
import sqlite3
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from structsense.graph.model import GRAPH_VERSION, Hit
from structsense.search.arrays import Array, load_record, save_record
from structsense.search.dense import DenseIndex
from structsense.storage import atomic_path

FEWEST_TO_SAVE = 2000
_STALE_SHARE = 0.05
# The signs alone choose the candidates, and too few of them would miss near passages.
_FEWEST_ASKED = 100


@dataclass(frozen=True)
class _Part:
    ids: Array
    index: DenseIndex


class Vectors:
    def __init__(self, folder: Path, identity: str) -> None:
        self._path = folder / f"vectors-{GRAPH_VERSION}-{identity}.safetensors"
        self._lock = threading.Lock()
        self._revision = ""
        self._parts: list[_Part] = []

    def search(self, db: sqlite3.Connection, revision: str, vector: bytes, limit: int) -> list[Hit]:
        with self._lock:
            if revision != self._revision:
                self._parts, self._revision = self._read(db), revision
            parts = self._parts
        query, asked = np.frombuffer(vector, np.int8)[None], max(2 * limit, _FEWEST_ASKED)
        while True:
            hits: list[Hit] = []
            for part in parts:
                ((places, cosines),) = part.index.search(query, asked, -1)
                hits += map(Hit, part.ids[places].tolist(), cosines.tolist())
            hits = sorted(hits, key=lambda hit: -hit.score)[:asked]
            kept = [h for h in hits if db.execute("SELECT 1 FROM passage WHERE id = ?", h[:1]).fetchone()]
            if len(kept) >= limit or len(hits) < asked:
                return kept[:limit]
            asked *= 4  # the file still holds removed passages

    def _read(self, db: sqlite3.Connection) -> list[_Part]:
        try:
            saved = [load_record(_Part, self._path)]
        except (OSError, ValueError, TypeError):  # absent or damaged
            saved = []
        latest = _passages_after(db, int(saved[0].ids[-1]) if saved else 0)
        size = sum(len(part.ids) for part in saved)
        if sum(len(part.ids) for part in latest) < max(FEWEST_TO_SAVE, size * _STALE_SHARE):
            return saved + latest
        whole = _passages_after(db, 0) if saved else latest
        with contextlib.suppress(OSError), atomic_path(self._path) as draft:  # a reader may lack the right
            save_record(whole[0], draft)
        return whole


def _passages_after(db: sqlite3.Connection, last: int) -> list[_Part]:
    rows = db.execute("SELECT id, vector FROM passage WHERE id > ? ORDER BY id", [last]).fetchall()
    if not rows:
        return []
    ids, vectors = zip(*rows, strict=True)
    matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(len(ids), -1)
    return [_Part(np.array(ids, np.int64), DenseIndex.build(matrix))]
