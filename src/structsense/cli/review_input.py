"""Single keys, lines and choices from the terminal. What is typed ahead waits for its turn."""

from collections.abc import Sequence

from prompt_toolkit import PromptSession
from prompt_toolkit.application import Application
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import FormattedTextControl, Layout, Window
from rich.text import Text

from structsense.cli.review_card import line
from structsense.cli.terminal import console
from structsense.printing import clean

ESCAPE_SECONDS = 0.05
"""How long to wait for the rest of an arrow key's code before taking it as Escape."""


class Cancelled(Exception):
    """The reviewer left a question with Escape."""


def read_key(hint: str) -> str:
    """Return a character, or a name such as `down`. Pasted text is no key: its letters would be decisions."""
    bindings = KeyBindings()

    @bindings.add(Keys.Any)
    def take(event: KeyPressEvent) -> None:
        key = event.key_sequence[0].key
        if key in (Keys.ControlC, Keys.ControlD):
            event.app.exit(exception=KeyboardInterrupt if key == Keys.ControlC else EOFError)
        elif key != Keys.BracketedPaste:
            event.app.exit(result=key.value if isinstance(key, Keys) else key.lower())

    layout = Layout(Window(FormattedTextControl(hint, show_cursor=False), wrap_lines=True))
    application: Application[str] = Application(layout, key_bindings=bindings, erase_when_done=True)
    return application.run()


def read_line(question: str, default: str = "") -> str:
    bindings = KeyBindings()
    bindings.add(Keys.Escape, eager=True)(lambda event: event.app.exit(exception=Cancelled))
    session: PromptSession[str] = PromptSession(key_bindings=bindings)
    session.app.ttimeoutlen = ESCAPE_SECONDS
    return session.prompt(f"{clean(question)}: ", default=default).strip()


def pick(question: str, choices: Sequence[Text]) -> int | str:
    """Return the index of the choice whose number is typed, or else the words that are."""
    for number, choice in enumerate(choices, 1):
        console.print(line((f"{number:>3}  ", "bold")) + choice)
    typed = read_line(question)
    if not typed:
        raise Cancelled
    numbers = [str(number) for number in range(1, len(choices) + 1)]
    return numbers.index(typed) if typed in numbers else typed
