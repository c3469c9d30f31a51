"""Apply a reviewer's edits. An edited item is grounded like a new one, so it too points into the text."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from structsense.documents.document import Chunk, Document
from structsense.documents.evidence import locate_quote
from structsense.errors import ModelError
from structsense.facts.findings import (
    Alignment,
    Entity,
    Findings,
    Item,
    Record,
    Verdict,
    described,
    first_span,
    plain,
)
from structsense.facts.format import Edit
from structsense.facts.grounding import combine, ground_reply, shape_reply
from structsense.facts.mentions import NOT_IN_TEXT, entities_at, label_key
from structsense.facts.records import ground_record
from structsense.facts.support import Passage, sentence_around
from structsense.facts.values import Unfit, fit_value, is_blank
from structsense.ontology.records import Lookup
from structsense.schemas.marks import ENTITY
from structsense.schemas.reply import quote_key
from structsense.schemas.schema import LABEL_KEYS, TEXT_KEYS, Schema, element, properties

CONCEPT = "concept"


@dataclass(frozen=True)
class Change:
    field: str
    value: Any

    @property
    def turn(self) -> tuple[bool, list[int]]:
        """Values are cleared last and from a list's end, so that no change moves the place that another names."""
        return is_blank(self.value), [
            -int(index) for index in re.findall(r"\[(\d+)\]", self.field) if is_blank(self.value)
        ]

    @property
    def is_of_concept(self) -> bool:
        return self.field.rsplit(".", 1)[-1] in (CONCEPT, "ontology_id", "ontology_label", "curie")

    @property
    def names_concept(self) -> bool:
        return self.is_of_concept and not is_blank(self.value) and str(self.value).lower() != "none"


