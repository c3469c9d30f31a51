"""From a result of any task type to the things and facts of a draft."""

import re
from collections.abc import Collection, Iterator

from structsense.documents.document import Document, Span
from structsense.export.contents import Contents, Entry, Leaf, Mention, as_text, leaves, text_of
from structsense.export.statements import statement_of
from structsense.facts.format import Aligned, Judged, ResultEntity
from structsense.facts.support import sentence_around
from structsense.graph.draft import Fact, Thing
from structsense.graph.kinds import entity_type, is_general, is_scientific, plain_type
from structsense.graph.names import FUNCTION_WORDS, is_rewording, name_key
from structsense.schemas.marks import IDENTITY
from structsense.schemas.schema import TEXT_KEYS, element, properties

LOWEST_JUDGE_SCORE = 0.5
_SURE_SCORE = 0.8
_INDEX = re.compile(r"\[\d+\]")
_INDEFINITE = re.compile("(?:no|some|any|every) ?(?:body|one|thing)", re.I)
_TYPE_KEYS = ("event_type", "type")


class ResultReader:
    def __init__(self, contents: Contents, document: Document, rejected: Collection[str] = ()) -> None:
        """What a reviewer of this result confirmed is kept, whatever its score and the `rejected` names."""
        self._contents, self._document = contents, document
        self._rejected = set(map(_wording, rejected))
        self._entities: dict[int, Thing] = {}
        self._doubted: set[int] = set()
        self.things: list[Thing] = []
        self.facts: list[Fact] = []
        mentions: list[Mention] = [*contents.result.entities, *contents.terms]
        for mention in mentions:
            spans = [Span(place.global_start, place.global_end) for place in mention.occurrences]
            label = mention.label if isinstance(mention, ResultEntity) else ""
            if not spans or _is_pronoun(text_of(mention)):
                continue
            thing = self._thing(text_of(mention), label, spans, mention)
            is_kept = _is_trusted(mention) and self._stands(thing.name, mention)
            self.things += [thing] if is_kept else []
            if isinstance(mention, ResultEntity):
                self._entities[mention.id] = thing
                self._doubted |= set() if is_kept else {mention.id}
        for entry in contents.entries:
            if _is_trusted(entry.saved):
                self._read_record(entry)

    def _stands(self, name: str, item: Judged) -> bool:
        return item.reviewed or _wording(name) not in self._rejected

    def _read_record(self, entry: Entry) -> None:
        values = [
            v for v in leaves(entry.fields) if _spans(v) and self._stands(as_text(v.value), entry.saved)
        ]
        statement = statement_of(entry, self._contents.result.schema_)
        if statement and self._doubted & {statement.head, statement.tail} and not entry.saved.reviewed:
            return
        # A further value may be `negated`, so such a record becomes a node of its own, with all its values.
        if statement and not statement.is_qualified:
            head, tail = self._entities.get(statement.head), self._entities.get(statement.tail)
            if head and tail and values:
                self._state(head, statement.relation, tail, [s for leaf in values for s in _spans(leaf)])
        elif values:
            self._read_fields(entry, values, has_name=not statement)

    def _read_fields(self, entry: Entry, values: list[Leaf], *, has_name: bool) -> None:
        """A record is a node, with an edge to each of its values."""
        by_path = {leaf.path: leaf for leaf in values}
        kind = next((by_path[key] for key in _TYPE_KEYS if key in by_path), None)
        label = as_text(kind.value) if kind else name_key(plain_type(entry.key))
        declared = properties(element(properties(self._contents.result.schema_).get(entry.key, {})))
        marks = {name: node[IDENTITY] for name, node in declared.items() if IDENTITY in node}
        named = next((by_path[key] for key in (*marks, *TEXT_KEYS) if key in by_path), None)
        if named and has_name and marks.get(named.path) != "occurrence":
            record = self._value(named, label)
        elif entry.key not in self._contents.saved:  # loose fields, which speak of the document
            named, title = None, self._document.title or self._document.name
            record = Thing(title or f"document {self._document.sha256[:8]}")
        else:
            # "closed" names no one event, and the sentence does.
            span = sentence_around(self._document, _spans(named or values[0])[0])
            record = Thing(" ".join(self._document.text[slice(*span)].split()), entity_type(label), [span])
            named = named if named and record.name == named.value else None
        self.things.append(record)
        for leaf, relation in _relations(values, by_path):
            if leaf is not named and leaf is not kind:
                self.things.append(self._value(leaf, ""))
                self._state(record, relation, self.things[-1], _spans(leaf))

    def _value(self, leaf: Leaf, label: str) -> Thing:
        assert leaf.evidence
        known = self._entities.get(-1 if leaf.evidence.entity_id is None else leaf.evidence.entity_id)
        return known or self._thing(as_text(leaf.value), label, _spans(leaf), leaf.evidence)

    def _thing(self, name: str, label: str, spans: list[Span], aligned: Aligned) -> Thing:
        name, type_ = " ".join(name.split()), entity_type(label)
        long_form = self._document.abbreviations.get(name, name)
        if _is_sure(aligned, long_form, type_):
            return Thing(
                name, type_, spans, aligned.curie, aligned.ontology_label, concept_iri=aligned.ontology_id
            )
        return Thing(name, type_, spans)

    def _state(self, head: Thing, relation: str, tail: Thing, spans: list[Span]) -> None:
        """The quote is the sentences from the first value to the last, so that it shows both ends."""
        covered = Span(min(span.start for span in spans), max(span.end for span in spans))
        span = sentence_around(self._document, covered)
        quote, page = self._document.text[slice(*span)], self._document.page_at(span.start)
        self.facts.append(Fact(head, plain_type(relation), tail, span, quote, page))


