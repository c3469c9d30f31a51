"""Apply a reviewer's edits. An edited item is grounded like a new one, so it too points into the text."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from structsense.documents.document import Chunk, Span
from structsense.documents.evidence import locate_quote
from structsense.errors import ModelError
from structsense.facts.catalogue import Catalogue, name_of
from structsense.facts.changing import Change, changed_fields
from structsense.facts.findings import Alignment, Entity, Item, Record, Verdict, described, spans_of
from structsense.facts.format import Applied, Edit, Outcome, Rejected, Ruling, Snapshot
from structsense.facts.grounding import ends_in, ground_reply, missing_fields, shape_reply
from structsense.facts.journal import Journal, revert
from structsense.facts.mentions import NOT_IN_TEXT, entities_at, label_key
from structsense.facts.opening import read_item
from structsense.facts.support import sentence_around
from structsense.facts.values import Unfit, fit_value, is_blank
from structsense.llm.replies import as_list
from structsense.ontology.records import Lookup
from structsense.schemas.schema import LABEL_KEYS, TEXT_KEYS, Schema, element, properties

_ACTIONS: dict[Outcome, Any] = {"accepted": "accept", "changed": "change", "added": "add"}


def new_decision_id() -> str:
    return secrets.token_hex(6)


def fit_label(label: str, schema: Schema) -> str:
    asked = element(schema.fields.get("entities", {}))
    return str(fit_value(label.strip(), properties(asked).get(label_key(asked), {})))


class Editor:
    """Makes one decision: any number of edits, then `finish`, then `record`."""

    REMOVED = "removed by the reviewer"

    def __init__(self, catalogue: Catalogue, stage: str, feedback: str = "") -> None:
        self.catalogue, self.journal = catalogue, Journal(catalogue, stage)
        self._document, self._schema = catalogue.document, catalogue.schema
        self._stage, self._feedback = stage, feedback
        self._edits: list[Edit] = []
        self._said: list[tuple[Any, Snapshot | None, Item | None]] = []
        self._removed: list[Any] = []
        self.refusals: list[Rejected] = []

    def refuse(self, reason: str, edit: Any) -> None:
        self.refusals.append(Rejected(stage=self._stage, reason=reason, item=edit))

    def accept(self, item: Item) -> None:
        self.journal.touch(item)
        self._keep(item, "accepted")

    def remove(self, items: Sequence[Item], reason: str = REMOVED) -> None:
        for item in dict.fromkeys(items):
            self._said.append(("reject", self.journal.snapshot(item), None))
            self._removed.append(_content(item))
            self._log("remove", described(item), None)
            if item in self.catalogue:  # a record goes with its entity
                self.journal.remove(item, reason, _placed(item))

    def remove_places(self, entity: Entity, spans: Sequence[Span], reason: str = REMOVED) -> None:
        """Take some occurrences from an entity, along with the records that rest on those alone."""
        wrong, gone = replace(entity, spans=sorted(spans)), set(spans)
        self._said.append(("reject_occurrence", self.journal.snapshot(wrong), None))
        self._log("remove", _placed(wrong), None)
        if gone >= set(entity.spans):
            self.journal.remove(entity, reason, _placed(wrong))
            return
        for record in self.catalogue.referring(entity):
            ends = [v for _, v in record.values() if v.entity is entity and not gone.isdisjoint(v.spans)]
            if any(gone >= set(value.spans) for value in ends):
                self.journal.remove(record, f"its entity '{entity.text}' was removed")
            elif ends:
                self.journal.touch(record)
                for value in ends:
                    value.spans = [span for span in value.spans if span not in gone]
        self.journal.touch(entity)
        entity.spans = [span for span in entity.spans if span not in gone]
        self.journal.reject(reason, _placed(wrong))

    def add(self, chunk: Chunk, proposal: Any) -> None:
        """Add what a reply of the schema's shape holds."""
        try:
            reply = shape_reply(proposal if isinstance(proposal, dict | list) else [proposal], self._schema)
        except ModelError as error:
            self.refuse(str(error), proposal)
            return
        part = ground_reply(self._document, chunk, reply, self._schema, self._stage)
        self.refusals += part.rejected
        added: list[Item] = [*part.entities, *part.key_terms, *part.records]
        for item in added:
            if _content(item) in self._removed:
                self.refuse("the reviewer has just removed it", described(item))
            elif isinstance(item, Record) and item.is_listed and (missing := missing_fields(item)):
                self.refuse(f"it lacks the required {missing}", described(item))
            else:
                self.put(item, "added")

    def put(self, item: Item, outcome: Outcome) -> None:
        """Make an item part of the findings. It joins one that is the same thing."""
        self.journal.touch(item)
        self._keep(item, outcome)

    def overwrite(self, item: Item, reviewed: Item, outcome: Outcome) -> None:
        """Make an item say what a reviewer settled it should."""
        self.journal.touch(item)
        before = described(item)
        if isinstance(item, Entity) and isinstance(reviewed, Entity):
            item.spans = sorted({*item.spans, *reviewed.spans})
            item.extra = item.extra | reviewed.extra
            item.alignment = _held(reviewed.alignment, item.alignment)
            item.label_alignment = item.label_alignment or reviewed.label_alignment
        elif isinstance(item, Record) and isinstance(reviewed, Record):
            if _content(item) != _content(reviewed):
                self.journal.reject("the reviewer's version stands in its place", before)
            found = {(path, repr(value.value)): value.alignment for path, value in item.values()}
            item.fields = reviewed.fields
            for path, value in item.values():
                value.alignment = _held(value.alignment, found.get((path, repr(value.value))))
        item.verdict = reviewed.verdict or item.verdict
        self.journal.mark(item, outcome)
        if not any(item is kept for *_, kept in self._said):
            self._log(_ACTIONS[outcome], before if outcome == "changed" else None, described(item))

    def change(self, item: Item, change: Change) -> None:
        if change.is_of_concept:
            self.set_concept(item, change, Lookup())
            return
        before, wrong = described(item), self.journal.snapshot(item)
        try:
            if isinstance(item, Record):
                self._change_record(item, change)
            else:
                self._change_entity(item, change)
        except Unfit as error:
            self.refuse(str(error), {**before, change.field: change.value})
        else:
            self._changed(
                item, wrong, before, {change.field: change.value} if isinstance(item, Entity) else {}
            )

    def set_concept(self, item: Item, change: Change, lookup: Lookup) -> None:
        before, wrong = described(item), self.journal.snapshot(item)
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
        self.journal.touch(item)
        old, subjects[0].alignment = subjects[0].alignment, Alignment(lookup, "reviewer")
        curies = [
            found.matches[0].curie if found.matches else None
            for found in (old.lookup if old else Lookup(), lookup)
        ]
        self._changed(item, wrong, before | {change.field: curies[0]}, {change.field: curies[1]})

    def finish(self) -> list[Item]:
        """Return the items that were edited or followed an edit. They may get concepts before `record`."""
        self.journal.finish()
        return self.journal.standing

    def record(self, decision_id: str, rulings: Sequence[Ruling] | None = None) -> Applied | None:
        """Enter the decision in the findings, unless no edit was made. One that is applied again has its rulings."""
        rulings = [self._ruling(*said) for said in self._said] if rulings is None else rulings
        return self._enter(decision_id, rulings) if rulings else None

    def abandon(self) -> None:
        """Take back the edits, in place of `record`."""
        self.finish()
        self._enter("", ())
        revert(self.catalogue)

    def _enter(self, decision_id: str, rulings: Sequence[Ruling]) -> Applied:
        findings, effects = self.catalogue.findings, self.journal.effects()
        applied = Applied(
            id=decision_id,
            stage=self._stage,
            feedback=self._feedback,
            rulings=list(rulings),
            effects=effects,
            edits=self._edits,
            rejected=self.journal.rejected,
            recalled=self._recalled({effect.after for effect in effects if not effect.before}),
        )
        for position, _ in reversed(applied.recalled):
            del findings.rejected[position]
        findings.rejected += applied.rejected
        findings.edits += applied.edits
        findings.decisions.append(applied)
        return applied

    def _recalled(self, new: set[str | None]) -> list[tuple[int, Rejected]]:
        back = [_placed(item) for item in self.journal.standing if name_of(item) in new]
        entries = enumerate(self.catalogue.findings.rejected if back else ())
        return [(place, entry) for place, entry in entries if any(_is_of(entry.item, one) for one in back)]

    def _ruling(self, action: Any, wrong: Snapshot | None, item: Item | None) -> Ruling:
        right = item and self.journal.survivor(item)
        subjects = [subject for subject in (wrong and read_item(wrong, self._schema), right) if subject]
        places = {span for subject in subjects for span in spans_of(subject)}
        spared = {
            name_of(other): not places.isdisjoint(spans_of(other))
            for subject in subjects
            for other in self.catalogue.alike(subject)
            if other is not right and not (isinstance(other, Entity) and _has_label_of(other, right))
        }
        kept = self.journal.snapshot(right) if right else None
        return Ruling(action=action, wrong=wrong, right=kept, spared=list(spared.items()))

    def _keep(self, item: Item, outcome: Outcome) -> None:
        self.journal.mark(item, outcome)
        self._said.append((_ACTIONS[outcome], None, item))
        self._log(_ACTIONS[outcome], None, described(item))

    def _changed(self, item: Item, wrong: Snapshot, before: Any, shown: dict[str, Any]) -> None:
        _void_score(item)
        self.journal.mark(item, "changed")
        self._said.append(("change", wrong, item))
        self._log(
            "change", before, described(item) | {k: v for k, v in shown.items() if k not in described(item)}
        )

    def _log(self, action: Any, before: Any, after: Any) -> None:
        self._edits.append(Edit(action=action, before=before, after=after, feedback=self._feedback))

    def _change_entity(self, entity: Entity, change: Change) -> None:
        asked = properties(element(self._schema.fields.get("entities", {})))
        if is_blank(change.value):
            raise Unfit("it gives no value")
        if change.field in LABEL_KEYS and entity.label:
            self._relabel(entity, fit_label(str(change.value), self._schema))
        elif change.field in TEXT_KEYS:
            self._reword(entity, str(change.value))
        elif entity.label and (change.field in entity.extra or change.field in asked):
            node = asked.get(change.field, {})
            value = change.value if node.get("type") in ("object", "array") else fit_value(change.value, node)
            self.journal.touch(entity)
            entity.extra = entity.extra | {change.field: [value]}
        else:
            raise Unfit(f"it has no field '{change.field}'")

    def _relabel(self, entity: Entity, label: str) -> None:
        """The records that the entity is an end of follow. They do not thereby count as reviewed."""
        records = self.catalogue.referring(entity)
        held = [(r, own) for r in records for end, own in ends_in(r.fields) if own and end.entity is entity]
        for _, own in held:
            label = str(fit_value(label, own.schema))
        self._touch_with(entity, records)
        entity.label, entity.label_alignment = label, None
        if entity.alignment and entity.alignment.provenance != "reviewer":
            entity.alignment = None
        for record, own in held:
            own.value, own.rivals, own.is_inferred = label, [], True
            own.spans = [sentence_around(self._document, own.spans[0])]
            _void_score(record)

    def _reword(self, entity: Entity, text: str) -> None:
        """Move each occurrence to the new wording in its sentence."""
        document = self._document
        moved = (
            locate_quote(document, text, sentence_around(document, span), span.start) for span in entity.spans
        )
        spellings = entities_at(document, sorted(set(filter(None, moved))), entity.label, entity.extra)
        if not spellings:
            raise Unfit(NOT_IN_TEXT)
        drafts = {record: replace(record) for record in self.catalogue.referring(entity)}
        for record, draft in drafts.items():
            for path in (path for path, value in record.values() if value.entity is entity):
                draft.fields = changed_fields(document, draft, Change(path, text))
        self._touch_with(entity, list(drafts))
        entity.text, entity.spans, entity.alignment = spellings[0].text, spellings[0].spans, None
        for other in spellings[1:]:
            self.put(other, "added")
        for record, draft in drafts.items():
            record.fields = draft.fields
            _void_score(record)

    def _touch_with(self, entity: Entity, records: Sequence[Record]) -> None:
        self.journal.touch(entity)
        for record in records:
            self.journal.touch(record)

    def _change_record(self, record: Record, change: Change) -> None:
        fields = changed_fields(self._document, record, change)
        self.journal.touch(record)
        record.fields = fields


