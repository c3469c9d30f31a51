"""The expressions that a query may hold. Each method reads one construct and returns it as the engine's text."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, NamedTuple, TypeVar

from structsense.graph.cypher.dialects import FUNCTIONS, Dialect, quoted_name, quoted_text
from structsense.graph.cypher.tokens import CypherError, Tokens

T = TypeVar("T")
Evidence = Literal["one", "many", None]
"""Whether a variable holds a fact or a passage that can be cited, or a list of facts."""

MAX_DEPTH = 20
# Neo4j neither counts nor interrupts the work inside one expression, so that work is bounded here.
MAX_COPIES = 1000
_COPIES_IN_LOOP = 100
_MAX_REPEATS = 3
_MAX_WRITTEN = 50_000

_OPERATORS = (
    *((symbol,) for symbol in ("=", "<>", "<", ">", "<=", ">=", "+", "-", "*", "/", "%", "^")),
    *((word,) for word in ("AND", "OR", "XOR", "IN", "CONTAINS")),
    ("STARTS", "WITH"),
    ("ENDS", "WITH"),
)
_SPELLINGS = {name.lower(): name for name in FUNCTIONS} | {"lower": "toLower", "upper": "toUpper"}
_INSTEAD = {
    "type": "A fact's relation is its property `relation`.",
    "labels": "An entity's type is its property `type`.",
    "id": "Use the property `id`.",
    "range": "It may stand only directly after UNWIND.",
}


class Variable(NamedTuple):
    copies: int = 1
    """How many times it may hold a stored value: `WITH s + s AS s` doubles it."""
    evidence: Evidence = None


class Expressions(ABC):
    def __init__(self, query: str, parameters: Mapping[str, object], dialect: Dialect) -> None:
        self.tokens, self.dialect = Tokens(query), dialect
        self.scope: dict[str, Variable] = {}
        self.parameters: dict[str, object] = {}
        self.called: set[str] = set()
        self.copies = 0
        self.given, self._depth, self._in_loop = parameters, 0, False

    @abstractmethod
    def at_pattern(self) -> bool: ...

    @abstractmethod
    def subquery(self, *, braced: bool) -> str: ...

    def listed(self, read: Callable[[], T], closer: str | None = None) -> list[T]:
        if closer and self.tokens.take(closer):
            return []
        items = [read()]
        while self.tokens.take(","):
            items.append(read())
        if closer:
            self.tokens.expect(closer)
        return items

    @contextmanager
    def inner_scope(self) -> Iterator[None]:
        outer = self.scope
        self.scope = dict(outer)
        yield
        self.scope = outer

    def expression(self) -> str:
        """Operators stay in their order, so the engine's precedence applies."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            self.tokens.fail(f"It is nested more than {MAX_DEPTH} deep.")
        parts = [self._operand()]
        while following := self._operation():
            parts.append(following)
        self._depth -= 1
        if self.copies > MAX_COPIES:
            self.tokens.fail("It copies a value too many times.", self.tokens.peek(-1))
        return " ".join(parts)

    def map(self) -> str:
        self.tokens.expect("{")
        return "{" + ", ".join(self.listed(self._entry, "}")) + "}"

    def _entry(self) -> str:
        key = quoted_name(self.tokens.name())
        self.tokens.expect(":")
        return f"{key}: {self.expression()}"

    def _operation(self) -> str | None:
        tokens = self.tokens
        for keys in (("IS", "NULL"), ("IS", "NOT", "NULL")):
            if tokens.take(*keys):
                return " ".join(keys)
        if tokens.take("=~"):
            return f"=~ {self._regular_expression()}"
        if tokens.take("!="):
            return f"<> {self._operand()}"
        return next(
            (f"{' '.join(keys)} {self._operand()}" for keys in _OPERATORS if tokens.take(*keys)), None
        )

    def _regular_expression(self) -> str:
        token = self.tokens.next()
        pattern = self.given.get(token.value) if token.kind == "parameter" else token.value
        if token.kind not in ("string", "parameter") or not isinstance(pattern, str) or self.tokens.at("+"):
            self.tokens.fail("A regular expression must be one string or parameter.", token)
        bare = re.sub(r"^\(\?[is]+\)|\\[^cQ]", "_", pattern)
        repeats = len(re.findall(r"[*+?{]", bare))
        if repeats > _MAX_REPEATS or bare.count("(") > 1 or re.search(r"\)[*+{]|\\|\(\?", bare):
            advice = f"A regular expression may have {_MAX_REPEATS} repeats and one group, not repeated."
            self.tokens.fail(f"{advice} Use CONTAINS.", token)
        return quoted_text(pattern)

    def _operand(self) -> str:
        tokens, prefixes = self.tokens, []
        while tokens.peek().key in ("NOT", "-"):
            prefixes.append(tokens.next().key)
        text = self._atom()
        while len(text) <= _MAX_WRITTEN:  # an index names its list twice for ladybug
            if tokens.take("."):
                text += "." + quoted_name(tokens.name())
            elif tokens.take("["):
                text = self._subscript(text)
            else:
                return " ".join([*prefixes, text])
        raise CypherError("The query is refused: an expression is too complex. Split it with WITH.")

    def _subscript(self, items: str) -> str:
        start = self.tokens.integer(signed=True)
        if self.tokens.take(".."):
            text = self.dialect.part(items, start or 0, self.tokens.integer(signed=True))
        elif start is None:
            self.tokens.fail("An index must be a whole number.")
        else:
            text = self.dialect.item(items, start)
        self.tokens.expect("]")
        return text

    def _atom(self) -> str:
        tokens = self.tokens
        if tokens.at_name():
            return self._named()
        if tokens.at("{"):
            return self.map()
        if self.at_pattern():
            return f"EXISTS {self.subquery(braced=False)}"
        if tokens.take("("):
            text = f"({self.expression()})"
            tokens.expect(")")
            return text
        if not tokens.take("["):
            return self._literal()
        if tokens.at_name() and tokens.at("IN", ahead=1):
            return self.dialect.each(*self._loop("]"))
        return f"[{', '.join(self.listed(self.expression, ']'))}]"

    def _literal(self) -> str:
        token = self.tokens.next()
        if token.kind == "number":
            return token.value
        self.copies += 1
        if token.kind == "string":
            return quoted_text(token.value)
        if token.kind != "parameter":
            self.tokens.fail("Expected a value.", token)
        if token.value not in self.given:
            self.tokens.fail("No such parameter was given. Give it, or write the value in its place.", token)
        name = f"p{len(self.parameters)}"
        self.parameters[name] = self.given[token.value]
        return f"${name}"

    def _named(self) -> str:
        tokens, dots = self.tokens, 1
        token = tokens.next()
        if token.key in ("TRUE", "FALSE", "NULL"):
            return token.key
        if token.key == "CASE":
            return self._case()
        if token.key in ("EXISTS", "COUNT") and tokens.at("{"):
            return f"{token.key} {self.subquery(braced=True)}"
        while tokens.at(".", ahead=dots - 1):
            dots += 2
        if tokens.at("(", ahead=dots - 1):
            name = token.value.lower()
            if dots > 1 or name not in (*_SPELLINGS, "exists", "any", "all", "none", "single"):
                advice = _INSTEAD.get(name, f"These are allowed: {', '.join(FUNCTIONS)}.")
                tokens.fail(f"This function is not allowed. {advice}", token)
            tokens.expect("(")
            return self._call(name)
        if token.value not in self.scope:
            in_loop = "A loop over a list sees only its own variable. Use UNWIND."
            tokens.fail(in_loop if self._in_loop else "No variable has this name. Text needs quotes.", token)
        self.copies += self.scope[token.value].copies
        return quoted_name(token.value)

    def _call(self, name: str) -> str:
        tokens = self.tokens
        if name == "exists":
            text = self._atom() if self.at_pattern() else f"({self.expression()} IS NOT NULL)"
            tokens.expect(")")
            return text
        if name not in _SPELLINGS:
            variable, items, condition, _ = self._loop(")")
            return f"{name}({variable} IN {items} WHERE {condition or 'true'})"
        function, opening = _SPELLINGS[name], tokens.peek(-2)
        self.called.add(function)
        if function == "count" and tokens.take("*", ")"):
            return "count(*)"
        distinct = "DISTINCT " * tokens.take("DISTINCT")
        arguments = self.listed(self.expression, ")")
        if len(arguments) not in FUNCTIONS[function]:
            tokens.fail(f"It takes {' or '.join(map(str, FUNCTIONS[function]))} arguments.", opening)
        return self.dialect.call(function, [distinct + arguments[0], *arguments[1:]])

    def _loop(self, closer: str) -> tuple[str, str, str | None, str | None]:
        tokens, before = self.tokens, self.copies
        if self._in_loop:
            tokens.fail("A loop over a list cannot hold another. Use UNWIND.")
        name = tokens.name()
        tokens.expect("IN")
        items = self.expression()
        size, self._in_loop = self.copies - before, True
        with self.inner_scope():
            self.scope = {name: Variable(copies=0)}  # ladybug takes any other variable from the wrong row
            condition = self.expression() if tokens.take("WHERE") else None
            self.copies, first = 0, tokens.position
            result = self.expression() if closer == "]" and tokens.take("|") else None
        # The result is made once for each item, and may hold the item as often as it has operands.
        operands = max((tokens.position - first) // 2, 1)
        self.copies, self._in_loop = before + size * operands + self.copies * _COPIES_IN_LOOP, False
        tokens.expect(closer)
        return quoted_name(name), items, condition, result

    def _case(self) -> str:
        tokens = self.tokens
        parts = [] if tokens.at("WHEN") else [self.expression()]
        while tokens.take("WHEN"):
            parts += ["WHEN", self.expression(), "THEN"]
            tokens.expect("THEN")
            parts.append(self.expression())
        if tokens.take("ELSE"):
            parts += ["ELSE", self.expression()]
        tokens.expect("END")
        return f"(CASE {' '.join(parts)} END)"
