"""The schema agent's two questions: which stored schema fits, and failing that, which fields to extract.

A draft is a list of names and types. Nothing in it is ever executed.
"""

from collections.abc import Sequence
from typing import Any

from structsense.llm.replies import as_list, read_json, unwrap
from structsense.llm.reply_schemas import STRING, array_of, object_of, one_of, outline
from structsense.llm.request import InvalidReply, JsonSchema
from structsense.schemas import short_form
from structsense.schemas.json_schema import from_json_schema, snake_case
from structsense.schemas.schema import MENTION_KEYS, Example, Schema

OPENING = 400
"""Characters of the document shown, enough to tell its kind."""
NEW = "new"

_TYPES = ["string", "number", "boolean", "list"]
_FIELD = object_of(name=STRING | {"maxLength": 40}, type=one_of(_TYPES))
_RECORD = object_of(
    name=STRING | {"maxLength": 40}, many={"type": "boolean"}, fields=array_of(_FIELD, minItems=1, maxItems=8)
)
DRAFT_SCHEMA = object_of(records=array_of(_RECORD, minItems=1, maxItems=4))
DRAFT_RULES = (
    "Do not extract anything yet. Design the records that answer the request for this kind of document: one record "
    'type for each thing that it asks for, "many" if there can be several, and only a few plain fields. '
    'A thing that has a name gets "name" as its first field.\n'
    f"Reply only with JSON of this form: {outline(DRAFT_SCHEMA)}"
)


def _record(name: str, many: bool, /, **fields: str) -> dict[str, Any]:
    return {
        "name": name,
        "many": many,
        "fields": [{"name": key, "type": kind} for key, kind in fields.items()],
    }


def material(request: str, text: str) -> str:
    opening = f"The document begins: {' '.join(text[:OPENING].split())}\n" if text else ""
    return f"{opening}Request: {request.strip()}"


DRAFT_EXAMPLES = (
    Example(
        material(
            "Get the ingredients and the oven temperature", "Plum cake. Serves eight. Cream the butter with"
        ),
        {
            "records": [
                _record("ingredients", True, name="string", amount="string"),
                _record("oven", False, temperature="string"),
            ]
        },
    ),
    Example(
        material(
            "List the ships and who commanded them", "Chapter 3. The fleet left the estuary at dawn, and"
        ),
        {"records": [_record("ships", True, name="string", commander="string")]},
    ),
    Example(
        material("Extract the bugs that were fixed", "Version 2.4 is out. This release mends a crash on"),
        {"records": [_record("fixed_bugs", True, name="string", description="string")]},
    ),
)


def read_draft(reply: str, request: str) -> Schema:
    fields: dict[str, Any] = {}
    for record in as_list(unwrap(read_json(reply), ["records"]).get("records")):
        listed = as_list(record.get("fields")) if isinstance(record, dict) else []
        own = {_name(field): _field(field) for field in listed if _name(field)}
        if own and (name := _name(record)):
            many = record.get("many") is not False
            if many and own.get("name") == {"type": "string"}:
                own["name"] = {"type": "string", "identity": True, "align": True}
            fields[f"found_{name}" if name in MENTION_KEYS else name] = {"many": many, "fields": own}
    if not fields:
        raise InvalidReply('"records" holds no record with a name and fields')
    return from_json_schema(
        short_form.expand({"description": request.strip(), "fields": fields}), "_and_".join(fields)[:64]
    )


def _name(member: Any) -> str:
    return snake_case(str(member.get("name") or ""))[:64] if isinstance(member, dict) else ""


def _field(field: dict[str, Any]) -> dict[str, Any]:
    kind = str(field.get("type")).lower()
    return {"many": True} if kind in ("list", "array") else {"type": short_form.TYPES.get(kind, "string")}


def pick_rules(stored: Sequence[Schema]) -> str:
    listing = "\n".join(
        f"{schema.name}: {schema.description or ', '.join(schema.fields)}" for schema in stored
    )
    return (
        f'Do not extract anything yet. Choose the stored schema that holds just what the request asks for, or "{NEW}" '
        f'if none does.\n{listing}\nReply only with JSON of this form: {{"schema": string}}'
    )


def pick_schema(stored: Sequence[Schema]) -> JsonSchema:
    return object_of(schema=one_of([*(schema.name for schema in stored), NEW]))


def read_pick(reply: str, stored: Sequence[Schema]) -> Schema | None:
    answer = read_json(reply)
    name = str(answer.get("schema")).lower() if isinstance(answer, dict) else ""
    by_name = {schema.name: schema for schema in stored}
    if name not in (*by_name, NEW):
        raise InvalidReply('"schema" is not one of the names')
    return by_name.get(name)
