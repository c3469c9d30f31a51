"""Findings with an index, so that an edit takes no longer in a large result than in a small one."""

import hashlib
import json
import re
from bisect import insort
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from structsense.documents.document import Document, Span
from structsense.facts.findings import Entity, Findings, Item, Record, first_span
from structsense.facts.merging import Merger
from structsense.schemas.marks import IDENTITY
from structsense.schemas.schema import Schema, must_be_quoted

_FILLERS = frozenset({"a", "an", "the", "is", "are", "was", "were", "has", "have", "been"})


def name_of(item: Item) -> str:
    """Return what tells an item from every other in its result, and is the same after saving."""
    if isinstance(item, Entity):
        said: Any = (item.text, item.label.casefold())
    else:
        said = (item.key, min(v.spans[0] for _, v in item.values()), {p: v.value for p, v in item.values()})
    return hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()[:12]


class Catalogue:
    """Call `file` after changing an item, and change the lists only through `place` and `drop`."""

    def __init__(self, document: Document, schema: Schema, findings: Findings) -> None:
        self.document, self.schema, self.findings = document, schema, findings
        self.is_numbered = False
        """Whether entities keep the numbers that they were saved with."""
        self._index: dict[Hashable, dict[Item, None]] = defaultdict(dict)
        self._keys: dict[Item, list[Hashable]] = {}
        self._ranks = {key: n for n, key in enumerate(dict.fromkeys(r.key for r in findings.records))}
        self.changed: set[Item] = set()
        """The items that were filed or dropped since the set was last cleared."""
        for item in findings.everything:
            self.file(item)
        self.changed.clear()

    def __contains__(self, item: Item) -> bool:
        return item in self._keys

    def named(self, name: str) -> Item | None:
        return next(iter(self._under(name)), None)

    def twin(self, item: Item) -> Item | None:
        """Return another item that is the same thing, and that this one must be merged with."""
        return next((other for other in self._under(self._identity(item)) if other is not item), None)

    def alike(self, item: Item) -> list[Item]:
        """Return the items that another model might have written in this one's place, itself included."""
        return self._under(self._gist(item))

    def referring(self, entity: Entity) -> list[Record]:
        return [record for record in self._under(entity) if isinstance(record, Record)]

    def file(self, item: Item) -> None:
        self.unfile(item)
        ends = [] if isinstance(item, Entity) else [v.entity for _, v in item.values() if v.entity]
        self._keys[item] = [name_of(item), self._identity(item), self._gist(item), *ends]
        for key in self._keys[item]:
            self._index[key][item] = None

    def unfile(self, item: Item) -> None:
        self.changed.add(item)
        for key in self._keys.pop(item, ()):
            self._index[key].pop(item, None)

    def place(self, item: Item, position: int | None = None) -> None:
        """Put an item in its list: by default, in the order of the text."""
        if isinstance(item, Entity) and item.label and self.is_numbered:
            taken = {entity.number or 0 for entity in self.findings.entities}
            if item.number is None or item.number in taken:
                item.number = max(taken, default=0) + 1
        if position is None:
            insort(self._list(item), item, key=self._order)
        else:
            self._list(item).insert(position, item)
        self.file(item)

    def drop(self, item: Item) -> int:
        """Take an item out, and return where it stood."""
        self.unfile(item)
        position = self._list(item).index(item)
        del self._list(item)[position]
        return position

    def _under(self, key: Hashable) -> list[Item]:
        return list(self._index.get(key, ()))

    def _list(self, item: Item) -> list[Any]:
        if isinstance(item, Record):
            return self.findings.records
        return self.findings.entities if item.label else self.findings.key_terms

    def _order(self, item: Item) -> tuple[int, Span]:
        rank = self._ranks.setdefault(item.key, len(self._ranks)) if isinstance(item, Record) else 0
        return rank, first_span(item)

    def _identity(self, item: Item) -> Hashable:
        if isinstance(item, Entity):
            return "same", item.text, item.label.casefold()
        return "same record", Merger(self.document.abbreviations).identity(item)

    def _gist(self, item: Item) -> Hashable:
        if isinstance(item, Entity):
            return "like", item.key, " ".join(item.text.casefold().split())
        if not item.is_listed:
            return "like", item.key
        own = [(path, value) for path, value in item.values() if path in item.fields] or list(item.values())
        marked = {path: value for path, value in own if IDENTITY in value.schema}
        if places := [value.spans[0] for value in marked.values() if value.schema[IDENTITY] == "occurrence"]:
            return "like", item.key, places[0]
        if not marked:  # two such records may well begin alike, so the sentence must be the same too
            path, first = own[0]
            return (
                "like",
                item.key,
                path,
                _stems(first.value),
                self.document.sentence_at(first.spans[0].start),
            )
        spelled = self.document.abbreviations
        words = {
            path: _words(spelled.get(v.value, v.value)) if must_be_quoted(v.schema) else _stems(v.value)
            for path, v in marked.items()
        }
        return "like", item.key, frozenset(words.items())


def _words(value: Any) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+|[+−]", str(value).casefold()))


def _stems(value: Any) -> tuple[str, ...]:
    """Equal for "damages" and "has damaged", and not for "is damaged by"."""
    return tuple(re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", w) for w in _words(value) if w not in _FILLERS)
