"""The terminal menu at which a reviewer approves the result or writes feedback. All of it goes to standard error."""

import json
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import click

from structsense.facts.format import Edit
from structsense.printing import clean

Decision = Literal["approve", "abort", "skip"]

_PROMPT = "[WRITE YOUR FEEDBACK HERE]"
_DIVIDER = "# ---- The current output follows, for reference. Edits below this line are not read. ----"
_MENU = """
1. Approve and continue
2. Abort pipeline
3. Open editor to provide feedback
4. Skip feedback for this step"""
_DECISIONS: dict[str, Decision] = {"1": "approve", "2": "abort", "4": "skip"}


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def ask_reviewer(
    rows: Sequence[dict[str, Any]], lines: Sequence[str]
) -> tuple[Decision, None] | tuple[None, str]:
    """Return a decision, or the feedback that was written."""
    say("\n".join(lines))
    while True:
        say(_MENU)
        try:
            with _interruptible():
                choice = click.prompt("Choice", type=click.Choice(["1", "2", "3", "4"]), err=True)
        except click.Abort:
            return "abort", None
        if choice in _DECISIONS:
            return _DECISIONS[choice], None
        if feedback := _edit(rows):
            return None, feedback


@contextmanager
def _interruptible() -> Iterator[None]:
    """asyncio turns Ctrl-C into a cancellation, which a waiting prompt would never notice."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def show_edits(edits: Sequence[Edit], refusals: Sequence[str]) -> None:
    for edit in edits:
        for sign, item in (("-", edit.before), ("+", edit.after)):
            if item is not None:
                say(f"{sign} {json.dumps(item, ensure_ascii=False)}")
    for refusal in refusals:
        say(f"! {refusal}")
    say("" if edits else "Nothing was changed.\n")


def say(text: str) -> None:
    click.echo("\n".join(map(clean, text.split("\n"))), err=True)


def _edit(rows: Sequence[dict[str, Any]]) -> str:
    reference = "\n".join(f"# {json.dumps(row, ensure_ascii=False)}" for row in rows)
    try:
        written = click.edit(f"{_PROMPT}\n\n{_DIVIDER}\n{reference}\n", require_save=False) or ""
    except click.ClickException as error:
        say(f"{error.message}. Set VISUAL or EDITOR to an editor that is installed.")
        return ""
    lines = written.partition(_DIVIDER)[0].replace(_PROMPT, "").splitlines()
    return "\n".join(line for line in lines if not line.startswith("# ")).strip()
