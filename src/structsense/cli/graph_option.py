"""How every command names a graph."""

import click

graph_option = click.option(
    "--graph",
    "where",
    metavar="NAME|FOLDER|URL",
    help="A graph's name, its folder, or a bolt:// URL.  [default: the working folder's]",
)
