"""Decisions become cases. Nothing that a reviewer has not checked is ever shown as right."""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from structsense.cases.lessons import bad_case, correct_case
from structsense.cases.records import REVIEW, Answer, Case, task_of
from structsense.documents.document import Document, Span
from structsense.facts.catalogue import name_of
from structsense.facts.findings import Entity, Findings, Item, Record, plain, spans_of
from structsense.facts.format import Decision, Ruling
from structsense.facts.opening import read_sides, unconfirmed
from structsense.schemas.reply import quote_key
from structsense.schemas.schema import Schema, element, properties

LONGEST_CASE = 1500
Sentences = tuple[Span, ...]


def origin_of(task: str, lineage: str) -> str:
    return f"{REVIEW}{hashlib.sha256(f'{task} {lineage}'.encode()).hexdigest()[:16]}"


def places_of(ruling: Ruling) -> list[Span]:
    """Return the passages that a ruling is about."""
    sides = [side for side in (ruling.wrong, ruling.right) if side]
    entries = (entry for side in sides if not side.spans for entry in side.saved.get("evidence", ()))
    quotes = [Span(quote["start"], quote["end"]) for entry in entries for quote in entry["quotes"]]
    return [*(Span(*span) for side in sides for span in side.spans), *quotes]


def lessons_of(
    document: Document, schema: Schema, findings: Findings, decisions: Sequence[Decision]
) -> list[Case]:
    rulings = [ruling for decision in decisions for ruling in decision.rulings]
    if not rulings:
        return []
    return list(_Teacher(document, schema, findings).cases(rulings, unconfirmed(decisions, schema)))


class _Teacher:
    def __init__(self, document: Document, schema: Schema, findings: Findings) -> None:
        self._document, self._schema, self._task = document, schema, task_of(schema)
        self._items: dict[Span, list[Item]] = defaultdict(list)
        for item in filter(self._is_asked, findings.everything):
            for sentence in self._sentences(spans_of(item)):
                self._items[sentence].append(item)

    def cases(self, rulings: Sequence[Ruling], unchecked: Container[str]) -> Iterator[Case]:
        # A reviewer is shown an entity's first sentence, and may never read the others, where something may be missing.
        is_finished = all(item.is_reviewed for items in self._items.values() for item in items)
        decided: dict[Sentences, None] = {}
        for ruling in rulings:
            wrong, right = read_sides(ruling, self._schema)
            for item in (item for item in (wrong, right) if item and self._is_asked(item)):
                decided |= dict.fromkeys(self._passages(item)[: None if is_finished else 1])
            if wrong and self._is_asked(wrong) and (passages := self._passages(wrong)):
                yield from self._mistake(passages[0], wrong, right)
        for passage in sorted(decided):
            items = self._items_in(passage)
            if all(
                i.is_reviewed and name_of(i) not in unchecked and self._is_within(i, passage) for i in items
            ):
                yield correct_case(self._task, self._text(passage), self._answer(items, passage))

    def _mistake(self, passage: Sentences, wrong: Item, right: Item | None) -> Iterator[Case]:
        """The mistake is set against what stands in its place now, after any later decision."""
        mistake = self._answer([wrong], passage)
        present = self._items_in(passage)
        if any(self._answer([item], passage) == mistake for item in present):
            return  # only its concept was changed, or it was brought back
        places = set(spans_of(right)) if right else set()
        better = [
            item
            for item in present
            if item.is_reviewed and item.key == wrong.key and self._is_within(item, passage)
            if places
            and (places <= set(spans_of(item)) or (not isinstance(item, Record) and places & set(item.spans)))
        ]
        yield bad_case(self._task, self._text(passage), mistake, self._answer(better, passage))

    def _is_asked(self, item: Item) -> bool:
        """A relation's ends are decided with it, where the schema lists no entities of its own."""
        return isinstance(item, Record) or item.key in self._schema.fields

    def _sentences(self, spans: Iterable[Span]) -> Sentences:
        at = self._document.sentence_at
        return tuple(sorted({at(offset) for span in spans for offset in (span.start, span.end - 1)}))

    def _passages(self, item: Item) -> list[Sentences]:
        """Return each occurrence's sentence, or all that a record's first evidence stands in."""
        if isinstance(item, Entity):
            passages = [self._sentences([span]) for span in item.spans]
        else:
            passages = [self._sentences(value.spans[0] for _, value in item.values())]
        return [passage for passage in passages if sum(end - start for start, end in passage) <= LONGEST_CASE]

    def _items_in(self, passage: Sentences) -> list[Item]:
        return list(dict.fromkeys(item for sentence in passage for item in self._items.get(sentence, ())))

    def _is_within(self, item: Item, passage: Sentences) -> bool:
        return isinstance(item, Entity) or any(set(own) <= set(passage) for own in self._passages(item))

    def _text(self, passage: Sentences) -> str:
        """A line a sentence, since they need not stand together in the document."""
        return "\n".join(" ".join(self._document.text[start:end].split()) for start, end in passage)

    def _answer(self, items: Sequence[Item], passage: Sentences) -> Answer:
        answer: Answer = {key: [] for key, node in self._schema.fields.items() if node.get("type") == "array"}
        asked = properties(element(self._schema.fields.get("entities", {})))
        for item in sorted(items, key=lambda item: _first_from(item, passage[0].start)):
            if isinstance(item, Entity):
                text = " ".join(item.text.split())
                extra = {name: values[0] for name, values in item.extra.items() if name in asked}
                answer[item.key].append(
                    {"entity": text, "label": item.label, **extra} if item.label else text
                )
                continue
            fields = plain(item.fields) | {quote_key(item.schema): self._text(passage[:1])}
            if item.is_listed:
                answer.setdefault(item.key, []).append(fields)
            else:
                answer |= {item.key: fields} if item.key else fields
        return answer


def _first_from(item: Item, start: int) -> int:
    spans = spans_of(item)
    return spans[min(bisect_left(spans, (start, 0)), len(spans) - 1)].start
