"""A checked query on Neo4j: in a transaction that can only read, and watched for time and memory."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

from neo4j.exceptions import Neo4jError
from neo4j.graph import Node, Path, Relationship

from structsense.graph.cypher.guard import Checked
from structsense.graph.cypher.limits import MEGABYTE, Limits
from structsense.graph.cypher.model import LABELS, NEO4J_LABEL, NEO4J_TYPE
from structsense.graph.cypher.tokens import CypherError
from structsense.graph.neo4j.connection import Connection
from structsense.graph.neo4j.store import Neo4jStore
from structsense.graph.store import Store

_LABELS = {NEO4J_LABEL + name for name in LABELS}
_WATCH_SECONDS = 0.1
_WATCH = (
    "SHOW TRANSACTIONS YIELD transactionId, metaData, estimatedUsedHeapMemory "
    "WHERE metaData.structsense = $mark RETURN transactionId, estimatedUsedHeapMemory"
)


def run_on_server(store: Store, query: Checked, limits: Limits) -> list[list[Any]]:
    """A client cannot set a transaction's memory limit, so the server's estimate is read while it runs."""
    assert isinstance(store, Neo4jStore)
    connection, mark, pool = store.connection, uuid.uuid4().hex, ThreadPoolExecutor(1)
    deadline = time.monotonic() + limits.seconds
    answer = pool.submit(_rows, connection, query, limits, mark)
    pool.shutdown(wait=False)
    with connection.explained(), connection.session(writes=False) as session:
        while not wait([answer], _WATCH_SECONDS).done:
            running = dict(session.run(_WATCH, mark=mark).values())
            is_large = any((used or 0) > limits.megabytes * MEGABYTE for used in running.values())
            if is_large or time.monotonic() > deadline:
                if running:
                    session.run("TERMINATE TRANSACTIONS $ids", ids=list(running)).consume()
                raise limits.too_large() if is_large else limits.too_slow()
        return answer.result()


def _rows(connection: Connection, query: Checked, limits: Limits, mark: str) -> list[list[Any]]:
    try:
        with connection.session(writes=False, fetch_size=limits.rows + 1) as session:
            # Never committed: closing the session rolls it back. The server's timeout holds if this process dies.
            transaction = session.begin_transaction({"structsense": mark}, limits.seconds)
            rows, size = [], 0
            for record in islice(transaction.run(query.text, query.parameters), limits.rows + 1):
                rows.append([_plain(value) for value in record])
                size += len(repr(rows[-1]))  # rows that the server has sent are no longer in its estimate
                if size > limits.megabytes * MEGABYTE:
                    raise limits.too_large()
            return rows
    except Neo4jError as error:
        if "TimedOut" in str(error.code):
            raise limits.too_slow() from None
        if "Memory" in str(error.code):
            raise limits.too_large() from None
        if ".Statement." not in str(error.code):
            raise
        raise CypherError(f"The query failed: {str(error.message).splitlines()[0][:300]}") from None


def _plain(value: Any) -> Any:
    """Give nodes, relationships and paths the form that they have in ladybug."""
    if isinstance(value, Node):
        return {"_LABEL": max(value.labels.intersection(_LABELS)).removeprefix(NEO4J_LABEL), **value}
    if isinstance(value, Relationship):
        return {"_LABEL": value.type.removeprefix(NEO4J_TYPE), **value}
    if isinstance(value, Path):
        return {"_NODES": _plain(value.nodes), "_RELS": _plain(value.relationships)}
    if isinstance(value, list | tuple | bytes):
        return [_plain(item) for item in value]
    return {key: _plain(item) for key, item in value.items()} if isinstance(value, dict) else value
