"""A child process that speaks JSON lines over its standard input and output: both ends of the pipes."""

import atexit
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

Message = dict[str, Any]

# `python -m` would import from the working directory, and `-P` needs Python 3.11.
_LAUNCH = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "import runpy; runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)


class Child:
    """The parent's end. Runs `module` of this package as a program."""

    def __init__(self, module: str, *arguments: str) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (lives as long as the process)
        self._process = subprocess.Popen(
            [sys.executable, "-c", _LAUNCH, f"{__package__}.{module}", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C is for the parent, which may well carry on
        )
        self.pid = self._process.pid
        self._outbox: SimpleQueue[Message | None] = SimpleQueue()
        threading.Thread(target=self._write, daemon=True).start()
        atexit.register(self._process.kill)

    def send(self, message: Message) -> None:
        """Queue a message; never blocks."""
        self._outbox.put(message)

    def _write(self) -> None:
        assert self._process.stdin
        # A broken pipe means the child is gone, which the reader reports.
        with suppress(OSError), self._process.stdin as pipe:
            while (message := self._outbox.get()) is not None:
                pipe.write(json.dumps(message).encode() + b"\n")
                pipe.flush()

    def messages(self) -> Iterator[Message]:
        """Yield the child's messages until it ends."""
        assert self._process.stdout
        for line in self._process.stdout:
            if line.endswith(b"\n"):  # a killed child can leave half a line
                yield json.loads(line)

    def close(self) -> str:
        """End the child, and say how it ended."""
        assert self._process.stdout
        self._outbox.put(None)
        try:
            status = self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            status = self._process.wait()
        atexit.unregister(self._process.kill)
        with self._log, self._process.stdout:
            self._log.seek(0)
            last_words = " ".join(self._log.read().decode(errors="replace").strip().splitlines()[-3:])
        if status == -9:
            return "it was killed, perhaps for lack of memory"
        return f"exit status {status}: {last_words}" if last_words else f"exit status {status}"


def connect() -> tuple[SimpleQueue[Message], Callable[[Message], None]]:
    """The child's end: return its inbox and a function that sends. The child exits when its input closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Native libraries print to standard output, so the pipe moves to a descriptor of its own.
    pipe = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    inbox: SimpleQueue[Message] = SimpleQueue()

    def listen() -> None:
        try:
            # Not sys.stdin: the interpreter aborts at exit if a daemon thread holds that object's lock.
            for line in os.fdopen(os.dup(0), "rb"):
                inbox.put(json.loads(line))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    return inbox, lambda message: print(json.dumps(message), file=pipe)
