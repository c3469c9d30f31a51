"""Standard error as a person sees it: one console, and progress bars that any thread may add to."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from structsense.progress import Advance

# Markup is off because what is printed comes from documents and models.
console = Console(stderr=True, markup=False, highlight=False, emoji=False)

_bars = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeElapsedColumn(),
    console=console,
    transient=True,
    redirect_stdout=False,
    refresh_per_second=4,
)
_lock = threading.Lock()


@contextmanager
def show_step(description: str, total: int | None) -> Iterator[Advance]:
    """Draw a bar while the work lasts. A log file gets one line in its place."""
    if not console.is_terminal:
        console.print(f"{description}...")
        yield lambda _units: None
        return
    with _lock:
        _bars.start()
        task = _bars.add_task(description, total=total)
    try:
        yield lambda units: _bars.advance(task, units)
    finally:
        with _lock:
            _bars.remove_task(task)
            if not _bars.tasks:
                _bars.stop()
