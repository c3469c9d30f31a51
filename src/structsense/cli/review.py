"""`review`: decide on a saved result's items, on a local page or in the terminal."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from structsense.cli.running import SWITCH, collection_option, model_options, options
from structsense.cli.stopping import until_stopped
from structsense.crew.menu import has_terminal, say
from structsense.errors import ConfigError
from structsense.printing import clean

_review_options = options(
    ("--page", "Review on a local page.  [default: where there is a desktop]", SWITCH),
    ("--terminal", "Review in the terminal.  [default: elsewhere]", SWITCH),
    ("--port", "The page's port.  [default: a free one]", {"type": click.IntRange(0, 65535)}),
    ("--no_browser", "Print the page's address, and open no browser.", SWITCH),
    ("--list", "List the stored decisions: the result's, or else the whole collection's.", SWITCH),
    (
        "--forget",
        "Forget a decision, all those on a document, or all. Repeatable.",
        {"multiple": True, "metavar": "ID|DOCUMENT|all"},
    ),
    ("--config", "The config that describes the feedback agent.", {"metavar": "FILE|NAME"}),
)


@click.command()
@click.argument("result", required=False, type=click.Path(dir_okay=False, path_type=Path))
@_review_options
@collection_option
@model_options
def command(
    result: Path | None,
    page: bool,
    terminal: bool,
    port: int | None,
    no_browser: bool,
    forget: Sequence[str],
    collection: str | None,
    env_file: str | None,
    **agent: Any,
) -> None:
    """Accept, reject and correct the items of RESULT. Each decision is saved as it is made, and holds in reruns.

    The model options are for the feedback agent, which is called only when you write to it.
    """
    if (lists := agent.pop("list")) or forget:
        return _manage(forget, lists, collection=collection, result=result, env_file=env_file)
    if result is None:
        raise ConfigError("Give the result to review: a file that `extract --save_file` wrote.")
    page = page or no_browser or port is not None
    if terminal and page:
        raise ConfigError("--terminal does not go with --page, --port or --no_browser. Leave one out.")

    from structsense.review.session import Session
    from structsense.web.browser import has_browser

    page = page or (has_browser() and not terminal)
    if not page and not has_terminal():
        raise ConfigError(
            "There is no terminal to read keys from. Run this in one, or give --page for an address to open."
        )
    with Session(result, collection=collection, env_file=env_file, agent=agent) as session:
        for line in (
            *session.notices,
            f"Decisions go to {result} and to the collection {session.collection}.",
        ):
            say(line)
        with until_stopped():
            if page:
                from structsense.web.review.launch import serve_page

                serve_page(session, port or 0, _announce, opens_browser=not no_browser)
            else:
                from structsense.cli.review_terminal import review_in_terminal

                review_in_terminal(session)
        counts = Counter(item.status for item in session.items())
    undecided = counts.pop("pending", 0)
    tally = "".join(f"{count:,} {status}, " for status, count in sorted(counts.items()))
    say(f"{tally}{undecided:,} undecided. Saved to {result}.")
    return None


def _announce(address: str) -> None:
    say(f"Review at {address}\nTo end, press Finish on the page or Ctrl-C here.")


def _manage(forget: Sequence[str], lists: bool, **scope: Any) -> None:
    from structsense.decisions.listing import forget_decisions, list_decisions

    if forget:
        count = forget_decisions(forget, **scope)
        say(f"Forgot {count:,} decision{'s' * (count != 1)}.")
    if lists:
        decisions = list_decisions(**scope)
        for entry in decisions:
            cells = (entry.id, entry.made, entry.document, entry.task, entry.summary)
            click.echo("\t".join(clean(str(cell)) for cell in cells))
        if not decisions:
            say("No decisions are stored.")
