"""Gold in JSON: names without offsets (CrossNER, OneKE), or spans."""

from collections.abc import Mapping
from typing import Any

from structsense.documents.document import Document, Span
from structsense.documents.matching import find_phrase
from structsense.errors import SourceError
from structsense.gold.offsets import check_not_shifted, mention_at
from structsense.gold.records import GoldDocument, GoldMention, GoldRelation

_TEXT = ("text", "sentence")
_MENTIONS = ("entities", "entity_list", "spans", "label", "labels")
_RELATIONS = ("relations", "relation_list")


def read_row(row: Any, name: str) -> GoldDocument:
    if not isinstance(row, dict) or not isinstance(text := _first(row, _TEXT), str):
        raise SourceError("It has no `text` or `sentence`.")
    if not row.keys() & {*_MENTIONS, *_RELATIONS}:
        raise SourceError("It has none of `entities`, `entity_list`, `relations` and `relation_list`.")
    given = _listed(row, _MENTIONS)
    entries = [
        dict(zip(("start", "end", "label", "curie"), e, strict=False)) if isinstance(e, list) else e
        for e in given
    ]
    mentions = [_mention(entry, text) for entry in entries]
    check_not_shifted(text, [span for entry in entries if not _stated(entry) and (span := _span(entry))])
    by_id = {entry["id"]: m.text for entry, m in zip(entries, mentions, strict=True) if _has_id(entry)}
    relations = [_relation(entry, by_id) for entry in _listed(row, _RELATIONS)]
    return GoldDocument(
        str(row.get("id") or name), text, tuple(dict.fromkeys(mentions)), tuple(dict.fromkeys(relations))
    )


def _first(entry: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((entry[key] for key in keys if entry.get(key) is not None), None)


def _listed(row: Mapping[str, Any], keys: tuple[str, ...]) -> list[Any]:
    value = _first(row, keys) or []
    if not isinstance(value, list):
        raise SourceError(f"`{next(key for key in keys if row.get(key))}` is not a list.")
    return value


def _has_id(entry: Mapping[str, Any]) -> bool:
    return isinstance(entry.get("id"), int | str)


def _stated(entry: Mapping[str, Any]) -> str | None:
    stated = _first(entry, ("text", "name", "entity"))
    return None if stated is None else str(stated)


def _span(entry: Mapping[str, Any]) -> tuple[int, int] | None:
    ends = _first(entry, ("start", "start_offset")), _first(entry, ("end", "end_offset"))
    if ends == (None, None):
        return None
    try:
        start, end = (float(offset) for offset in ends)
        if start.is_integer() and end.is_integer():
            return int(start), int(end)
    except (TypeError, ValueError, OverflowError):
        pass
    raise SourceError(f"The offsets of {_shown(entry)} are not two whole numbers.")


def _mention(entry: Any, text: str) -> GoldMention:
    label = _first(entry, ("label", "type")) if isinstance(entry, dict) else None
    if not isinstance(label, str) or not (label := label.strip()):
        raise SourceError(f"The mention {_shown(entry)} has no `label` or `type`.")
    given = _first(entry, ("curie", "curies")) or []
    curies = tuple(str(curie).strip() for curie in (given if isinstance(given, list) else [given]))
    stated = _stated(entry)
    if span := _span(entry):
        return mention_at(text, *span, label, curies, stated)
    if not stated or not (stated := stated.strip()):
        raise SourceError(f"The mention {_shown(entry)} has neither `start` and `end` nor a `name`.")
    if stated not in text:
        if not (uses := find_phrase(Document(text), stated, Span(0, len(text)))):
            raise SourceError(f"The mention {stated!r} is not in its text. Write it as the text does.")
        stated = text[slice(*uses[0])]
    return GoldMention(stated, label, curies=curies)


def _relation(entry: Any, by_id: Mapping[Any, str]) -> GoldRelation:
    keys = (("head", "subject", "from_id"), ("relation", "predicate", "type"), ("tail", "object", "to_id"))
    head, relation, tail = (_first(entry, names) if isinstance(entry, dict) else None for names in keys)
    head, tail = (by_id.get(end, end) if isinstance(end, int | str) else end for end in (head, tail))
    if not all(isinstance(part, str) and part.strip() for part in (head, relation, tail)):
        raise SourceError(f"The relation {_shown(entry)} lacks a `head`, a `relation` or a `tail`.")
    return GoldRelation(str(head).strip(), str(relation).strip(), str(tail).strip())


def _shown(entry: Any) -> str:
    return repr(entry)[:120]