class Editor:
    REMOVED = "removed by the reviewer"

    def __init__(
        self, document: Document, schema: Schema, findings: Findings, stage: str, feedback: str
    ) -> None:
        self._document, self._schema, self._findings = document, schema, findings
        self._stage, self._feedback = stage, feedback
        self._added: list[Findings] = []
        self._removed: list[Any] = []

    def refuse(self, reason: str, edit: Any) -> None:
        self._findings.reject(self._stage, f"the edit was not made: {reason}", edit)

    def remove(self, items: Sequence[Item]) -> None:
        for item in dict.fromkeys(items):
            self._log("remove", described(item), None)
            self._removed.append(_content(item))
        self._findings.remove(self._stage, dict.fromkeys(items, self.REMOVED))

    def add(self, chunk: Chunk, proposal: Any) -> None:
        try:
            reply = shape_reply(proposal if isinstance(proposal, dict | list) else [proposal], self._schema)
        except ModelError as error:
            self.refuse(str(error), proposal)
            return
        self._added.append(part := ground_reply(self._document, chunk, reply, self._schema, self._stage))
        added: list[Item] = [*part.entities, *part.key_terms, *part.records]
        undone = {
            item: "the reviewer has just removed it" for item in added if _content(item) in self._removed
        }
        part.remove(self._stage, undone)
        for item in (item for item in added if item not in undone):
            item.is_reviewed = True
            self._log("add", None, described(item))

    def change(self, item: Item, change: Change) -> None:
        if change.is_of_concept:
            self.set_concept(item, change, Lookup())
            return
        before = described(item)
        try:
            if isinstance(item, Record):
                self._change_record(item, change)
            else:
                self._change_entity(item, change)
        except Unfit as error:
            self.refuse(str(error), {**before, change.field: change.value})
        else:
            self._changed(item, before, {change.field: change.value} if isinstance(item, Entity) else {})

    def set_concept(self, item: Item, change: Change, lookup: Lookup) -> None:
        before = described(item)
        path = change.field.rpartition(".")[0]
        subjects = (
            [item]
            if isinstance(item, Entity)
            else [v for p, v in item.values() if p == path or (not path and v.alignment)]
        )
        if len(subjects) != 1 or (change.names_concept and not lookup.matches):
            reason = lookup.error or f"no ontology has a concept '{change.value}'"
            self.refuse(
                reason if len(subjects) == 1 else "it names no field", {**before, change.field: change.value}
            )
            return
        old, subjects[0].alignment = subjects[0].alignment, Alignment(lookup, "reviewer")
        curies = [
            found.matches[0].curie if found.matches else None
            for found in (old.lookup if old else Lookup(), lookup)
        ]
        self._changed(item, before | {change.field: curies[0]}, {change.field: curies[1]})

    def finish(self) -> None:
        """Merge in the additions, and drop the entities that were only the end of a relation that is gone."""
        findings = combine(self._document, [self._findings, *self._added], self._stage)
        if "entities" not in self._schema.fields and self._schema.lists_mentions:
            ends = {value.entity for record in findings.records for _, value in record.values()}
            findings.remove(
                self._stage, {e: "no record refers to it" for e in findings.entities if e not in ends}
            )

    def _changed(self, item: Item, before: Any, shown: dict[str, Any]) -> None:
        # The score was for what the item said before.
        item.verdict, item.is_reviewed = item.verdict and Verdict(None, "changed by the reviewer"), True
        self._log(
            "change", before, described(item) | {k: v for k, v in shown.items() if k not in described(item)}
        )

    def _log(self, action: Any, before: Any, after: Any) -> None:
        self._findings.edits.append(Edit(action=action, before=before, after=after, feedback=self._feedback))

    def _change_entity(self, entity: Entity, change: Change) -> None:
        if is_blank(change.value):
            raise Unfit("it gives no value")
        if change.field in LABEL_KEYS and entity.label:
            asked = element(self._schema.fields.get("entities", {}))
            entity.label = fit_value(str(change.value), properties(asked).get(label_key(asked), {}))
            entity.label_alignment = None
        elif change.field in TEXT_KEYS:
            self._reword(entity, str(change.value))
        elif change.field in entity.extra or change.field in properties(
            element(self._schema.fields.get("entities", {}))
        ):
            entity.extra[change.field] = [change.value]
            return
        else:
            raise Unfit(f"it has no field '{change.field}'")
        entity.alignment = None
        self._follow(entity, change)

    def _follow(self, entity: Entity, change: Change) -> None:
        """Make the same change in each record that the entity is an end of."""
        for record in self._findings.records:
            for path, value in [pair for pair in record.values() if pair[1].entity is entity]:
                if change.field in TEXT_KEYS:
                    self.change(record, Change(path, change.value))
                elif isinstance(value.schema[ENTITY], str):
                    self.change(
                        record, Change("".join(path.rpartition(".")[:2]) + value.schema[ENTITY], change.value)
                    )

    def _reword(self, entity: Entity, text: str) -> None:
        """Move each occurrence to the new wording in its sentence."""
        document = self._document
        moved = (
            locate_quote(document, text, sentence_around(document, span), span.start) for span in entity.spans
        )
        spellings = entities_at(document, sorted(set(filter(None, moved))), entity.label, entity.extra)
        if not spellings:
            raise Unfit(NOT_IN_TEXT)
        entity.text, entity.spans = spellings[0].text, spellings[0].spans
        self._added.append(
            Findings(entities=spellings[1:]) if entity.label else Findings(key_terms=spellings[1:])
        )

    def _change_record(self, record: Record, change: Change) -> None:
        values = plain(record.fields)
        _assign(values, change.field, change.value)
        start, end = sentence_around(self._document, first_span(record))
        values[quote_key(record.schema)] = self._document.text[start:end]

        def refuse(reason: str, _item: Any) -> None:
            raise Unfit(reason)

        whole = Passage(self._document, Chunk(0, len(self._document.text)))
        fresh = ground_record(whole, record.key, values, record.schema, refuse, is_listed=record.is_listed)
        if not fresh:
            raise Unfit("it leaves the record empty")
        old = dict(record.values())
        for path, value in fresh.values():
            if path != change.field and path in old and old[path].value == value.value:
                vars(value).update(vars(old[path]))
        record.fields = fresh.fields


def _content(item: Item) -> Any:
    return item.meaning if isinstance(item, Entity) else plain(item.fields)


def _assign(values: Any, path: str, value: Any) -> None:
    steps = [int(index) if index else name for name, index in re.findall(r"([^.\[\]]+)|\[(\d+)\]", path)]
    if isinstance(value, str) and value.startswith(("[", "{")):
        with contextlib.suppress(ValueError):
            value = json.loads(value)
    try:
        for step, following in pairwise(steps):
            if isinstance(values, dict):
                values.setdefault(step, [] if isinstance(following, int) else {})
            values = values[step]
        if isinstance(values, list) and steps[-1] == len(values):
            values.append(value)
        else:
            values[steps[-1]] = value
    except (LookupError, TypeError):
        raise Unfit(f"it has no field '{path}'") from None
