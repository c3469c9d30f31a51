"""What a reviewer may add to a result, and how it is grounded."""

from collections.abc import Mapping
from typing import Any

from structsense.documents.document import Chunk, Span
from structsense.documents.matching import find_phrase
from structsense.errors import ConfigError
from structsense.facts.catalogue import Catalogue
from structsense.facts.editing import Editor, fit_label
from structsense.facts.findings import Findings
from structsense.facts.mentions import entities_at, label_key
from structsense.facts.support import LONGEST_SENTENCE, sentence_around
from structsense.facts.values import Unfit, fit_value
from structsense.schemas.marks import ENTITY
from structsense.schemas.reply import holds_records, quote_key
from structsense.schemas.schema import MENTION_KEYS, Schema, element, properties, walk


def allowed_labels(schema: Schema) -> list[str]:
    """Return none if any label will do."""
    asked = element(schema.fields.get("entities", {}))
    holders = [properties(asked).get(label_key(asked), {})] if asked else []
    for _, node in walk(schema.root) if not asked else ():
        fields = properties(node)
        holders += [fields.get(field[ENTITY], {}) for field in fields.values() if ENTITY in field]
    return list(dict.fromkeys(str(label) for holder in holders for label in holder.get("enum", ())))


def record_fields(schema: Schema, findings: Findings) -> dict[str, list[str]]:
    """Return the fields of each kind of record. The result's own loose fields are under the empty key."""
    kinds = {
        key: list(properties(element(node)))
        for key, node in schema.fields.items()
        if holds_records(key, node)
    }
    if loose := [key for key in schema.fields if key not in kinds and key not in MENTION_KEYS]:
        kinds[""] = loose
    for record in findings.records if not schema.fields else ():
        kinds[record.key] = list(dict.fromkeys([*kinds.get(record.key, ()), *record.fields]))
    return kinds


def add_mention(editor: Editor, selected: Span, label: str, everywhere: bool) -> None:
    catalogue = editor.catalogue
    text = catalogue.document.text
    if not (0 <= selected.start < selected.end <= len(text) and (words := text[slice(*selected)].strip())):
        raise ConfigError(
            f"There are no words from {selected.start} to {selected.end}. Select some of the text."
        )
    if len(words) > LONGEST_SENTENCE:
        raise ConfigError(f"A mention has at most {LONGEST_SENTENCE:,} characters. Select less.")
    start = text.index(words, selected.start)
    label = _label(label.strip(), catalogue.schema)
    spans = {Span(start, start + len(words)), *(_free_places(catalogue, words, label) if everywhere else ())}
    for entity in entities_at(catalogue.document, sorted(spans), label):
        editor.put(entity, "added")


def add_record(editor: Editor, key: str, fields: Mapping[str, Any], near: int | None) -> None:
    document, schema = editor.catalogue.document, editor.catalogue.schema
    record = dict(fields)
    if near is not None:
        start, end = (
            sentence_around(document, Span(near, near + 1)) if 0 <= near < len(document.text) else (0, 0)
        )
        record[quote_key(element(schema.fields.get(key, {})) if key else schema.root)] = document.text[
            start:end
        ]
    is_single = schema.fields.get(key, {}).get("type") == "object"
    editor.add(Chunk(0, len(document.text)), {key: record if is_single else [record]} if key else record)


def _label(label: str, schema: Schema) -> str:
    if not label:
        if "key_terms" not in schema.fields:
            raise ConfigError("This result has no key terms. Give the mention a label.")
        return ""
    if not schema.lists_mentions or schema.fields.keys() == {"key_terms"}:
        raise ConfigError("This result has no entities, so it takes no labelled mention.")
    allowed = allowed_labels(schema)
    try:
        return str(fit_value(label, {"enum": allowed})) if allowed else fit_label(label, schema)
    except Unfit as error:
        raise ConfigError(f"{error}. The labels are: {', '.join(allowed)}.") from None


def _free_places(catalogue: Catalogue, words: str, label: str) -> list[Span]:
    """Return the occurrences that are neither part of another mention nor rejected."""
    findings, document = catalogue.findings, catalogue.document
    taken = [span for entity in (findings.entities if label else findings.key_terms) for span in entity.spans]
    for applied in findings.decisions:
        rejected = (r.wrong for r in applied.rulings if r.wrong and r.action == "reject_occurrence")
        taken += [Span(*span) for wrong in rejected for span in wrong.spans]
    covered = bytearray(len(document.text))
    for start, end in taken:
        covered[start:end] = b"\1" * (end - start)
    places = find_phrase(document, words, Span(0, len(document.text)))
    return [span for span in places if not all(covered[span.start : span.end])]
