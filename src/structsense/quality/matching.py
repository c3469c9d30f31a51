"""One document's predictions against its gold: what is right, and what kind of mistake the rest is."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from structsense.documents.document import Span
from structsense.gold.records import GoldDocument, GoldMention, GoldRelation
from structsense.gold.reviewed import span_of
from structsense.quality.names import is_right_concept, label_key, text_key
from structsense.quality.records import Measure, MistakeKind, Prediction

_LONGEST_MENTION = 300
"""How far back a mention may begin and still be looked at for an overlap."""


class Count(NamedTuple):
    measure: Measure
    name: str
    """The label's or the relation's key, for the figures by label."""
    offset: int
    right: int
    predicted: int
    gold: int


class Slip(NamedTuple):
    span: Span
    kind: MistakeKind
    expected: str | None
    found: str | None


@dataclass
class Outcome:
    counts: list[Count] = field(default_factory=list)
    slips: list[Slip] = field(default_factory=list)


@dataclass
class _Place:
    """A span or, in gold without offsets, a name; with what each side says of it, by label."""

    span: Span
    gold: dict[str, GoldMention] = field(default_factory=dict)
    found: dict[str, GoldMention] = field(default_factory=dict)
    gold_concepts: set[tuple[str, ...]] = field(default_factory=set)
    found_concepts: set[str] = field(default_factory=set)


def match_mentions(
    gold: GoldDocument, prediction: Prediction, *, by_offsets: bool, linked_labels: Collection[str]
) -> Outcome:
    """`linked_labels` are those to which the gold gives concepts. No other concept can be called wrong."""
    places: dict[Hashable, _Place] = {}

    def place_of(mention: GoldMention) -> _Place:
        has_offsets = by_offsets and mention.start is not None
        key = span_of(mention) if has_offsets else " ".join(mention.text.split())
        if key not in places:
            places[key] = _Place(key if isinstance(key, Span) else _first_use(gold.text, key))
        return places[key]

    for mention in gold.mentions:
        (place := place_of(mention)).gold[label_key(mention.label)] = mention
        if mention.curies:
            place.gold_concepts.add(mention.curies)
    for mention in prediction.mentions:
        (place := place_of(mention)).found[label := label_key(mention.label)] = mention
        if place.gold_concepts or (not place.gold and label in linked_labels):
            place.found_concepts.update(mention.curies)
    outcome = Outcome()
    for place in places.values():
        _count(place, outcome)
    outcome.slips += _unmatched(places.values())
    return outcome


def _count(place: _Place, outcome: Outcome) -> None:
    offset, gold, found = place.span.start, place.gold, place.found
    is_shared = bool(gold and found)
    outcome.counts.append(Count("spans", "", offset, is_shared, bool(found), bool(gold)))
    for label in gold.keys() | found.keys():
        outcome.counts.append(
            Count("labels", label, offset, label in gold and label in found, label in found, label in gold)
        )
    if is_shared and gold.keys() != found.keys():
        outcome.slips.append(Slip(place.span, "wrong label", _shown(gold), _shown(found)))
    wanted, given = place.gold_concepts, place.found_concepts
    if wanted or given:
        pairs = [(curie, curies) for curie in given for curies in wanted if is_right_concept(curie, curies)]
        right = min(len({curie for curie, _ in pairs}), len({curies for _, curies in pairs}))
        outcome.counts.append(Count("concepts", "", offset, right, len(given), len(wanted)))
        if is_shared and right < max(len(wanted), len(given)):
            name = _quoted(gold)
            expected = ", ".join(sorted("|".join(curies) for curies in wanted))
            chosen = ", ".join(sorted(given)) or "no concept"
            outcome.slips.append(Slip(place.span, "wrong concept", f"{name} {expected}", f"{name} {chosen}"))


def _unmatched(places: Collection[_Place]) -> list[Slip]:
    """A missed and a spurious mention that overlap are one mistake, of boundary."""
    missed = sorted((place for place in places if not place.found), key=lambda place: place.span)
    starts = [place.span.start for place in missed]
    slips, explained = [], set()
    for place in (place for place in places if not place.gold):
        start, end = place.span
        nearby = range(bisect_left(starts, start - _LONGEST_MENTION), bisect_left(starts, end))
        overlaps = [(min(end, missed[i].span.end) - max(start, missed[i].span.start), i) for i in nearby]
        shared, index = max(overlaps, default=(0, 0))
        if shared > 0:
            explained.add(index)
            slips.append(Slip(place.span, "wrong boundary", _shown(missed[index].gold), _shown(place.found)))
        else:
            slips.append(Slip(place.span, "spurious", None, _shown(place.found)))
    return slips + [
        Slip(place.span, "missed", _shown(place.gold), None)
        for index, place in enumerate(missed)
        if index not in explained
    ]


def match_relations(gold: GoldDocument, prediction: Prediction) -> Outcome:
    """Several spellings of one gold relation count once."""
    wanted = list({_key(relation): relation for relation in gold.relations}.values())
    by_ends: dict[tuple[str, str], list[GoldRelation]] = defaultdict(list)
    for relation in wanted:
        heads, tails = (relation.head, *relation.head_aliases), (relation.tail, *relation.tail_aliases)
        for ends in set(product(map(text_key, heads), map(text_key, tails))):
            by_ends[ends].append(relation)
    outcome, right, explained = Outcome(), set(), set()

    def count(relation: GoldRelation, *counts: int) -> Span:
        span = _first_use(gold.text, relation.head)
        outcome.counts.append(Count("relations", label_key(relation.relation), span.start, *counts))
        return span

    for (head, name, tail), found in {_key(relation): relation for relation in prediction.relations}.items():
        rivals = by_ends.get((head, tail), [])
        if same := [relation for relation in rivals if label_key(relation.relation) == name]:
            right.add(next((relation for relation in same if relation not in right), same[0]))
        elif rivals:
            explained.add(rivals[0])
            outcome.slips.append(
                Slip(count(found, 0, 1, 0), "wrong relation", _arrow(rivals[0]), _arrow(found))
            )
        else:
            outcome.slips.append(Slip(count(found, 0, 1, 0), "spurious relation", None, _arrow(found)))
    for relation in wanted:
        span = count(relation, relation in right, relation in right, 1)
        if relation not in right and relation not in explained:
            outcome.slips.append(Slip(span, "missed relation", _arrow(relation), None))
    return outcome


def _key(relation: GoldRelation) -> tuple[str, str, str]:
    return text_key(relation.head), label_key(relation.relation), text_key(relation.tail)


def _first_use(text: str, name: str) -> Span:
    """Where a name first stands as whole words. It depends on the gold alone, so that two runs agree on it."""
    start = first = text.find(name)
    while start >= 0 and (
        text[max(start - 1, 0) : start] + text[start + len(name) : start + len(name) + 1]
    ).strip(" .,;:()\n"):
        start = text.find(name, start + 1)
    if first < 0 and (spaced := re.search(r"\s+".join(map(re.escape, name.split())), text, re.IGNORECASE)):
        return Span(*spaced.span())
    start = max(start if start >= 0 else first, 0)
    return Span(start, start + len(name))


def _quoted(mentions: dict[str, GoldMention]) -> str:
    return '"' + " ".join(next(iter(mentions.values())).text.split()) + '"'


def _shown(mentions: dict[str, GoldMention]) -> str:
    return f"{_quoted(mentions)} {', '.join(mention.label for mention in mentions.values())}"


def _arrow(relation: GoldRelation) -> str:
    return f'"{relation.head}" {relation.relation} "{relation.tail}"'
