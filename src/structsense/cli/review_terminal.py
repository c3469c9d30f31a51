"""A review in the terminal: one item at a time, and one key a decision. All of it goes to standard error."""

import sys
from collections.abc import Callable

from prompt_toolkit.application import create_app_session, get_app_session
from prompt_toolkit.output import create_output

from structsense.cli import review_questions as questions
from structsense.cli.review_card import card, is_mention, line
from structsense.cli.review_input import Cancelled, read_key
from structsense.cli.terminal import console
from structsense.errors import StructSenseError
from structsense.review.items import Changes, ReviewItem
from structsense.review.session import Session

KEYS = """\
j ↓  next item          a  accept                m  add a missed mention
k ↑  previous item      r  reject                n  add a record or relation
→ ←  other places       o  reject this place     f  write to the feedback agent
?    this list          l  relabel               u  undo
q    quit               c  choose a concept      x  no concept fits
                        e  edit a field or the wording
Escape leaves a question. Each decision is saved as it is made."""

_STEPS = {"j": 1, "down": 1, "k": -1, "up": -1}
_PLACE_STEPS = {"right": 1, "left": -1}
_ON_ITEM: dict[str, Callable[[Session, ReviewItem], Changes]] = {
    "a": lambda session, item: session.accept(item.id),
    "r": lambda session, item: session.reject(item.id),
    "x": lambda session, item: session.choose_concept(item.id, None),
    "l": questions.relabel,
    "c": questions.choose_concept,
    "e": questions.edit,
}
_ON_RESULT: dict[str, Callable[[Session], Changes]] = {
    "m": questions.add_mention,
    "n": questions.add_record,
    "f": questions.give_feedback,
    "u": Session.undo,
}


def review_in_terminal(session: Session) -> None:
    """Return on `q`. Ctrl-C raises KeyboardInterrupt, and the end of input EOFError."""
    with create_app_session(get_app_session().input, create_output(sys.stderr)):
        cursor = _Cursor(session)
        cursor.show()
        while (key := read_key(cursor.hint())) != "q":
            try:
                if cursor.press(key):
                    cursor.show()
            except Cancelled:
                console.print("Nothing was changed.", style="dim")
            except (StructSenseError, OSError) as error:
                console.print(line((f"Not done: {error}", "bold red")))


class _Cursor:
    """A place in the queue, whose order stands for the sitting so that `k` leads back to what was just decided."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._items = {item.id: item for item in (*session.queue(), *session.items())}
        self._current: ReviewItem | None = None
        self._place = 0
        self._advance()

    def hint(self) -> str:
        item = self._current
        if item is None:
            return "k look back · m add mention · u undo · ? keys · q quit"
        label = " · l label" * (item.kind == "entity")
        return f"a accept · r reject{label} · c concept · j skip · u undo · ? keys · q quit"

    def show(self) -> None:
        decided = sum(item.status != "pending" for item in self._items.values())
        console.print()
        console.rule(f"{decided:,} of {len(self._items):,} decided", align="left", style="dim")
        if self._current:
            console.print(*card(self._session.document, self._current, self._place), sep="\n")
        else:
            console.print("Every item is decided." if self._items else "Nothing was found.")

    def press(self, key: str) -> bool:
        """Return whether there is something new to show."""
        item = self._current
        if key == "?":
            console.print(KEYS)
        elif key in _STEPS and self._items:
            self._step(_STEPS[key])
        elif key in _ON_RESULT:
            self._take(_ON_RESULT[key](self._session), follows=key == "u")
        elif item and key in _ON_ITEM:
            self._take(_ON_ITEM[key](self._session, item))
            if key in ("a", "r"):
                self._advance()
        elif item and is_mention(item) and key in _PLACE_STEPS:
            self._place = (self._place + _PLACE_STEPS[key]) % len(item.spans)
        elif item and is_mention(item) and key == "o":
            self._take(self._session.reject_occurrence(item.id, item.spans[self._place].start))
        else:
            return False
        return key != "?"

    def _take(self, changes: Changes, *, follows: bool = False) -> None:
        self._items |= {item.id: item for item in changes.items}
        for name in changes.gone:
            self._items.pop(name, None)
        console.print(line((changes.summary, "green")))
        for refusal in changes.refusals:
            console.print(line((f"Not done: {refusal}", "bold red")))
        kept = self._items.get(self._current.id) if self._current else None
        if changes.items and (follows or (self._current and not kept)):
            changed = {item.id for item in changes.items}
            self._go(next(item for item in self._items.values() if item.id in changed))
        elif kept:
            self._go(kept, min(self._place, max(len(kept.spans) - 1, 0)))
        else:
            self._current = None
            self._advance()

    def _step(self, distance: int) -> None:
        items = list(self._items.values())
        at = self._index() if self._current else len(items) if distance < 0 else -1
        self._go(items[min(max(at + distance, 0), len(items) - 1)])

    def _advance(self) -> None:
        items, at = list(self._items.values()), self._index() + 1
        self._go(next((item for item in (*items[at:], *items[:at]) if item.status == "pending"), None))

    def _index(self) -> int:
        return list(self._items).index(self._current.id) if self._current else -1

    def _go(self, item: ReviewItem | None, place: int = 0) -> None:
        self._current, self._place = item, place
