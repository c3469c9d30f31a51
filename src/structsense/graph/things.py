"""The entities of one document: its things with their abbreviations resolved, and what its title names."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from structsense.documents.document import Document, Span
from structsense.documents.matching import find_phrase
from structsense.graph.draft import Draft, Thing
from structsense.graph.kinds import PERSON, families
from structsense.graph.names import name_key, unqualified

_LONGEST_SUBJECT = 15
"""Words. A longer title is a sentence, and no name."""


@dataclass
class Cast:
    things: list[Thing] = field(default_factory=list)
    """Each once, however many names and types the model gave it."""
    numbers: dict[Thing, int] = field(default_factory=dict)
    """For each thing of the draft, its place in `things`."""
    subject: int | None = None


def cast_of(draft: Draft) -> Cast:
    cast, document = Cast(), draft.document
    long_forms = {name_key(short): long for short, long in document.abbreviations.items()}
    short_forms = {name_key(long): short for short, long in reversed(document.abbreviations.items())}
    groups: dict[str, list[int]] = {}
    things = draft.all_things
    spans: list[set[Span]] = []
    subject = _subject(document)
    people = _by_surname(thing.name for thing in things if PERSON in families(thing.type))

    def place(thing: Thing) -> int:
        name = long_forms.get(name_key(thing.name), thing.name)
        if PERSON in families(thing.type):
            name = _usual_name(name, people, subject)
        # A surname alone names this person only here.
        said = name if name.endswith(f" {thing.name}") else thing.name
        others = (said, short_forms.get(name_key(name), name), *thing.aliases)
        thing = replace(thing, name=name, aliases=other_names(name, others))
        group = groups.setdefault(name_key(name), [])
        for number in group:
            # Two types for the very same words are a model's wavering.
            if _may_be_one(cast.things[number], thing, not spans[number].isdisjoint(thing.spans)):
                spans[number].update(thing.spans)
                cast.things[number] = _joined(cast.things[number], thing)
                return number
        group.append(len(cast.things))
        cast.things.append(thing)
        spans.append(set(thing.spans))
        return group[-1]

    cast.numbers = {thing: place(thing) for thing in things}
    if subject and name_key(subject.name) not in map(name_key, draft.refused):
        cast.subject = place(subject)
    cast.things = [replace(thing, spans=sorted(own)) for thing, own in zip(cast.things, spans, strict=True)]
    return cast


def other_names(name: str, others: tuple[str, ...]) -> tuple[str, ...]:
    """Return the others that are not mere respellings."""
    by_key = {name_key(name): name}
    for other in others:
        by_key.setdefault(name_key(other), other)
    return tuple(by_key.values())[1:]


def _subject(document: Document) -> Thing | None:
    title = " ".join((document.title or "").split())
    if not 0 < len(title.split()) <= _LONGEST_SUBJECT:
        return None
    name = unqualified(title)
    return Thing(name, spans=find_phrase(document, name, Span(0, len(document.text))), aliases=(title,))


def _by_surname(names: Iterable[str]) -> dict[str, set[str]]:
    people: dict[str, set[str]] = {}
    for name in names:
        if " " in name and name.istitle():
            people.setdefault(name.split()[-1], set()).add(name)
    return people


def _usual_name(name: str, people: dict[str, set[str]], subject: Thing | None) -> str:
    """A bare "Leach" is the only Leach, and "Sir Edmund Ronald Leach" is its title's "Edmund Leach"."""
    if len(people.get(name, ())) == 1:
        (name,) = people[name]
    words, title = name.split(), subject.name.split() if subject else []
    remaining = iter(words)
    is_title = len(title) > 1 and words[-1:] == title[-1:] and all(word in remaining for word in title)
    return " ".join(title) if is_title and name.istitle() else name


def _may_be_one(known: Thing, new: Thing, shares_a_place: bool) -> bool:
    """Within a document one name is one thing, unless it is given two concepts or types of unlike kinds."""
    if known.concept and new.concept:
        return known.concept == new.concept
    ours, theirs = families(known.type), families(new.type)
    return not (ours and theirs) or bool(ours & theirs) or shares_a_place


def _joined(known: Thing, new: Thing) -> Thing:
    aligned = known if known.concept else new
    return Thing(
        known.name,
        known.type or new.type,
        (),
        aligned.concept,
        aligned.concept_label,
        other_names(known.name, known.aliases + new.aliases),
        aligned.concept_iri,
    )
