"""Blocking calls over async work."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def wait(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on a loop in another thread, if this one is running a loop already, as a notebook's is."""
    if asyncio._get_running_loop() is None:
        return asyncio.run(work)
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(loop.run_until_complete, task)
        try:
            return outcome.result()
        finally:
            loop.call_soon_threadsafe(task.cancel)  # after Ctrl-C
            pool.submit(loop.run_until_complete, loop.shutdown_asyncgens())
            pool.submit(loop.close)
