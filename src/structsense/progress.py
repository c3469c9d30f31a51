"""Progress reports. The library is silent unless an interface installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def step(description: str, total: int | None = None) -> Iterator[Advance]:
    """Report a piece of work; call the yielded function with the number of units just finished."""
    show = display.get()
    if show is None:
        yield lambda _units: None
    else:
        with show(description, total) as advance:
            yield advance
