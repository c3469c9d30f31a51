"""Hold one value to its field's schema, mending only what has a single reading."""

import json
import math
import re
from functools import lru_cache
from typing import Any

from structsense.llm.request import JsonSchema

_WORDS = {"true": True, "yes": True, "false": False, "no": False}
_CHECKED_HERE = ("type", "enum", "description")


class Unfit(ValueError):
    """The message is the reason to list in `rejected`."""


def is_blank(value: Any) -> bool:
    """Models often write a word where the format has null."""
    return value in (None, [], {}) or (
        isinstance(value, str) and value.strip().lower() in ("", "null", "n/a")
    )


def fit_value(value: Any, schema: JsonSchema) -> Any:
    if "enum" in schema:
        for allowed in schema["enum"]:
            if value == allowed:
                return allowed
        for allowed in schema["enum"]:
            if _spelling(allowed) == _spelling(value):
                return allowed
        raise Unfit(f"'{value}' is not one of the allowed values")
    value = _converted(value, schema.get("type"))
    rules = {
        key: rule for key, rule in schema.items() if key not in _CHECKED_HERE and not key.startswith("x-")
    }
    if rules and (error := next(_validator(json.dumps(rules)).iter_errors(value), None)):
        raise Unfit(error.message)
    return value


def _spelling(value: Any) -> str:
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "", str(value).strip()).casefold()


def _converted(value: Any, kind: str | None) -> Any:
    if kind == "string" and type(value) in (str, int, float):
        return str(value).strip()
    if kind == "boolean" and str(value).lower() in _WORDS:
        return _WORDS[str(value).lower()]
    if kind in ("integer", "number") and re.fullmatch(
        r"[+-]?\d{1,100}(\.\d*)?(e[+-]?\d+)?", str(value).strip()
    ):
        number = int(value) if str(value).strip("+- ").isdecimal() else float(value)
        if math.isfinite(number) and (kind == "number" or number == int(number)):
            return int(number) if number == int(number) else number
    if kind is None:
        return value
    raise Unfit(f"{json.dumps(value, ensure_ascii=False)[:80]} is not of type {kind}")


@lru_cache(maxsize=1024)
def _validator(rules: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads(rules), format_checker=Draft202012Validator.FORMAT_CHECKER)
