"""An item as a reviewer sees it, with the reasons to doubt it."""

from collections.abc import Iterator

from structsense.facts.findings import Alignment, Entity, Item, Record, Value, mappable, spans_of
from structsense.facts.format import AUTO_APPROVED
from structsense.facts.grounding import ends_in
from structsense.facts.reopening import OpenResult
from structsense.facts.support import sentence_around
from structsense.facts.writing import own_keys
from structsense.review.items import Concept, Field, Kind, ReviewItem, Status
from structsense.schemas.marks import ENTITY, QUOTED, TYPES
from structsense.schemas.reply import holds_records
from structsense.schemas.schema import MENTION_KEYS, element, properties

LOW_SCORE = 0.5
SURE_CONCEPT = 0.8


class Display:
    def __init__(self, opened: OpenResult) -> None:
        self._opened, self._document = opened, opened.document
        self._informative = opened.result.judge_informative or {}
        # Where no entity of a label has a concept, as with people or dates, a missing one says little.
        self._mapped_labels = {
            entity.label
            for entity in opened.findings.entities
            if entity.alignment and entity.alignment.lookup.matches
        }

    def show(self, item_id: str, item: Item, status: Status, is_agents: bool) -> ReviewItem:
        spans, score, is_mention = spans_of(item), self._score(item), isinstance(item, Entity)
        doubts = dict(self._doubts(item, score))
        return ReviewItem(
            id=item_id,
            kind=_kind(item),
            status=status,
            is_agents=is_agents,
            text=_title(item),
            label=item.label if isinstance(item, Entity) else item.key,
            spans=tuple(spans),
            sentence=sentence_around(self._document, spans[0]),
            page=self._document.page_at(spans[0].start),
            score=score,
            remark=item.verdict.remark if item.verdict and score is not None else None,
            concept=_concept(mappable(item)[0].alignment) if is_mention else None,
            fields=tuple(self._further(item) if isinstance(item, Entity) else _fields(item)),
            doubts=tuple(doubts),
            doubt=round(sum(doubts.values()) + (0 if score is None else 2 * (1 - score)), 6),
        )

    def _score(self, item: Item) -> float | None:
        is_chance = self._informative.get("entities" if isinstance(item, Entity) else "records") is False
        if is_chance or not item.verdict or item.verdict.remark == AUTO_APPROVED:
            return None
        return score if (score := item.verdict.score) is not None and 0 <= score <= 1 else None

    def _doubts(self, item: Item, score: float | None) -> Iterator[tuple[str, float]]:
        if score is not None and score < LOW_SCORE:
            yield f"the judge gave it {score:.2f}", 0
        if item.agreement is not None and item.agreement < 1:
            yield f"{item.agreement:.0%} of the readings gave it", 1 - item.agreement
        if isinstance(item, Entity):
            alike = (other for other in self._opened.catalogue.alike(item) if isinstance(other, Entity))
            if labels := sorted({other.label for other in alike} - {item.label}):
                yield f"the same word is also labelled {', '.join(labels)}", 0.5
            if names := [name for name, values in item.extra.items() if len(values) > 1]:
                yield f"passages disagree on {', '.join(names)}", 0.4
            yield from _concept_doubts(item.alignment, "it", is_expected=item.label in self._mapped_labels)
            return
        if paths := [path for path, value in item.values() if value.rivals]:
            yield f"passages disagree on {', '.join(paths)}", 0.4
        if paths := [path for path, value in item.values() if _is_guessed(value)]:
            yield f"not stated in the text: {', '.join(paths)}", 0.3
        for path, value in item.values():
            yield from _concept_doubts(value.alignment, path, is_expected=False)

    def _further(self, entity: Entity) -> Iterator[Field]:
        schema = self._opened.schema
        asked = properties(element(schema.fields.get("entities", {}))) if entity.label else {}
        for name in (name for name in {**asked, **entity.extra} if name not in own_keys(schema)):
            value, *rivals = entity.extra.get(name) or [None]
            yield Field(name, value, rivals=tuple(rivals), choices=tuple(asked.get(name, {}).get("enum", ())))


def _kind(item: Item) -> Kind:
    if isinstance(item, Entity):
        return "entity" if item.label else "key_term"
    return "relation" if sum(ENTITY in value.schema for _, value in item.values()) > 1 else "record"


def _title(item: Item) -> str:
    if isinstance(item, Entity):
        return item.text
    if _kind(item) != "relation":
        return " | ".join(str(value.value) for _, value in item.values())
    labels = [label for _, label in ends_in(item.fields)]
    return " → ".join(str(value.value) for _, value in item.values() if value not in labels)


def _fields(record: Record) -> Iterator[Field]:
    for path, value in record.values():
        rivals, choices = tuple(rival.value for rival in value.rivals), tuple(value.schema.get("enum", ()))
        yield Field(
            path,
            value.value,
            tuple(value.spans),
            value.is_inferred,
            rivals,
            choices,
            _concept(value.alignment),
        )
    for name, node in properties(record.schema).items():
        is_elsewhere = not record.key and (name in MENTION_KEYS or holds_records(name, node))
        if not (record.fields.get(name) or is_elsewhere or element(node).get("type") == "object"):
            yield Field(name, None, choices=tuple(node.get("enum", ())))


def _concept(alignment: Alignment | None) -> Concept | None:
    if not alignment:
        return None
    matches = alignment.lookup.matches
    return Concept(matches[0] if matches else None, matches[1:], alignment.provenance)


def _is_guessed(value: Value) -> bool:
    """A label or a type is never expected to stand in the text."""
    schema = value.schema
    return value.is_inferred and schema.get(QUOTED, True) and not schema.keys() & {TYPES, "enum"}


def _concept_doubts(
    alignment: Alignment | None, what: str, *, is_expected: bool
) -> Iterator[tuple[str, float]]:
    if not alignment or alignment.provenance not in ("tool", "alignment_agent"):
        return
    if matches := alignment.lookup.matches:
        if matches[0].score < SURE_CONCEPT:
            yield f"the concept for {what} is uncertain", 0.6 * (1 - matches[0].score)
    elif alignment.lookup.error:
        yield f"the concept for {what} could not be looked up", 0.3
    else:
        yield f"no concept was found for {what}", 0.3 if is_expected else 0.05
