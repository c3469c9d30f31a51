"""A graph in a Neo4j database."""

from pathlib import Path

from structsense.config.environment import Environment
from structsense.extras import require
from structsense.graph.store import Store


def open_store(url: str, *, create: bool = True, env_file: str | Path | None = None) -> Store:
    """The URL's path names the database. NEO4J_USERNAME and NEO4J_PASSWORD are read from the environment."""
    require("neo4j", "graph")
    from structsense.graph.neo4j.connection import Connection
    from structsense.graph.neo4j.store import Neo4jStore

    connection = Connection(url, Environment.load(env_file))
    try:
        return Neo4jStore(connection, create=create)
    except BaseException:
        connection.close()
        raise
