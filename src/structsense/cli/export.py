"""`structsense-cli export`: write a saved result in another format."""

import sys
from pathlib import Path

import click

from structsense.cli.main import PARTIAL
from structsense.export.characters import visible
from structsense.export.formats import FORMATS, choose_format, render, save


@click.command("export")
@click.argument("result")
@click.option("--format", metavar="FORMAT", help=f"{', '.join(FORMATS)}. Default: by the suffix of the path.")
@click.option(
    "--save_file",
    "--output",
    "-o",
    type=click.Path(path_type=Path, readable=False),
    help="The file to write, or the folder for reproschema. Default: standard output.",
)
@click.option(
    "--table", metavar="NAME", help="For csv and tsv: only this table, such as rejected or evidence."
)
def command(result: str, format: str | None, save_file: Path | None, table: str | None) -> None:
    """Write a result as a table, linked data or a report.

    RESULT is a file that `extract` saved, or - for standard input.
    """
    from structsense.export.contents import load_contents, parse_contents

    target = None if save_file in (None, Path("-")) else Path(str(save_file)).expanduser()
    chosen = choose_format(format, target, table)
    contents = (
        parse_contents(sys.stdin.buffer.read(), "Standard input") if result == "-" else load_contents(result)
    )
    if target:
        notes = save(contents, target, chosen, table)
    else:
        rendered = render(contents, chosen, table)
        click.echo(rendered.data, nl=False)
        notes = rendered.notes
    for note in notes:
        click.echo(visible(note), err=True)
    if contents.result.errors:
        sys.exit(PARTIAL)
