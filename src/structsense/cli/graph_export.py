"""`structsense-cli graph export`: write the graph for another program, or as a page."""

import sys
from pathlib import Path

import click

from structsense.cli.graph_option import graph_option
from structsense.cli.running import env_file_option
from structsense.graph.export.formats import FORMATS, export_graph
from structsense.graph.export.selection import DEFAULT_NODES


@click.command("export")
@graph_option
@env_file_option
@click.option("--format", metavar="FORMAT", help=f"{', '.join(FORMATS)}. Default: by the suffix of the path.")
@click.option(
    "--save_file",
    "--output",
    "-o",
    type=click.Path(path_type=Path, readable=False),
    help="The file to write. Default: standard output.",
)
@click.option(
    "--around", metavar="NAME", multiple=True, help="For html: centre on this entity. May be repeated."
)
@click.option("--max_nodes", type=int, help=f"For html: the most entities shown.  [default: {DEFAULT_NODES}]")
def command(
    where: str | None,
    env_file: str | None,
    format: str | None,
    save_file: Path | None,
    around: tuple[str, ...],
    max_nodes: int | None,
) -> None:
    """Write the graph as GraphML, Turtle or an interactive page."""
    from structsense.graph.opening import open_graph

    target = save_file if save_file and save_file != Path("-") else sys.stdout.buffer
    with open_graph(where, env_file=env_file) as graph:
        for note in export_graph(graph, target, format, around=around, max_nodes=max_nodes):
            click.echo(note, err=True)
