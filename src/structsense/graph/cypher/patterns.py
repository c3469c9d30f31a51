"""The patterns of MATCH, which may name only the labels and relationship types of our model."""

from collections.abc import Collection
from itertools import combinations

from structsense.graph.cypher.dialects import quoted_name
from structsense.graph.cypher.expressions import Evidence, Expressions, Variable
from structsense.graph.cypher.model import LABELS, RELATIONSHIPS

MAX_HOPS = 30
MAX_RELATIONSHIPS = 12
UNNAMED = "\N{MIDDLE DOT}"
"""Begins the variables that the guard adds."""

_SHORTEST = {name.upper(): name for name in ("shortestPath", "allShortestPaths")}
_ARROWS = (("-", "["), ("-", "-"), ("<", "-", "["), ("<", "-", "-"))


class Patterns(Expressions):
    def at_pattern(self) -> bool:
        """Tell `(a)-->(b)` from a sum in brackets, by what follows the closing bracket."""
        tokens, depth, ahead = self.tokens, 1, 1
        if not tokens.at("("):
            return False
        while depth and tokens.peek(ahead).kind != "end":
            depth += {"(": 1, ")": -1}.get(tokens.peek(ahead).key, 0)
            ahead += 1
        return any(tokens.at(*arrow, ahead=ahead) for arrow in _ARROWS)

    def subquery(self, *, braced: bool) -> str:
        with self.inner_scope():
            if braced:
                self.tokens.expect("{")
                self.tokens.take("MATCH")
                text = self.match()
                self.tokens.expect("}")
            else:
                steps: list[str] = []
                text = self._matching([self._path(steps, None)], steps, None)
        return f"{{ {text} }}"

    def match(self) -> str:
        steps: list[str] = []
        paths = self.listed(lambda: self._named_path(steps))
        return self._matching(paths, steps, self.expression() if self.tokens.take("WHERE") else None)

    def _matching(self, paths: list[str], steps: list[str], condition: str | None) -> str:
        if len(steps) > MAX_RELATIONSHIPS:
            self.tokens.fail(f"A MATCH may have {MAX_RELATIONSHIPS} relationships. Split it.")
        conditions = [f"({condition})"] if condition else []
        if self.dialect.repeats_relationships:
            conditions += [f"id({one}) <> id({other})" for one, other in combinations(steps, 2)]
        return f"MATCH {', '.join(paths)}" + (f" WHERE {' AND '.join(conditions)}" if conditions else "")

    def _named_path(self, steps: list[str]) -> str:
        tokens, name = self.tokens, ""
        if tokens.at("=", ahead=1):
            name = self._declare(tokens.name()) + " = "
            tokens.expect("=")
        if shortest := _SHORTEST.get(tokens.peek().key):
            tokens.next()
            tokens.expect("(")
        path = self._path(steps, shortest)
        if shortest:
            tokens.expect(")")
        return name + self.dialect.path(path, shortest)

    def _path(self, steps: list[str], shortest: str | None) -> str:
        text = self._node()
        while any(self.tokens.at(*arrow) for arrow in _ARROWS):
            text += self._relationship(steps, shortest) + self._node()
        return text

    def _node(self) -> str:
        tokens = self.tokens
        tokens.expect("(")
        name = tokens.name() if tokens.at_name() else None
        advice = "For a type of entity, write (:Entity {type: 'person'})."
        label = self._one_of(LABELS, advice) if tokens.take(":") else None
        variable = self._declare(name, "one" if label == "Passage" else None) if name else ""
        properties = self.map() if tokens.at("{") else ""
        tokens.expect(")")
        return f"({variable}{self.dialect.label(label)} {properties})"

    def _relationship(self, steps: list[str], shortest: str | None) -> str:
        tokens = self.tokens
        left = "<" * tokens.take("<")
        tokens.expect("-")
        name, types, hops, properties = f"{UNNAMED}{tokens.position}", [], "", ""
        if tokens.take("["):
            name = tokens.name() if tokens.at_name() else name
            types = self._types()
            hops = self._hops(shortest) if tokens.take("*") else ""
            properties = self.map() if tokens.at("{") else ""
            tokens.expect("]")
        tokens.expect("-")
        evidence: Evidence = "many" if hops else "one"
        variable = self._declare(name, evidence if "FACT" in (types or RELATIONSHIPS) else None)
        if not hops:
            steps.append(variable)
        return f"{left}-[{variable}{self.dialect.types(types)}{hops} {properties}]-{'>' * tokens.take('>')}"

    def _types(self) -> list[str]:
        tokens = self.tokens
        types: list[str] = []
        while (tokens.take("|", ":") or tokens.take("|")) if types else tokens.take(":"):
            types.append(self._one_of(RELATIONSHIPS, "For a relation, write [:FACT {relation: 'born in'}]."))
        return types

    def _hops(self, shortest: str | None) -> str:
        least = self.tokens.integer()
        most = self.tokens.integer() if self.tokens.take("..") else least
        if most is not None and most > MAX_HOPS:
            self.tokens.fail(f"A path may have {MAX_HOPS} steps.", self.tokens.peek(-1))
        return self.dialect.hops(1 if least is None else least, MAX_HOPS if most is None else most, shortest)

    def _one_of(self, names: Collection[str], advice: str) -> str:
        token, written = self.tokens.peek(), self.tokens.name().lower()
        known = {name.lower(): name for name in names}
        if written not in known:
            self.tokens.fail(f"The graph has only {', '.join(names)}. {advice}", token)
        return known[written]

    def _declare(self, name: str, evidence: Evidence = None) -> str:
        self.scope.setdefault(name, Variable(evidence=evidence))
        return quoted_name(name)
