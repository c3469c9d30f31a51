"""The driver, a transaction for each thread, and its failures in our words."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError, ServiceUnavailable

from structsense.config.environment import Environment
from structsense.errors import ConfigError, SetupError

_CONNECT_SECONDS = 15


class _Current(threading.local):
    transaction: neo4j.Transaction | None = None


class Connection:
    def __init__(self, url: str, environment: Environment) -> None:
        if "@" in url:
            raise ConfigError(
                "A Neo4j URL cannot hold a user or a password, since URLs are shown and logged. "
                "Set NEO4J_USERNAME and NEO4J_PASSWORD, in the environment or in .env."
            )
        password = environment.text("NEO4J_PASSWORD")
        try:
            parts = urlsplit(url)
            if not parts.hostname or parts.port == 0 or parts.query or parts.fragment:
                raise ValueError
            self._driver = neo4j.GraphDatabase.driver(
                f"{parts.scheme}://{parts.netloc}",
                auth=(environment.text("NEO4J_USERNAME") or "neo4j", password) if password else None,
                connection_timeout=_CONNECT_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ValueError, DriverError):
            raise ConfigError("The Neo4j URL is malformed. Write it as bolt://HOST:7687/DATABASE.") from None
        self._database = unquote(parts.path.strip("/")) or environment.text("NEO4J_DATABASE")
        self.location = f"{parts.scheme}://{parts.netloc}/{self._database or ''}".rstrip("/")
        self._current = _Current()

    def session(self, *, writes: bool, **options: Any) -> neo4j.Session:
        """Sessions share their bookmarks, so that on a cluster too each sees what the others wrote."""
        return self._driver.session(
            database=self._database,
            default_access_mode=neo4j.WRITE_ACCESS if writes else neo4j.READ_ACCESS,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
            **options,
        )

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[bool]:
        """Yield whether this began the transaction, rather than joining the thread's open one."""
        if self._current.transaction:
            yield False
            return
        with (
            self.explained(),
            self.session(writes=writes, fetch_size=-1) as session,
            session.begin_transaction() as self._current.transaction,
        ):
            try:
                yield True
            finally:
                self._current.transaction = None

    def run(self, query: str, **parameters: Any) -> list[list[Any]]:
        """Run in the thread's open transaction, or else in one that only reads."""
        with self.explained():
            if transaction := self._current.transaction:
                return transaction.run(query, parameters).values()
            with self.session(writes=False, fetch_size=-1) as session:
                return session.run(query, parameters).values()

    def define(self, statement: str) -> None:
        """Run alone, and again if it collides with another process that is making the same index."""
        with self.explained():
            self._driver.execute_query(statement, database_=self._database)

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except AuthError:
            raise ConfigError(
                f"Neo4j at {self.location} refused the login. "
                "Set NEO4J_USERNAME and NEO4J_PASSWORD, in the environment or in .env."
            ) from None
        except ServiceUnavailable as error:
            raise SetupError(
                f"Neo4j at {self.location} does not answer: {str(error).splitlines()[0]} "
                "Check that it is running, and the URL's host, port and scheme (+s for TLS)."
            ) from None
        except (Neo4jError, DriverError) as error:
            raise SetupError(
                f"The graph at {self.location} cannot be used: {getattr(error, 'message', error)} "
                "Check the database's name, your rights to it, and that Neo4j is 5.26 or later."
            ) from None
