"""The decisions that the terminal must ask about first."""

from collections.abc import Sequence

from rich.text import Text

from structsense.cli.review_card import excerpt, field_line, is_mention, line
from structsense.cli.review_input import Cancelled, pick, read_line
from structsense.cli.terminal import console, show_step
from structsense.documents.document import Span
from structsense.documents.matching import find_phrase
from structsense.errors import ConfigError
from structsense.export.contents import as_text
from structsense.review.items import Changes, Field, ReviewItem
from structsense.review.session import Session

MAX_PLACES = 20


def relabel(session: Session, item: ReviewItem) -> Changes:
    return session.relabel(item.id, _name("Label", session.labels))


def choose_concept(session: Session, item: ReviewItem) -> Changes:
    field = None if is_mention(item) else _field([f for f in item.fields if isinstance(f.value, str)])
    words, concept, path = (
        (field.value, field.concept, field.path) if field else (item.text, item.concept, "")
    )
    offered = concept.alternatives if concept else ()
    while True:
        matches = list({match.curie: match for match in (*offered, *session.search_concepts(words))}.values())
        rows = [line(match.ontology_label, (f"  {match.curie}", "dim")) for match in matches]
        answer = pick("Number, or other words to search", [*rows, line(("No concept fits", "italic"))])
        if isinstance(answer, int):
            return session.choose_concept(item.id, [*matches, None][answer], path)
        words, offered = answer, ()


def edit(session: Session, item: ReviewItem) -> Changes:
    field = _field([Field("entity", item.text), *item.fields] if is_mention(item) else item.fields)
    old = "" if field.value is None else as_text(field.value)
    choices = [as_text(choice) for choice in field.choices]
    value = _name(field.path, choices) if choices else read_line(field.path, old)
    if value == old:
        raise Cancelled
    return session.change(item.id, field.path, value)


def add_mention(session: Session) -> Changes:
    document = session.document
    # To ask again keeps a label that was typed ahead from being read as keys.
    while words := read_line("The mention, as it is written"):
        if places := find_phrase(document, words, Span(0, len(document.text))):
            break
        console.print(line(f"'{words}' is not in the text. Try again, or press Escape."))
    else:
        raise Cancelled
    rows = [excerpt(document, [place], 30) for place in places[:MAX_PLACES]]
    everywhere, at = len(places) > 1, 0
    if everywhere and (number := _number("Where", [line(f"Everywhere ({len(places)} places)"), *rows])):
        everywhere, at = False, number - 1
    console.print(rows[at])
    label = _name("Label", [*session.labels, "key term"])
    return session.add_mention(*places[at], "" if label == "key term" else label, everywhere)


def add_record(session: Session) -> Changes:
    keys = list(session.record_fields)
    if not keys:
        raise ConfigError("This result's schema has no records.")
    key = keys[_number("Add to", [line(key) for key in keys]) if len(keys) > 1 else 0]
    values = {name: value for name in session.record_fields[key] if (value := read_line(name))}
    return session.add_record(key, values)


def give_feedback(session: Session) -> Changes:
    if not (text := read_line("Tell the feedback agent what to change")):
        raise Cancelled
    with show_step("Applying the feedback", None):
        return session.give_feedback(text)


def _name(question: str, names: Sequence[str]) -> str:
    """A name is chosen by its number, or by a beginning that no other has. Other words are passed on as typed."""
    answer = pick(f"{question} (number or name)", [line(name) for name in names])
    if isinstance(answer, int):
        return names[answer]
    begun = [name for name in names if name.lower().startswith(answer.lower())]
    return begun[0] if len(begun) == 1 else answer


def _number(question: str, rows: Sequence[Text]) -> int:
    while isinstance(answer := pick(f"{question} (number)", rows), str):
        console.print(f"Give a number from 1 to {len(rows)}, or press Escape.")
    return answer


def _field(fields: Sequence[Field]) -> Field:
    if not fields:
        raise ConfigError("This record has no such field.")
    return fields[_number("Field", [field_line(field) for field in fields]) if len(fields) > 1 else 0]
