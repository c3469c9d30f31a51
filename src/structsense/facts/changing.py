"""Give one field of a record a new value, which is grounded like a model's."""

import contextlib
import json
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from structsense.documents.document import Chunk, Document
from structsense.facts.findings import Node, Record, first_span, plain
from structsense.facts.grounding import missing_fields
from structsense.facts.records import ground_record
from structsense.facts.support import Passage, sentence_around
from structsense.facts.values import Unfit, is_blank
from structsense.schemas.reply import quote_key
from structsense.schemas.schema import properties

CONCEPT = "concept"


@dataclass(frozen=True)
class Change:
    field: str
    value: Any

    @property
    def turn(self) -> tuple[bool, list[int]]:
        """Values are cleared last and from a list's end, so that no change moves the place that another names."""
        return is_blank(self.value), [
            -int(index) for index in re.findall(r"\[(\d+)\]", self.field) if is_blank(self.value)
        ]

    @property
    def is_of_concept(self) -> bool:
        return self.field.rsplit(".", 1)[-1] in (CONCEPT, "ontology_id", "ontology_label", "curie")

    @property
    def names_concept(self) -> bool:
        return self.is_of_concept and not is_blank(self.value) and str(self.value).lower() != "none"


def changed_fields(document: Document, record: Record, change: Change) -> dict[str, Node]:
    """Return what the record's fields would be. The values that stay keep their evidence and concepts."""
    values = plain(record.fields)
    name = re.split(r"[.\[]", change.field)[0]
    if (declared := properties(record.schema)) and name not in {*declared, *values}:
        raise Unfit(f"it has no field '{change.field}'")
    _assign(values, change.field, change.value)
    start, end = sentence_around(document, first_span(record))
    values[quote_key(record.schema)] = document.text[start:end]

    def refuse(reason: str, _item: Any) -> None:
        raise Unfit(reason)

    whole = Passage(document, Chunk(0, len(document.text)))
    fresh = ground_record(whole, record.key, values, record.schema, refuse, is_listed=record.is_listed)
    if not fresh:
        raise Unfit("it leaves the record empty")
    if record.is_listed and (missing := missing_fields(fresh)):
        raise Unfit(f"the record cannot do without {missing}")
    old = dict(record.values())
    for path, value in fresh.values():
        if path in old and old[path].value == value.value:
            vars(value).update(vars(old[path]) | ({"rivals": []} if path == change.field else {}))
    return fresh.fields


def _assign(values: Any, path: str, value: Any) -> None:
    steps = [int(index) if index else name for name, index in re.findall(r"([^.\[\]]+)|\[(\d+)\]", path)]
    if isinstance(value, str) and value.startswith(("[", "{")):
        with contextlib.suppress(ValueError):
            value = json.loads(value)
    try:
        for step, following in pairwise(steps):
            if isinstance(values, dict):
                values.setdefault(step, [] if isinstance(following, int) else {})
            values = values[step]
        if isinstance(values, list) and steps[-1] == len(values):
            values.append(value)
        else:
            values[steps[-1]] = value
    except (LookupError, TypeError):
        raise Unfit(f"it has no field '{path}'") from None
