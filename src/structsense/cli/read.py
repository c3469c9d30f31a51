"""`structsense-cli read`: print the text that offsets refer to."""

import sys

import click

from structsense.cli.main import PARTIAL
from structsense.documents.read import read_document, unread_pages_notice


@click.command("read")
@click.argument("source")
def command(source: str) -> None:
    """Print the text that offsets refer to.

    SOURCE is a file, an http(s) URL, or - for standard input.
    """
    document = read_document(source)
    # Bytes, so that neither the terminal's encoding nor its line ends can shift an offset.
    click.echo(document.text.encode(), nl=False)
    if notice := unread_pages_notice(document):
        click.echo(notice, err=True)
        sys.exit(PARTIAL)
