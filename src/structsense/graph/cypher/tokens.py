"""Cypher text as tokens. Comments are dropped and escapes decoded here, so no engine ever reads either."""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from structsense.errors import StructSenseError
from structsense.export.characters import visible

MAX_CHARACTERS = 10_000
MAX_TOKENS = 1000
_MOST_DIGITS = 18

_TOKEN = re.compile(
    r"""(?P<space> \s+ | //[^\r\n]* | /\*.*?\*/ )
      | (?P<string> '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" )
      | (?P<name> (?:`[^`]*`)+ )
      | (?P<number> (?:[0-9]+(?:\.[0-9]+)? | \.[0-9]+) (?:[eE]-?[0-9]+)? (?!\w) )
      | (?P<word> [^\W\d]\w* )
      | (?P<parameter> \$\w+ )
      | (?P<symbol> \.\. | <> | != | <= | >= | =~ | /(?!\*) | [-+*%^=<>()\[\]{},.:|;] )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "\\": "\\", "'": "'", '"': '"'}


class CypherError(StructSenseError):
    """A query was refused, failed or was stopped. The message is fit to show to the model that wrote it."""


class Token(NamedTuple):
    kind: str
    value: str
    start: int
    end: int

    @property
    def key(self) -> str:
        """What the grammar compares. Quoted text has none, so it is never taken for a keyword."""
        return self.value.upper() if self.kind in ("word", "symbol") else ""


class Tokens:
    """A query, read from left to right."""

    def __init__(self, query: str) -> None:
        if len(query) > MAX_CHARACTERS:
            raise CypherError(
                f"The query is over {MAX_CHARACTERS:,} characters. Pass long values as parameters."
            )
        self._query, self._tokens, self.position = query, list(_scan(query)), 0
        if len(self._tokens) > MAX_TOKENS:
            raise CypherError(f"The query is over {MAX_TOKENS:,} tokens. Pass long lists as parameters.")

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self.position + ahead, len(self._tokens) - 1)]

    def next(self) -> Token:
        token = self.peek()
        self.position += 1
        return token

    def at(self, *keys: str, ahead: int = 0) -> bool:
        return all(self.peek(n).key == key for n, key in enumerate(keys, ahead))

    def take(self, *keys: str) -> bool:
        found = self.at(*keys)
        self.position += len(keys) * found
        return found

    def expect(self, key: str) -> None:
        if not self.take(key):
            self.fail(f"Expected `{key}`.")

    def at_name(self, ahead: int = 0) -> bool:
        return self.peek(ahead).kind in ("word", "name")

    def name(self) -> str:
        if not self.at_name():
            self.fail("Expected a name.")
        return self.next().value

    def integer(self, *, signed: bool = False) -> int | None:
        sign = -1 if signed and self.take("-") else 1
        token = self.peek()
        is_whole = token.kind == "number" and token.value.isdigit() and len(token.value) <= _MOST_DIGITS
        return sign * int(self.next().value) if is_whole else None

    def holds(self, key: str) -> bool:
        """Tell whether a keyword is still to come."""
        return any(token.key == key for token in self._tokens[self.position :])

    def text_since(self, first: Token) -> str:
        return self._query[first.start : self.peek(-1).end]

    def fail(self, advice: str, token: Token | None = None) -> NoReturn:
        token = token or self.peek()
        shown = visible(self._query[token.start : token.end][:40])
        place = f"`{shown}` (character {token.start + 1})" if shown else "its end"
        raise CypherError(f"The query is refused at {place}. {advice}")


def _scan(query: str) -> Iterator[Token]:
    at = 0
    while at < len(query):
        if not (match := _TOKEN.match(query, at)):
            unclosed = query[at] in "'\"`/"
            problem = "opens text that is never closed" if unclosed else "cannot stand here"
            raise CypherError(f"The query is refused: {query[at]!r} (character {at + 1}) {problem}.")
        if (kind := str(match.lastgroup)) != "space":
            yield Token(kind, _value(kind, match[0]), at, match.end())
        at = match.end()
    yield Token("end", "", at, at)


def _value(kind: str, text: str) -> str:
    if kind == "string":
        return _whole(_ESCAPE.sub(_unescape, text[1:-1]))
    if kind == "name":
        # Neo4j expands \u0060 before it reads the query, which would close the name.
        if "\\" in text or not text.isprintable() or text == "``":
            raise CypherError(
                "A name in backticks cannot be empty or hold a backslash or a control character."
            )
        return text[1:-1].replace("``", "`")
    return text.removeprefix("$")


def _unescape(match: re.Match[str]) -> str:
    """An unknown escape keeps its backslash, as the `\\d` of a regular expression needs."""
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, match[0])


def _whole(text: str) -> str:
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise CypherError("A string holds half of a surrogate pair. Write the character itself.") from None
