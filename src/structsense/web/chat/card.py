"""One reply on the page, which grows while it is worked on.

A card is data that `static/card.js` puts into text nodes. Nothing passes through Chainlit's Markdown, where an
image in a document or in a model's reply would be fetched.
"""

import asyncio
import logging
import uuid
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from structsense import progress
from structsense.errors import StructSenseError

Part = dict[str, Any]
Send = Callable[[dict[str, Any]], Awaitable[None]]

_SECONDS_BETWEEN_UPDATES = 0.1


@dataclass(frozen=True)
class Option:
    label: str
    detail: str = ""


@dataclass
class _Work:
    description: str
    total: int | None
    done: int = 0


class Card:
    """Use it with `async with`, which shows progress reports and turns an error into a message."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._parts: list[Part] = []
        self._steps: list[Part] = []
        self._work: dict[object, _Work] = {}
        self._asked: tuple[Part, asyncio.Future[int]] | None = None

    async def __aenter__(self) -> "Card":
        self._loop, self._has_news = asyncio.get_running_loop(), asyncio.Event()
        self._sender = asyncio.create_task(self._keep_sending())
        self._display = progress.display.set(self._show_work)
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        progress.display.reset(self._display)
        self._sender.cancel()
        if isinstance(error, StructSenseError | OSError):
            self.say(str(error), "error")
        elif isinstance(error, Exception):
            logging.getLogger(__name__).error("A reply failed.", exc_info=error)
            self.say("This failed unexpectedly. The terminal that runs the chat has the details.", "error")
        await self._send(self._state("done"))
        return isinstance(error, Exception)

    def add(self, part: Part) -> None:
        self._parts.append(part)
        self._has_news.set()

    def say(self, text: str, tone: str = "plain") -> None:
        self.add({"kind": "note", "text": text, "tone": tone})

    def add_step(self, step: Part) -> None:
        self._steps.append(step)
        self._has_news.set()

    async def ask(self, question: str, options: Sequence[Option], **shown: str) -> int:
        """Wait for the user to pick an option, and return its index."""
        part: Part = {
            "kind": "choice",
            "id": uuid.uuid4().hex,
            "question": question,
            "options": [asdict(option) for option in options],
            "isOpen": True,
            **shown,
        }
        self._asked = (part, picked := self._loop.create_future())
        self.add(part)
        try:
            index: int = await picked
            part["picked"] = index
            return index
        finally:
            self._asked, part["isOpen"] = None, False
            self._has_news.set()

    def pick(self, choice: str, index: int) -> None:
        """A second click, or one on a choice that is over, must not answer the next."""
        if self._asked:
            part, picked = self._asked
            if choice == part["id"] and not picked.done() and 0 <= index < len(part["options"]):
                picked.set_result(index)

    def _state(self, status: str) -> dict[str, Any]:
        work = [asdict(work) for work in list(self._work.values())]
        return {"status": status, "steps": self._steps, "parts": self._parts, "work": work[-1:]}

    async def _keep_sending(self) -> None:
        while True:
            self._has_news.clear()
            await self._send(self._state("waiting" if self._asked else "working"))
            await asyncio.sleep(_SECONDS_BETWEEN_UPDATES)
            await self._has_news.wait()

    @contextmanager
    def _show_work(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        """Any thread may report."""

        def advance(units: int) -> None:
            work.done += units
            if not self._sender.done():
                self._loop.call_soon_threadsafe(self._has_news.set)

        key = object()
        work = self._work[key] = _Work(description, total)
        advance(0)
        try:
            yield advance
        finally:
            del self._work[key]
            advance(0)
