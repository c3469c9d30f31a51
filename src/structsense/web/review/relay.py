"""A session as several tabs see it over a connection that may drop."""

import threading
from typing import Any

from structsense.errors import ConfigError
from structsense.review.items import Changes, ReviewItem
from structsense.review.session import Session
from structsense.web.review.protocol import Submission, Undo


class Relay:
    """Makes each decision once, and tells a tab of everything that has changed since it last heard."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._log: list[Changes] = []
        """Its length is the revision."""
        self._made: dict[str, Changes] = {}
        self._lock = threading.Lock()

    def state(self) -> dict[str, Any]:
        session = self._session
        with self._lock:
            self._note(session.refresh())
            return {
                "revision": len(self._log),
                "items": [*session.queue(), *(item for item in session.items() if item.status != "pending")],
                "labels": session.labels,
                "allows_other_labels": session.allows_other_labels,
                "takes_mentions": session.takes_mentions,
                "record_fields": session.record_fields,
            }

    def decide(self, sent: Submission) -> dict[str, Any]:
        with self._lock:
            if sent.key not in self._made:
                if isinstance(sent.decision, Undo) and sent.since != len(self._log):
                    raise ConfigError(
                        "The last decision was made in another tab. Reload this one to undo it."
                    )
                self._made[sent.key] = self._note(sent.decision.make(self._session))
            own = self._made[sent.key]
            latest: dict[str, ReviewItem | None] = {}
            for changes in self._log[sent.since :]:
                latest |= dict.fromkeys(changes.gone) | {item.id: item for item in changes.items}
            return {
                "revision": len(self._log),
                "items": [item for item in latest.values() if item],
                "gone": [name for name, item in latest.items() if not item],
                "touched": [*(item.id for item in own.items), *own.gone],
                "summary": own.summary,
                "refusals": own.refusals,
            }

    def _note(self, changes: Changes) -> Changes:
        if changes.items or changes.gone:
            self._log.append(changes)
        return changes
