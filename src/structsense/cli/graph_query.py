"""`structsense-cli graph query`: read the graph with Cypher."""

import json
import sys
from typing import TYPE_CHECKING

import click

from structsense.cli.graph_option import graph_option
from structsense.cli.main import PARTIAL
from structsense.cli.running import env_file_option
from structsense.errors import ConfigError
from structsense.graph.cypher.limits import Limits

if TYPE_CHECKING:
    from structsense.graph.cypher.query import Rows
    from structsense.graph.graph import Graph


@click.command("query")
@click.argument("cypher")
@graph_option
@env_file_option
@click.option("--param", metavar="NAME=VALUE", multiple=True, help="The value of $NAME: JSON, or else text.")
@click.option("--evidence", is_flag=True, help="Add the quotes, pages and documents behind each row.")
@click.option("--max_rows", default=Limits.rows, show_default=True, help="Print no more rows than this.")
@click.option("--max_seconds", default=float(Limits.seconds), show_default=True, help="Then stop the query.")
@click.option("--max_megabytes", default=Limits.megabytes, show_default=True, help="The query's memory.")
def command(
    cypher: str,
    where: str | None,
    env_file: str | None,
    param: tuple[str, ...],
    evidence: bool,
    max_rows: int,
    max_seconds: float,
    max_megabytes: int,
) -> None:
    """Run a Cypher query that only reads, and print a line of JSON for each row.

    CYPHER is the query, or - for standard input. For example:

    \b
    MATCH (a:Entity)-[f:FACT]->(b:Entity) RETURN a.name, f.relation, b.name, f.quote
    """
    from structsense.documents.decoding import decode
    from structsense.graph.cypher.query import run_cypher
    from structsense.graph.opening import open_graph

    text = decode(sys.stdin.buffer.read()) if cypher == "-" else cypher
    limits, parameters = Limits(max_seconds, max_rows, max_megabytes), dict(map(_parameter, param))
    with open_graph(where, env_file=env_file) as graph:
        found = run_cypher(graph, text, parameters, limits)
        if evidence and "evidence" in found.columns:
            raise ConfigError("--evidence adds a column named evidence. Give yours another name.")
        more = [{"evidence": quotes} for quotes in _evidence(graph, found)] if evidence else None
    for number, row in enumerate(found.rows):
        click.echo(
            json.dumps(dict(zip(found.columns, row.values, strict=True)) | (more[number] if more else {}))
        )
    if found.truncated:
        click.echo(f"There are more than these {max_rows:,} rows. Raise --max_rows to see them.", err=True)
        sys.exit(PARTIAL)


def _parameter(setting: str) -> tuple[str, object]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise ConfigError(f"--param '{setting}' has no value. Write it as NAME=VALUE.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _evidence(graph: "Graph", found: "Rows") -> list[list[dict[str, object]]]:
    sources = graph.sources({fact.source for row in found.rows for fact in row.facts})
    return [
        [{"quote": fact.quote, "page": fact.page, "document": sources[fact.source].key} for fact in row.facts]
        for row in found.rows
    ]
