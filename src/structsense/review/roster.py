"""The ID and status of every item under review, rejected ones included."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from structsense.facts.catalogue import Catalogue, name_of
from structsense.facts.findings import Item
from structsense.facts.format import Applied, Outcome
from structsense.facts.opening import read_item
from structsense.review.items import Status


class _Stand(NamedTuple):
    name: str
    outcome: Outcome | None = None
    removed: Item | None = None
    is_agents: bool = False


class Roster:
    """An item's ID comes from the name that it had before any decision, so it does not depend on the session."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._ids: dict[str, str] = {}
        self._histories: dict[str, list[_Stand]] = {}
        self._touched: dict[str, list[str]] = {}
        for applied in catalogue.findings.decisions:
            self.apply(applied)
        for item in catalogue.findings.everything:
            self.id_of(name_of(item))

    def __iter__(self) -> Iterator[str]:
        return iter(self._histories)

    def get(self, item_id: str) -> tuple[Item, Status] | None:
        if not (history := self._histories.get(item_id)):
            return None
        name, outcome, removed, _ = history[-1]
        item = removed or self._catalogue.named(name)
        if not item or outcome == "merged":
            return None
        return item, outcome or ("accepted" if item.is_reviewed else "pending")

    def is_agents(self, item_id: str) -> bool:
        """Tell whether the last word on the item is the feedback agent's."""
        return self._histories[item_id][-1].is_agents

    def id_of(self, name: str, *, is_new: bool = False) -> str:
        if name not in self._ids:
            free = (f"{name[:8]}{number or ''}" for number in count())
            self._ids[name] = item_id = next(one for one in free if one not in self._histories)
            self._histories[item_id] = [] if is_new else [_Stand(name)]
        return self._ids[name]

    def apply(self, applied: Applied) -> list[str]:
        """Follow a decision, and return the IDs that it touched."""
        olds = [read_item(e.before, self._catalogue.schema) if e.before else None for e in applied.effects]
        names = [name_of(old) if old else e.after or "" for old, e in zip(olds, applied.effects, strict=True)]
        ids = [self.id_of(name, is_new=not old) for name, old in zip(names, olds, strict=True)]
        for item_id, name, old, effect in zip(ids, names, olds, applied.effects, strict=True):
            history = self._histories[item_id]
            earlier = history[-1] if history and not history[-1].removed else _Stand(name)
            outcome = effect.outcome or earlier.outcome
            is_agents = bool(applied.feedback) if effect.outcome else earlier.is_agents
            self._release(item_id)
            history.append(_Stand(effect.after or name, outcome, None if effect.after else old, is_agents))
        self._touched[applied.id] = ids
        return self._claim(ids)

    def revert(self, applied: Applied) -> list[str]:
        ids = self._touched.pop(applied.id)
        for item_id in ids:
            self._release(item_id)
            self._histories[item_id].pop()
            if not self._histories[item_id]:
                del self._histories[item_id]
        return self._claim(ids)

    def _release(self, item_id: str) -> None:
        for stand in self._histories[item_id][-1:]:
            if self._ids.get(stand.name) == item_id:
                del self._ids[stand.name]

    def _claim(self, ids: list[str]) -> list[str]:
        """A removed item keeps its name, in case it is brought back, unless a standing one has taken it."""
        for item_id in (one for one in ids if one in self._histories):
            stand = self._histories[item_id][-1]
            if not stand.removed or stand.name not in self._ids:
                self._ids[stand.name] = item_id
        return ids
