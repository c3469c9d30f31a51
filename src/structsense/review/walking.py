"""A review by a Python function."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from structsense.errors import ConfigError
from structsense.review.items import Changes, ReviewItem
from structsense.review.session import Session

Reviewer = Callable[[ReviewItem, Session], Changes | str | None]


def review_result(
    result: Mapping[str, Any] | str | Path,
    reviewer: Reviewer,
    collection: str | None = None,
    env_file: str | Path | None = None,
    agent: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Call `reviewer(item, session)` for each undecided item, the most doubtful first, and return the result.

    It decides through the session, or by returning "accept" or "reject". None passes, and "stop" ends the review.
    """
    with Session(result, collection, env_file, agent) as session:
        for queued in session.queue():
            # An earlier decision may have settled this item too.
            if not (item := session.find(queued.id)) or item.status != "pending":
                continue
            answer = reviewer(item, session)
            if answer == "stop":
                break
            if answer in ("accept", "reject"):
                (session.accept if answer == "accept" else session.reject)(item.id)
            elif not isinstance(answer, Changes | None):
                raise ConfigError(
                    f'The reviewer returned {answer!r}. Return "accept", "reject", "stop" or None.'
                )
        return session.result()
