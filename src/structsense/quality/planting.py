"""Right items from gold, each with copies that are wrong in one known way."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from structsense.documents.document import Document, Span
from structsense.documents.formats.text import plain_document
from structsense.documents.matching import find_phrase
from structsense.facts.findings import Alignment, Entity, Item, Record, Value
from structsense.gold.records import GoldDocument, GoldMention, GoldRelation
from structsense.ontology.records import Lookup, Mapper, Match, Query
from structsense.quality.names import is_right_concept, label_key, text_key

RIGHT = "right"
_CANDIDATES = 10
_WORD = re.compile(r"\w+(?:[-'’]\w+)*")
_REACH = 40


@dataclass(frozen=True)
class Family:
    """One right item, under `RIGHT`, and its wrong copies by kind of fault."""

    document: Document
    items: dict[str, Item]


def plant_entities(gold: Sequence[GoldDocument], mapper: Mapper, size: int, seed: int) -> list[Family]:
    """Draw distinct mentions, and give each a wrong label, a wrong boundary and two wrong concepts."""
    chance = random.Random(seed)
    pool = [(number, mention) for number, source in enumerate(gold) for mention in source.mentions]
    chance.shuffle(pool)
    labels = sorted({mention.label for _, mention in pool})
    distinct = list({(text_key(m.text), m.label): (number, m) for number, m in pool}.values())
    drawn = chance.sample(distinct, min(size, len(distinct)))
    concepts = _concepts([mention for _, mention in drawn], mapper)
    documents = {number: plain_document(gold[number].text) for number, _ in drawn}
    known = {n: {(text_key(m.text), label_key(m.label)) for m in gold[n].mentions} for n in documents}
    families = []
    for (number, mention), (concept, near) in zip(drawn, concepts, strict=True):
        document = documents[number]
        if not (span := _place(document, mention)):
            continue
        right = Entity(mention.text, mention.label, [span], alignment=_aligned(concept))
        choices = {
            "label": [replace(right, label=label) for label in labels],
            "span": [
                replace(right, text=document.text[s:e], spans=[Span(s, e)]) for s, e in _moved(document, span)
            ],
        }
        for kind, entities in choices.items():
            choices[kind] = [
                e for e in entities if (text_key(e.text), label_key(e.label)) not in known[number]
            ]
        if concept:
            choices["concept"] = [
                replace(right, alignment=_aligned(other))
                for (_, peer), (other, _) in zip(drawn, concepts, strict=True)
                if other and peer.label == mention.label and not is_right_concept(other.curie, mention.curies)
            ]
            choices["near concept"] = [replace(right, alignment=_aligned(near))] if near else []
        wrong = {kind: chance.choice(entities) for kind, entities in choices.items() if entities}
        families.append(Family(document, {RIGHT: right, **wrong}))
    return families


def plant_relations(gold: Sequence[GoldDocument], size: int, seed: int) -> list[Family]:
    """Draw relations, and give each a wrong type and wrong ends."""
    chance = random.Random(seed)
    pool = [(source, relation) for source in gold for relation in source.relations]
    types = sorted({relation.relation for _, relation in pool})
    families = []
    for source, right in chance.sample(pool, min(size, len(pool))):
        document = plain_document(source.text)
        stated = {(r.head, r.relation, r.tail) for r in source.relations}
        names = {end for r in source.relations for end in (r.head, r.tail)} | {
            m.text for m in source.mentions
        }
        others = sorted(names - {right.head, right.tail, *right.head_aliases, *right.tail_aliases})
        choices = {
            "relation": [replace(right, relation=name) for name in types],
            "ends": [replace(right, tail=name) for name in others]
            or [replace(right, head=right.tail, tail=right.head)],
        }
        chosen = {RIGHT: right}
        for kind, relations in choices.items():
            if wrong := [r for r in relations if (r.head, r.relation, r.tail) not in stated]:
                chosen[kind] = chance.choice(wrong)
        items: dict[str, Item] = {k: record for k, r in chosen.items() if (record := _record(document, r))}
        if RIGHT in items:
            families.append(Family(document, items))
    return families


def _concepts(mentions: Sequence[GoldMention], mapper: Mapper) -> list[tuple[Match | None, Match | None]]:
    """Return each mention's right concept and the mapper's best wrong one.

    Gold has no names for its concepts. The mapper's candidates have, and no other concept reaches a judge.
    """
    linked = [mention for mention in mentions if mention.curies]
    lookups = mapper.map([Query(m.text, label=m.label) for m in linked], _CANDIDATES, 0) if linked else []
    found = {}
    for mention, lookup in zip(linked, lookups, strict=True):
        right = next((m for m in lookup.matches if is_right_concept(m.curie, mention.curies)), None)
        # A judge sees only the name, so another ontology's concept of the same name is no fault.
        wrong = (
            match
            for match in lookup.matches
            if right
            and not is_right_concept(match.curie, mention.curies)
            and text_key(match.ontology_label) != text_key(right.ontology_label)
        )
        found[mention] = right, next(wrong, None)
    return [found.get(mention, (None, None)) for mention in mentions]


def _aligned(match: Match | None) -> Alignment | None:
    return Alignment(Lookup((match,))) if match else None


def _place(document: Document, mention: GoldMention) -> Span | None:
    if mention.start is not None and mention.end is not None:
        return Span(mention.start, mention.end)
    return next(iter(_uses(document, mention.text)), None)


def _uses(document: Document, text: str) -> list[Span]:
    return find_phrase(document, text, Span(0, len(document.text)))


def _moved(document: Document, span: Span) -> Iterator[tuple[int, int]]:
    """Yield the span with one word more or one word fewer at either end, within its sentence."""
    sentence, text = document.sentence_at(span.start), document.text
    before = list(_WORD.finditer(text, max(sentence.start, span.start - _REACH), span.start))
    inside = list(_WORD.finditer(text, span.start, span.end))
    if before:
        yield before[-1].start(), span.end
    if after := _WORD.search(text, span.end, min(sentence.end, span.end + _REACH)):
        yield span.start, after.end()
    if len(inside) > 1:
        yield inside[1].start(), span.end
        yield span.start, inside[-2].end()


def _record(document: Document, relation: GoldRelation) -> Record | None:
    """Anchor the ends where they stand closest together."""
    heads, tails = _uses(document, relation.head)[:100], _uses(document, relation.tail)[:100]
    if not (heads and tails):
        return None
    head, tail = min(
        ((h, t) for h in heads for t in tails), key=lambda ends: abs(ends[0].start - ends[1].start)
    )
    return Record(
        "relations",
        {
            "head": Value(relation.head, {}, [head]),
            "relation": Value(relation.relation, {}, [head], is_inferred=True),
            "tail": Value(relation.tail, {}, [tail]),
        },
        {},
        is_listed=True,
    )
