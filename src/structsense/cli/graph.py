"""`structsense-cli graph`: build a knowledge graph, look into it and change it."""

import json
from typing import Any

import click

from structsense.cli.graph_build import command as build
from structsense.cli.graph_export import command as export
from structsense.cli.graph_option import graph_option
from structsense.cli.graph_query import command as query
from structsense.cli.running import env_file_option
from structsense.errors import ConfigError
from structsense.graph.model import SOURCE_KINDS, Source
from structsense.graph.opening import open_graph


@click.group("graph", commands=[build, query, export])
def command() -> None:
    """Build a knowledge graph in which every edge keeps its quote and page."""


@command.command("stats")
@graph_option
@env_file_option
def stats_(where: str | None, env_file: str | None) -> None:
    """Print the graph's sizes and its commonest types."""
    from structsense.graph.stats import stats

    with open_graph(where, env_file=env_file) as graph:
        click.echo(json.dumps(stats(graph), indent=2))


@command.command("sources")
@graph_option
@env_file_option
def sources_(where: str | None, env_file: str | None) -> None:
    """List the sources, one JSON line each."""
    with open_graph(where, env_file=env_file) as graph:
        for source in graph.store.scan(Source):
            _print(source=source.key, kind=source.kind, title=source.title, partial=source.is_partial)


@command.command("show")
@click.argument("name")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=50, help="Quotes in each direction.  [default: 50]"
)
@graph_option
@env_file_option
def show(name: str, limit: int, where: str | None, env_file: str | None) -> None:
    """Print the nodes with a name, abbreviation or CURIE, and their edges with the quotes."""
    from structsense.graph.describing import describe

    with open_graph(where, env_file=env_file) as graph, graph.store.reading():
        if not (nodes := graph.nodes_named([name]).get(name)):
            raise ConfigError(f"The graph has no node named '{name}'.")
        click.echo(json.dumps([describe(graph, node, limit) for node in nodes], indent=2))


@command.command("remove")
@click.argument("names", nargs=-1, metavar="[FILE|FOLDER|URL|SOURCE]...")
@click.option(
    "--kind",
    "kinds",
    type=click.Choice(SOURCE_KINDS, case_sensitive=False),
    multiple=True,
    help="Remove every source of this kind.",
)
@graph_option
@env_file_option
def remove_(names: tuple[str, ...], kinds: tuple[str, ...], where: str | None, env_file: str | None) -> None:
    """Take sources out, with exactly the facts that they brought."""
    from structsense.graph.removal import remove, sources_named

    if not (names or kinds):
        raise click.UsageError("Name what to remove, or give --kind.")
    with open_graph(where, env_file=env_file) as graph, graph.store.writing():
        sources = dict.fromkeys([*sources_named(graph, names), *graph.store.find(Source, "kind", kinds)])
        remove(graph, list(sources))
    for source in sources:
        _print(source=source.key, change="removed")
    click.echo(f"Sources removed: {len(sources)}.", err=True)


@command.command("merges")
@click.argument("name", required=False)
@click.option(
    "--undo",
    type=click.IntRange(1, 2**62),
    multiple=True,
    metavar="ID",
    help="Part this entity from its node, for good.",
)
@graph_option
@env_file_option
def merges_(name: str | None, undo: tuple[int, ...], where: str | None, env_file: str | None) -> None:
    """List the entities that were merged and why, for all nodes or those with a name."""
    from structsense.graph.merges import merges, undo_merge

    with open_graph(where, env_file=env_file) as graph:
        if undo:
            with graph.store.writing():
                nodes = {number: undo_merge(graph, number) for number in undo}
            for number, node in nodes.items():
                _print(undone=number, name=node.name, node=node.id)
            return
        for merge in merges(graph, name):
            entity, node = merge.entity, merge.node
            _print(
                id=entity.id,
                name=entity.name,
                type=entity.type,
                into=node.name,
                into_type=node.type,
                reason=entity.reason,
                concept=entity.concept,
                source=merge.source.key,
            )


def _print(**fields: Any) -> None:
    click.echo(json.dumps(fields))
