"""Apply a decision to findings that it was not made on, such as another model's."""

from collections.abc import Iterator, Sequence

from structsense.decisions.anchors import Anchors
from structsense.decisions.wording import summary_of
from structsense.documents.document import Document, Span
from structsense.documents.matching import find_phrase
from structsense.facts.catalogue import Catalogue, name_of
from structsense.facts.changing import Change
from structsense.facts.editing import Editor, fit_label
from structsense.facts.findings import Entity, Item, Record
from structsense.facts.format import Applied, Decision, Outcome, Ruling
from structsense.facts.mentions import entities_at
from structsense.facts.opening import read_sides
from structsense.facts.values import Unfit, fit_value
from structsense.schemas.schema import Schema

_OUTCOMES: dict[str, Outcome] = {"accept": "accepted", "change": "changed", "add": "added"}
_GONE = "its passage is no longer in the text"


def replay(
    catalogue: Catalogue, decision: Decision, anchors: Anchors | None
) -> tuple[Applied | None, list[str]]:
    """Return the decision as it was applied, and a notice for each ruling that could not be."""
    editor = Editor(catalogue, decision.stage, decision.feedback)
    done, notices = [], []
    for ruling in decision.rulings:
        try:
            moved = _moved(ruling, anchors) if anchors else ruling
            _Replay(editor, moved).run()
            done.append(moved)
        except Unfit as error:
            notices.append(f"The decision {decision.id} ({summary_of([ruling])}) was not applied: {error}.")
    editor.finish()
    return editor.record(decision.id, done), notices


def _moved(ruling: Ruling, anchors: Anchors) -> Ruling:
    wrong, right = (side and anchors.snapshot(side) for side in (ruling.wrong, ruling.right))
    if not (right if ruling.right else wrong):
        raise Unfit(_GONE)
    return ruling.model_copy(update={"wrong": wrong, "right": right})


class _Replay:
    def __init__(self, editor: Editor, ruling: Ruling) -> None:
        self._editor, self._catalogue, self._ruling = editor, editor.catalogue, ruling
        self._spared = dict(ruling.spared)

    def run(self) -> None:
        ruling, schema = self._ruling, self._catalogue.schema
        wrong, right = read_sides(ruling, schema)
        if right:
            _fit(right, schema)
        if isinstance(right, Entity):
            self._keep_mention(wrong if isinstance(wrong, Entity) else right, right)
        elif right:
            self._keep_record(wrong or right, right)
        elif isinstance(wrong, Entity):
            self._reject_mention(wrong)
        elif wrong:
            self._editor.remove(self._records_like(wrong))
        self._editor.journal.settle()

    def _reject_mention(self, wrong: Entity) -> None:
        is_whole = self._ruling.action == "reject"
        found = list(self._mentions_like(wrong))
        if not wrong.spans and not (is_whole and any(is_meant for _, is_meant, _ in found)):
            raise Unfit(_GONE)
        for entity, is_meant, places in found:
            is_same = (entity.text, entity.label) == (wrong.text, wrong.label)
            reason = (
                Editor.REMOVED if is_same else f"{Editor.REMOVED}, as '{wrong.text}' {wrong.label}".rstrip()
            )
            if is_whole and is_meant:
                self._editor.remove([entity], reason)
            # The word under a label that the reviewer left alone is not what was rejected.
            elif places and not (name_of(entity) in self._spared and (is_whole or not is_same)):
                self._editor.remove_places(entity, places, reason)

    def _keep_mention(self, wrong: Entity, right: Entity) -> None:
        editor, document = self._editor, self._catalogue.document
        found: dict[Entity, tuple[bool, Sequence[Span]]] = {}
        for entity, is_meant, places in (*self._mentions_like(wrong), *self._mentions_like(right)):
            if is_meant or entity not in found:
                found[entity] = is_meant, places
        met: list[Span] = []
        for entity, (is_meant, places) in found.items():
            if is_meant:
                self._bring(entity, wrong, right)
                met += entity.spans if entity in self._catalogue and entity.text == right.text else []
            elif places and entity.label != right.label and not self._spared.get(name_of(entity)):
                editor.remove_places(entity, places, f"the reviewer labelled it {right.label} here")
        editor.journal.settle()
        if not (right.spans or met):
            raise Unfit(_GONE)
        for spelling in entities_at(document, right.spans or met, right.label):
            vars(spelling).update(
                vars(right) | {"text": spelling.text, "spans": spelling.spans, "number": None}
            )
            self._put(spelling, self._catalogue.twin(spelling))

    def _bring(self, entity: Entity, wrong: Entity, right: Entity) -> None:
        """Give an entity the reviewer's label and wording."""
        editor = self._editor
        if entity.label.casefold() != right.label.casefold():
            editor.change(entity, Change("label", right.label))
        if entity not in self._catalogue.alike(right) and wrong.text != right.text:
            editor.change(entity, Change("entity", right.text))
            if entity.text.casefold().split() != right.text.casefold().split():
                editor.remove([entity], f"the reviewer reworded it as '{right.text}'")

    def _keep_record(self, wrong: Item, right: Item) -> None:
        twin = self._catalogue.twin(right)
        found = [*([twin] if twin else []), *self._records_like(wrong), *self._records_like(right)]
        first, *others = dict.fromkeys(found or [right])
        self._editor.remove(others, "the reviewer's version stands in its place")
        self._put(right, first if found else None)

    def _put(self, right: Item, found: Item | None) -> None:
        outcome = _OUTCOMES[self._ruling.action]
        if found:
            self._editor.overwrite(found, right, outcome)
        else:
            self._editor.put(right, outcome)

    def _records_like(self, record: Item) -> list[Item]:
        # A record's name holds an offset, which a revised text moves. So where like ones were spared, go by values.
        alike = self._catalogue.alike(record)
        return [other for other in alike if not self._spared or _values(other) == _values(record)]

    def _mentions_like(self, subject: Entity) -> Iterator[tuple[Entity, bool, Sequence[Span]]]:
        """Yield each entity of the same word, whether all of it is meant, and the places that it shares."""
        places = set(subject.spans)
        for entity in self._catalogue.alike(subject):
            if isinstance(entity, Entity):
                # Where the word had several meanings, only the label can tell which one is meant.
                is_meant = name_of(entity) not in self._spared and (
                    entity.meaning == subject.meaning
                    or (not self._spared and _is_same_word(self._catalogue.document, entity, subject))
                )
                yield entity, is_meant, [span for span in entity.spans if span in places]


def _is_same_word(document: Document, entity: Entity, subject: Entity) -> bool:
    """Go by the rule that finds mentions, under which "Mice" is "mice" and "CAT" is not "cat"."""
    return entity.text == subject.text or bool(
        find_phrase(document, subject.text, entity.spans[0])
        and not (entity.text.isupper() and len(entity.text) < 6)
    )


def _values(item: Item) -> dict[str, object]:
    return {path: value.value for path, value in item.values()} if isinstance(item, Record) else {}


def _fit(item: Item, schema: Schema) -> None:
    """Hold an item to the types that this run allows."""
    if isinstance(item, Record):
        for _, value in item.values():
            value.value = fit_value(value.value, value.schema) if "enum" in value.schema else value.value
    elif item.label:
        item.label = fit_label(item.label, schema)