def _held(reviewed: Alignment | None, found: Alignment | None) -> Alignment | None:
    """A concept that the reviewer saw or chose holds. That the tool had found none does not."""
    return (
        reviewed
        if reviewed and (reviewed.lookup.matches or reviewed.provenance == "reviewer")
        else found or reviewed
    )


def _void_score(item: Item) -> None:
    """The score was for what the item said before."""
    item.verdict = item.verdict and Verdict(None, "changed by the reviewer")


def _has_label_of(entity: Entity, other: Item | None) -> bool:
    return isinstance(other, Entity) and entity.label.casefold() == other.label.casefold()


def _content(item: Item) -> Any:
    return item.meaning if isinstance(item, Entity) else [(p, value.value) for p, value in item.values()]


def _placed(item: Item) -> dict[str, Any]:
    return described(item) | {"spans": [list(span) for span in spans_of(item)]}


def _is_of(rejected: Any, placed: dict[str, Any]) -> bool:
    """Tell whether an entry of `rejected` is about an item, and about no place that the item lacks."""
    if not isinstance(rejected, dict):
        return False
    names = (rejected.keys() | placed.keys()) - {"judge_score", "remarks", "spans"}
    is_same = all(rejected.get(name) == placed.get(name) for name in names)
    return is_same and all(span in placed["spans"] for span in as_list(rejected.get("spans")))
