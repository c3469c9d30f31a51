"""What to look up in the ontologies for each item."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from structsense.documents.document import Document, Span
from structsense.errors import SetupError
from structsense.facts.findings import Entity, Item, Record, Value
from structsense.facts.support import sentence_around
from structsense.ontology.records import Lookup, Mapper, Query
from structsense.schemas.marks import ALIGN

Scopes = Mapping[str, Sequence[str]]
"""The ontologies to search for each label or field name, and under "*" for any other."""


def queries_of(
    document: Document, items: Iterable[Item], scopes: Scopes
) -> Iterator[tuple[Query, Entity | Value]]:
    """Yield each part that is to have a concept, or has one, with its query."""
    asked: dict[tuple[str, str], Query] = {}
    for item in items:
        if isinstance(item, Record):
            yield from _of_record(document, item, scopes)
            continue
        if item.meaning not in asked:
            scope = _scope(scopes, item.label)
            asked[item.meaning] = _query(document, item.text, item.spans[0], item.label or None, scope)
        yield asked[item.meaning], item


def look_up_all(mapper: Mapper, queries: Sequence[Query], top_k: int) -> list[Lookup]:
    try:
        return mapper.map(queries, top_k)
    except SetupError as error:  # the items are still worth having
        return [Lookup(error=str(error))] * len(queries)


def label_query(label: str, scopes: Scopes) -> Query:
    return Query(label.replace("_", " ").lower(), label=label, ontologies=_scope(scopes, label))


def _of_record(document: Document, record: Record, scopes: Scopes) -> Iterator[tuple[Query, Value]]:
    for path, value in record.values():
        name = path.rsplit(".", 1)[-1].split("[")[0]
        mark = value.schema.get(ALIGN)
        is_named = any(key.casefold() == name.casefold() for key in scopes)
        if (mark or is_named or value.alignment) and isinstance(value.value, str):
            marked = (
                None if is_named or mark is True else (mark,) if isinstance(mark, str) else tuple(mark or ())
            )
            # What a record's name is a name of is told by its type, if it has one.
            kind = record.fields.get("type") if path == "name" else None
            label = str(kind.value) if isinstance(kind, Value) else record.key if path == "name" else name
            yield _query(document, value.value, value.spans[0], label, marked or _scope(scopes, name)), value


def _query(
    document: Document, text: str, span: Span, label: str | None, ontologies: tuple[str, ...] | None
) -> Query:
    start, end = sentence_around(document, span)
    text = " ".join(text.split())
    defined = document.abbreviations
    long_form = defined.get(text) or defined.get(text.removesuffix("s"))
    return Query(text, document.text[start:end], long_form, label, ontologies)


def _scope(scopes: Scopes, label: str) -> tuple[str, ...] | None:
    folded = {name.casefold(): tuple(ontologies) for name, ontologies in scopes.items()}
    return folded.get(label.casefold(), folded.get("*"))
