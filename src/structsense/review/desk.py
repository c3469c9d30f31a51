"""A result under review, kept in step with the stored decisions, its file and its cases."""

import copy
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from structsense.config.environment import Environment
from structsense.decisions.docket import Docket
from structsense.decisions.saved import open_store
from structsense.decisions.store import DecisionStore
from structsense.decisions.wording import summary_of
from structsense.errors import ConfigError
from structsense.facts.editing import Editor, new_decision_id
from structsense.facts.findings import Findings
from structsense.facts.journal import revert
from structsense.facts.reopening import OpenResult
from structsense.review.concepts import Concepts
from structsense.review.items import Changes, ReviewItem
from structsense.review.roster import Roster
from structsense.review.saving import ResultFile, Saver
from structsense.review.showing import Display

STAGE = "review"


class Desk:
    def __init__(
        self, result: Mapping[str, Any] | str | Path, collection: str | None, environment: Environment
    ) -> None:
        home = environment.home
        if isinstance(result, Mapping):
            self._file, self.opened = None, OpenResult(result, "The result", home)
        else:
            self._file = ResultFile(result)
            self.opened = OpenResult(self._file.data, str(result), home)
        own = self.opened.result.collection
        self.store = open_store(collection, own, environment.collection, home)
        self._docket = Docket(self.store, self.opened.document, self.opened.schema)
        self.concepts = Concepts(self.opened, self._docket, environment)
        self.roster, self._display = Roster(self.opened.catalogue), Display(self.opened)
        self.lock, self.saver = threading.RLock(), Saver(self._save)
        self.notices: list[str] = []
        self._own: list[str] = []
        self._unreported: dict[str, None] = {}
        self._is_edited = False
        if own and own != self.store.collection and not collection:
            self.notices.append(
                f"The result's collection, {own}, is not on this machine, so decisions go to "
                f"{self.store.collection}. Name another with --collection."
            )
        self.sync()
        self._unreported.clear()
        if self.opened.findings.decisions:
            self.saver.schedule()  # the file's own decisions may not have become cases here yet

    def show(self, item_id: str) -> ReviewItem | None:
        found = self.roster.get(item_id)
        return found and self._display.show(item_id, *found, self.roster.is_agents(item_id))

    def sync(self) -> None:
        """Follow the store, in which another review may have decided or undone something."""
        news = self._docket.sync(self.opened.catalogue)
        self.notices += news.notices
        for applied, is_forward in news.steps:
            self._note(self.roster.apply(applied) if is_forward else self.roster.revert(applied))
        if news.steps:
            found = filter(None, map(self.roster.get, self._unreported))
            self.concepts.align([item for item, status in found if status != "rejected"])

    def decide(self, edit: Callable[[Editor], None], feedback: str = "") -> Changes:
        """Make and store one decision. Unless it is the agent's, an edit that cannot be made undoes the rest."""
        with self.lock:
            self.sync()
            editor = Editor(self.opened.catalogue, STAGE, feedback)
            try:
                edit(editor)
                refusals = tuple(f"{entry.reason} ({_briefly(entry.item)})" for entry in editor.refusals)
                if refusals and not feedback:
                    raise ConfigError(f"Nothing was changed: {refusals[0]}.")
                self.concepts.align(editor.finish())
            except BaseException:
                editor.abandon()
                raise
            if not (applied := editor.record(new_decision_id())):
                return self.changes("Nothing was changed.", refusals)
            try:
                self._docket.add(applied)
            except BaseException:
                revert(self.opened.catalogue)
                raise
            self._own.append(applied.id)
            self._note(self.roster.apply(applied))
            return self.changes(summary_of(applied.rulings), refusals)

    def undo(self) -> Changes:
        """Take back this review's last decision or, when it has none left, the result's."""
        with self.lock:
            self.sync()
            decisions = self.opened.findings.decisions
            own = set(self._own)
            last = next((applied for applied in reversed(decisions) if applied.id in own), None)
            if not (last := last or next(reversed(decisions), None)):
                return self.changes("Nothing to undo.")
            self.store.withdraw([last.id], "undone")
            self.sync()
            return self.changes(f"undo: {summary_of(last.rulings)}")

    def changes(self, summary: str = "", refusals: tuple[str, ...] = ()) -> Changes:
        shown = {item_id: self.show(item_id) for item_id in self._unreported}
        self._unreported.clear()
        gone = tuple(item_id for item_id, item in shown.items() if not item)
        return Changes(tuple(filter(None, shown.values())), gone, summary, refusals)

    def _note(self, ids: Iterable[str]) -> None:
        self._unreported |= dict.fromkeys(ids)
        self._is_edited = True
        self.saver.schedule()

    def _save(self) -> None:
        with self.lock:
            self.sync()
            data = self.opened.written() if self._is_edited else None
            # With copies, the next decision need not wait until the cases are worked out. An item that
            # is decided meanwhile brings on another save.
            live = self.opened.findings
            copies = Findings(
                [copy.copy(entity) if entity.is_reviewed else entity for entity in live.entities],
                [copy.copy(term) if term.is_reviewed else term for term in live.key_terms],
                [copy.copy(record) if record.is_reviewed else record for record in live.records],
                decisions=list(live.decisions),
            )
        with closing(DecisionStore(self.store.collection, self.store.home)) as store:
            Docket(store, self.opened.document, self.opened.schema).teach(copies)
        if self._file and data:
            self._file.write(data, self.store.collection, self.store.home)


def _briefly(item: Any) -> str:
    values = item.items() if isinstance(item, dict) else [("", item)]
    shown = (f"{name} {value!r}".strip() for name, value in values if name not in ("judge_score", "remarks"))
    return ", ".join(shown)[:200]
