"""Finding the cases nearest to a text: embeddings and shared words shortlist, then meaning and spelling rank."""

import json
import re
import sqlite3
import threading
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from structsense import progress
from structsense.cases.records import Case, Kind
from structsense.cases.store import CaseStore
from structsense.database import writing
from structsense.search.arrays import Array, Rows, offsets
from structsense.search.bm25 import Bm25
from structsense.search.dense import DenseIndex
from structsense.search.embedder import DEFAULT_MODEL, Embedder, shared_embedder
from structsense.search.ngrams import trigrams

SHORTLIST = 24
_TERMS = 1 << 20
_RAREST_WORDS = 8
_SAVED_AT_ONCE = 1000
_lock = threading.Lock()


@dataclass(frozen=True)
class Neighbour:
    case: Case
    similarity: float
    """The mean of the embeddings' cosine and the share of character trigrams that the texts have in common."""


@dataclass(frozen=True)
class CaseIndex:
    store: CaseStore
    ids: Array
    dense: DenseIndex
    words: Bm25

    def nearest(self, text: str) -> list[Neighbour]:
        """Return a few dozen cases, nearest first."""
        query = shared_embedder(home=self.store.home).embed([text])
        [(by_meaning, _)] = self.dense.search(query, SHORTLIST, -1)
        terms = np.unique(word_terms(text))
        terms = terms[self.words.postings.starts[terms + 1] > self.words.postings.starts[terms]]
        rarest = terms[np.argsort(-self.words.idf(terms), kind="stable")[:_RAREST_WORDS], None]
        [(by_words, _)] = self.words.search(
            [[self.words.score_word(t, self.words.idf(t)) for t in rarest]], SHORTLIST
        )
        rows = np.union1d(by_meaning, by_words)
        cosines = dict(zip(self.ids[rows].tolist(), self.dense.cosines(query[0], rows).tolist(), strict=True))
        own = trigrams(text.casefold())
        neighbours = []
        for case in self.store.get(list(cosines)):
            other = trigrams(case.text.casefold())
            dice = 2 * len(own & other) / (len(own) + len(other))
            neighbours.append(Neighbour(case, round((cosines[case.id] + dice) / 2, 3)))
        return sorted(neighbours, key=lambda neighbour: -neighbour.similarity)


def open_index(store: CaseStore, task: str, kind: Kind) -> CaseIndex | None:
    """Return None if there are no such cases. The index is kept in memory until they change."""
    with _lock:
        revision = store.revision(task, kind)
        return _build(store, task, kind, revision) if revision else None


def word_terms(text: str) -> Array:
    words = re.findall(r"\w+", text.casefold())
    return np.array([zlib.crc32(word.encode(errors="replace")) % _TERMS for word in words], np.int32)


@lru_cache(maxsize=8)
def _build(store: CaseStore, task: str, kind: Kind, _revision: object) -> CaseIndex | None:
    with store.connect() as database:
        _describe_new(database, shared_embedder(home=store.home), task, kind)
        rows = database.execute(
            "SELECT id, vector, words FROM cases JOIN features USING (id) "
            "WHERE task = ? AND kind = ? AND model = ? ORDER BY id",
            [task, kind, DEFAULT_MODEL],
        ).fetchall()
    if not rows:
        return None
    ids, vectors, words = zip(*rows, strict=True)
    terms = Rows(
        offsets(np.fromiter(map(len, words), np.int64) // 4), np.frombuffer(b"".join(words), np.int32)
    )
    dense = DenseIndex.build(np.frombuffer(b"".join(vectors), np.int8).reshape(len(ids), -1))
    return CaseIndex(store, np.array(ids), dense, Bm25.build(terms, _TERMS))


def _describe_new(database: sqlite3.Connection, embedder: Embedder, task: str, kind: Kind) -> None:
    """Embed each case once, and not while it is being written, so that a reviewer never waits for it."""
    new = database.execute(
        "SELECT id, content FROM cases LEFT JOIN features USING (id) "
        "WHERE task = ? AND kind = ? AND model IS NOT ?",
        [task, kind, embedder.model],
    ).fetchall()
    if not new:
        return
    with progress.step("Indexing cases", len(new)) as advance:
        for start in range(0, len(new), _SAVED_AT_ONCE):
            texts = {
                number: json.loads(content)["text"] for number, content in new[start : start + _SAVED_AT_ONCE]
            }
            vectors = embedder.embed_collection(list(texts.values()), advance)
            with writing(database):
                database.executemany(
                    "INSERT OR REPLACE INTO features SELECT id, ?, ?, ? FROM cases WHERE id = ?",
                    [
                        (embedder.model, vector.tobytes(), word_terms(text).tobytes(), number)
                        for (number, text), vector in zip(texts.items(), vectors, strict=True)
                    ],
                )
