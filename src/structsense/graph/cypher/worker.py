"""Run as a script: one query on a view opened read-only, from JSON on standard input to JSON on standard output.

ladybug's own limits miss the work inside one expression, and only a process can always be stopped.
"""

import faulthandler
import json
import sys
from decimal import Decimal

import ladybug


def _plain(value: object) -> object:
    return int(value) if isinstance(value, Decimal) and value == int(value) else str(value)


def main() -> None:
    job = json.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(job["lifetime"], exit=True)  # in case the parent is killed
    is_open = False
    try:
        database = ladybug.Database(job["path"], read_only=True, buffer_pool_size=job["bytes"])
        is_open = True
        # With more threads, unordered rows come in another order each time, and so would a model's prompt.
        result = ladybug.Connection(database, num_threads=1).execute(job["text"], job["parameters"])
        assert isinstance(result, ladybug.QueryResult)
        reply: dict[str, object] = {"rows": result.get_n(job["rows"])}
    except (RuntimeError, MemoryError) as error:
        reply = {"error": str(error), "is_open": is_open}
    json.dump(reply, sys.stdout, default=_plain)


if __name__ == "__main__":
    main()