def _relations(values: list[Leaf], by_path: dict[str, Leaf]) -> Iterator[tuple[Leaf, str]]:
    """Name each value's edge by its field, or by the role beside it, as an event's argument has."""
    for leaf in values:
        parent, _, field = leaf.path.rpartition(".")
        role = by_path.get(f"{parent}.role") if f"{parent}.text" in by_path else None
        if role and field == "text":
            yield leaf, as_text(role.value)
        elif role is not leaf:
            yield leaf, _INDEX.sub("", leaf.path).replace(".", " ")


def _spans(leaf: Leaf) -> list[Span]:
    return [Span(quote.start, quote.end) for quote in leaf.evidence.quotes[:1]] if leaf.evidence else []


def _is_trusted(item: Judged) -> bool:
    return item.reviewed or item.judgement is None or item.judgement >= LOWEST_JUDGE_SCORE


def _wording(name: str) -> tuple[str, ...]:
    """As in a review, "Mice" is "mice", but "CAT" is not "cat", nor "cells" "cell"."""
    return name_key(name if name.isupper() else name.lower()), *name.casefold().split()


def _is_pronoun(name: str) -> bool:
    return not (name.isupper() and len(name) > 1) and (
        name.lower() in FUNCTION_WORDS or bool(_INDEFINITE.fullmatch(name))
    )


def _is_sure(aligned: Aligned, name: str, type_: str) -> bool:
    """Whether to merge on a concept. A near match suits a reader, but would join different things here.

    General text is full of words that an ontology also lists, so the type must not speak against it, and a
    name or an abbreviation with capitals needs a type that speaks for it.
    """
    if not aligned.curie or aligned.concept_mapping_provenance == "reviewer":
        return bool(aligned.curie)
    matched = aligned.matched_name or aligned.ontology_label or ""
    if is_general(type_) or not (is_scientific(type_) or (name.islower() and not matched.isupper())):
        return False
    ours, theirs = name_key(name).lower(), name_key(matched).lower()
    # "non-GABAergic neuron" and "left motor cortex" come close to a concept that they are not.
    is_narrower = set(ours.split()) > set(theirs.split())
    is_chosen = aligned.concept_mapping_provenance == "alignment_agent" and not is_narrower
    is_near = (aligned.concept_score or 0) >= _SURE_SCORE and is_rewording(ours, theirs)
    return ours == theirs or is_chosen or (is_near and is_scientific(type_))
