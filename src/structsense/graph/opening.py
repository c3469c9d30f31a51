"""From a graph's name, path or URL to the graph."""

import os
import re
from pathlib import Path

from structsense.cases.collection import collection_name
from structsense.config.environment import Environment
from structsense.errors import ConfigError
from structsense.graph.graph import Graph
from structsense.graph.neo4j import open_store
from structsense.graph.sqlite.store import FILE_NAME, SqliteStore
from structsense.storage import data_folder

_NEO4J = re.compile(r"(bolt|neo4j)(\+s|\+ssc)?://", re.I)
_NAME = re.compile(r"\w[\w.-]*")


def open_graph(
    where: str | os.PathLike[str] | None = None,
    *,
    create: bool = False,
    home: Path | None = None,
    env_file: str | Path | None = None,
) -> Graph:
    """Open a graph by its name in the data folder, by its folder, or by a Neo4j URL.

    The default is the graph of the project folder. One that does not exist is an error, unless `create`.
    """
    environment = Environment.load(env_file)
    home = home or environment.home
    if isinstance(where, str) and _NEO4J.match(where):
        return Graph(open_store(where, create=create, env_file=env_file), home)
    folder = _folder(collection_name(environment.collection) if where is None else where, home)
    if not create and not (folder / FILE_NAME).is_file():
        raise ConfigError(
            f"There is no graph at {folder}. Make one with `structsense-cli graph build FILE...`, "
            "or name another with --graph."
        )
    return Graph(SqliteStore(folder), home)


def _folder(where: str | os.PathLike[str], home: Path | None) -> Path:
    if isinstance(where, str) and _NAME.fullmatch(where):
        return data_folder("graphs", home) / where
    if "://" in str(where) or not str(where).strip():
        raise ConfigError("A graph is a name, a folder, or a URL that begins with bolt:// or neo4j://.")
    path = Path(where).expanduser().resolve()
    return path.parent if path.name == FILE_NAME else path
