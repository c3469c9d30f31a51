"""JSON and JSON Lines: flat, short records as a table, and anything else as "name: value" paragraphs."""

import json
import re
from collections.abc import Iterator
from typing import Any

from structsense.documents.blocks import Block, Paragraph, Rows, assemble
from structsense.documents.document import Document
from structsense.documents.formats.text import text_of
from structsense.documents.limits import MAX_NESTING, too_deep
from structsense.errors import SourceError

_NEXT_VALUE = re.compile(r"\S")
_LONGEST_CELL = 300
_MOST_COLUMNS = 40
_LONGEST_NAME = 80


class _Members(list[tuple[str, Any]]):
    """An object's members in order. A dict would lose one whose name is repeated."""


def read(data: bytes) -> Document:
    values = list(_values(text_of(data)))
    return assemble(_blocks(values[0] if len(values) == 1 else values, "", 0))


def _values(text: str) -> Iterator[Any]:
    # Numbers stay as they are written: 1.50 is not 1.5 to a reader.
    decoder = json.JSONDecoder(
        object_pairs_hook=_Members, parse_float=str, parse_int=str, parse_constant=str, strict=False
    )
    position = 0
    while start := _NEXT_VALUE.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise SourceError(
                f"The JSON is invalid at line {error.lineno}, column {error.colno}: {error.msg}. "
                "Check there for a comment, a code fence, or a comma or bracket too many or too few."
            ) from error
        except RecursionError as error:
            raise too_deep() from error
        yield value


def _blocks(value: Any, name: str, depth: int) -> Iterator[Block]:
    if depth > MAX_NESTING:
        raise too_deep()
    if isinstance(value, _Members):
        for key, member in value:
            yield from _blocks(member, f"{name}.{key}" if 0 < len(name) < _LONGEST_NAME else key, depth + 1)
    elif (text := _flat(value)) is not None:
        if text:
            yield Paragraph(f"{name}: {text}" if name else text)
    elif rows := _table(value):
        yield from (Paragraph(f"{name}:" if name else ""), Rows(rows))
    else:
        for item in value:
            yield from _blocks(item, name[-_LONGEST_NAME:], depth + 1)


def _flat(value: Any) -> str | None:
    """Return a single value, or a short list of them, as text."""
    if isinstance(value, str):
        return value.strip()
    if not isinstance(value, list):
        return "" if value is None else json.dumps(value)
    if isinstance(value, _Members) or any(isinstance(item, list) for item in value):
        return None
    text = "; ".join(_flat(item) or "" for item in value)
    return text if len(text) <= _LONGEST_CELL else None


def _table(items: list[Any]) -> list[list[str]] | None:
    if len(items) < 2 or not all(isinstance(item, _Members) for item in items):
        return None
    records = []
    for item in items:
        record = {key: text for key, value in item if (text := _flat(value)) is not None}
        if len(record) < len(item) or any(len(text) > _LONGEST_CELL for text in record.values()):
            return None
        records.append(record)
    columns = list(dict.fromkeys(key for record in records for key in record))
    if len(columns) > _MOST_COLUMNS:
        return None
    return [columns, *([record.get(column, "") for column in columns] for record in records)]
