"""Turn a JSON Schema into an EBNF grammar for one-line JSON, spaced as `json.dumps` spaces it.

The runtime's own schema compiler lets the model indent its reply, which can double the tokens it writes.
The grammar fixes the reply's shape. Limits on values that it cannot express (`pattern`, `format`,
`uniqueItems`, bounds on fractions) are left to whoever validates the reply.
"""

import json
import math
from typing import Any
from urllib.parse import unquote

# Bounded integers are listed one by one, up to this many.
LONGEST_RANGE = 1000

# The runtime unrolls counted repetition, so a larger count would stall every request in the batch.
LARGEST_COUNT = 1000

# Digits are capped, or a small model can write one number until it runs out of tokens.
_PRIMITIVES = r"""
value ::= object | array | string | number | boolean | null
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
array ::= "[" (value (", " value)*)? "]"
string ::= "\"" string_end
string_end ::= "\"" | [^"\\\x00-\x1f] string_end | "\\" escape string_end (=[,}\]:])
character ::= [^"\\\x00-\x1f] | "\\" escape
escape ::= ["\\/bfnrt] | "u" [0-9a-fA-F]{4}
natural ::= "0" | [1-9] [0-9]{0,17}
integer ::= "-"? natural
number ::= integer ("." [0-9]{1,17})? ([eE] [-+]? [0-9]{1,3})?
boolean ::= "true" | "false"
null ::= "null"
"""


class UnsupportedSchemaError(ValueError):
    """The schema's shape cannot be written as a grammar."""


def grammar(schema: Any) -> str:
    """Return a grammar whose rule `root` matches the instances of `schema`."""
    rules = _Rules(schema)
    try:
        root = rules.expression(schema)
    except UnsupportedSchemaError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise UnsupportedSchemaError(f"the schema is malformed ({error!r})") from error
    named = "".join(f"\n{name} ::= {body}" for name, body in rules.bodies.items())
    return f"root ::= {root}{named}{_PRIMITIVES}"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _constant(value: Any) -> str:
    return _literal(json.dumps(value, ensure_ascii=False))


def _either(options: list[str]) -> str:
    if not options:
        raise UnsupportedSchemaError("an empty list of choices allows no value")
    return f"({' | '.join(options)})"


def _repeat(expression: str, least: int, most: int | None) -> str:
    # The runtime cannot recover from a grammar that it fails to parse, so none may reach it.
    if any(type(count) is not int or count < 0 for count in (least, most or 0)):
        raise UnsupportedSchemaError("a count is negative or not a whole number")
    if least > LARGEST_COUNT:
        raise UnsupportedSchemaError(f"a minimum count of {least} is over the limit of {LARGEST_COUNT}")
    if most is not None and most < least:
        raise UnsupportedSchemaError("a maximum count is below its minimum")
    if most == 0:
        return '""'
    return f"({expression}){{{least},{'' if most is None or most > LARGEST_COUNT else most}}}"


def _integer(schema: dict[str, Any]) -> str:
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    if high - low > LONGEST_RANGE:
        return "natural" if low >= 0 else "integer"
    excluded = (schema.get("exclusiveMinimum"), schema.get("exclusiveMaximum"))
    return _either([_constant(n) for n in range(math.ceil(low), math.floor(high) + 1) if n not in excluded])


def _number(schema: dict[str, Any]) -> str:
    # A score from 0 to 1 is the one range of fractions common enough to spell out.
    if (schema.get("minimum"), schema.get("maximum")) == (0, 1):
        return '("0" ("." [0-9]{1,17})? | "1" ".0"?)'
    return "number"


def _string(schema: dict[str, Any]) -> str:
    least, most = schema.get("minLength", 0), schema.get("maxLength")
    if most is None:
        return rf'"\"" {_repeat("character", least, least)} string_end' if least else "string"
    return rf'"\"" {_repeat("character", least, most)} "\""'


class _Rules:
    """The named rules of one schema."""

    def __init__(self, root: Any) -> None:
        self.root = root
        self.bodies: dict[str, str] = {}
        self._references: dict[str, str] = {}

    def expression(self, schema: Any) -> str:
        if schema is True:
            return "value"
        if "$ref" in schema:
            return self._reference(schema["$ref"])
        if "const" in schema:
            return _constant(schema["const"])
        if "enum" in schema:
            return _either([_constant(value) for value in schema["enum"]])
        for keyword in ("anyOf", "oneOf", "allOf"):
            if keyword in schema:
                if keyword == "allOf" and len(schema[keyword]) > 1:
                    raise UnsupportedSchemaError("allOf with several parts is not supported")
                shared = {key: value for key, value in schema.items() if key != keyword}
                return _either([self.expression(shared | option) for option in schema[keyword]])
        kinds = schema.get("type", "object" if "properties" in schema else None)
        if kinds is None:
            return "value"
        return _either([self._typed(kind, schema) for kind in ([kinds] if isinstance(kinds, str) else kinds)])

    def _typed(self, kind: str, schema: dict[str, Any]) -> str:
        if kind in ("boolean", "null"):
            return kind
        writers = {
            "object": self._object,
            "array": self._array,
            "string": _string,
            "integer": _integer,
            "number": _number,
        }
        if kind not in writers:
            raise UnsupportedSchemaError(f"{kind!r} is not a JSON type")
        return writers[kind](schema)

    def _name(self, body: str) -> str:
        """Give an expression a name, so that using it twice does not double the grammar."""
        name = f"rule{len(self.bodies)}"
        self.bodies[name] = body
        return name

    def _reference(self, pointer: str) -> str:
        if pointer not in self._references:
            start, *steps = pointer.split("/")
            if start != "#":
                raise UnsupportedSchemaError(f"$ref {pointer!r} points outside the schema")
            target = self.root
            for step in steps:
                key = unquote(step).replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
            # Named before it is written, because it may refer to itself.
            name = self._references[pointer] = self._name("")
            self.bodies[name] = self.expression(target)
            if self.bodies[name] == name:
                raise UnsupportedSchemaError(f"$ref {pointer!r} leads only to itself")
        return self._references[pointer]

    def _object(self, schema: dict[str, Any]) -> str:
        required = schema.get("required", [])
        others = schema.get("additionalProperties", True)
        properties = dict(schema.get("properties", {}))
        properties |= {key: others for key in required if key not in properties}
        if not properties:
            if others is False:
                return '"{}"'
            member = self._name(f'string ": " {self.expression(others)}')
            return f'"{{" ({member} (", " {member})*)? "}}"'
        # Built from the last key backwards: `first` opens the object here, `later` follows an earlier key.
        first = later = '""'
        for key, value in reversed(properties.items()):
            member = f'{_constant(key)} ": " {self._name(self.expression(value))}'
            if key in required:
                first, later = f"{member} {later}", f'", " {member} {later}'
            else:
                later = self._name(later)
                first, later = f"{member} {later} | {first}", f'(", " {member})? {later}'
        return f'"{{" ({first}) "}}"'

    def _array(self, schema: dict[str, Any]) -> str:
        least, most = schema.get("minItems", 0), schema.get("maxItems")
        leading = [self.expression(item) for item in schema.get("prefixItems", [])][:most]
        rest = schema.get("items", True)
        if rest is False:
            most, rest = len(leading), True
        item = self._name(self.expression(rest))
        if not leading and most != 0:
            leading = [item]
        count = len(leading)
        body = _repeat(f'", " {item}', max(least - count, 0), None if most is None else most - count)
        for position in reversed(range(count)):
            comma = '", " ' if position else ""
            body = f"({comma}{leading[position]} {body}){'' if position < least else '?'}"
        return f'"[" {body} "]"'
