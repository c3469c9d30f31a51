"""The guard: a grammar of the Cypher that only reads.

No text is passed on. A query is read token by token and written anew, with our keywords, with every name in
backticks and every string escaped again. What the grammar lacks can therefore never reach an engine, however
that engine would have read the original.
"""

from collections.abc import Mapping
from typing import NamedTuple

from structsense.graph.cypher.dialects import AGGREGATES, Dialect, quoted_name
from structsense.graph.cypher.expressions import Variable
from structsense.graph.cypher.patterns import UNNAMED, Patterns

MOST_COLLECTED = 20
"""How many facts are cited for each relationship of the pattern, in a row that `collect` made."""

_NO_LIMIT = 1_000_000_000
_CLAUSES = "MATCH, OPTIONAL MATCH, WHERE, UNWIND, WITH, RETURN, ORDER BY, SKIP, LIMIT and UNION"
_DIRECTIONS = {"ASC": "ASC", "ASCENDING": "ASC", "DESC": "DESC", "DESCENDING": "DESC"}


class Checked(NamedTuple):
    text: str
    parameters: dict[str, object]
    columns: list[str]
    """The text may return more than these: the ids of the facts and passages that made each row."""


class _Item(NamedTuple):
    text: str
    name: str
    variable: Variable


def check(query: str, parameters: Mapping[str, object], dialect: Dialect, rows: int) -> Checked:
    """Return what to send to the engine for at most `rows` rows, or raise `CypherError`."""
    return _Query(query, parameters, dialect).read(rows)


class _Query(Patterns):
    def read(self, rows: int) -> Checked:
        tokens = self.tokens
        text, columns = self._single(rows, is_first=True)
        while tokens.take("UNION"):
            text += " UNION ALL " if tokens.take("ALL") else " UNION "
            more, names = self._single(rows, is_first=False)
            if names != columns:
                tokens.fail("Each part of a UNION must return the same names. Use AS.")
            text += more
        if tokens.take(";") and tokens.peek().kind != "end":
            tokens.fail("Send one statement at a time.")
        if tokens.peek().kind != "end":
            tokens.fail(f"A query can only read, with {_CLAUSES}, and it ends after RETURN.")
        return Checked(text, self.parameters, columns)

    def _single(self, rows: int, *, is_first: bool) -> tuple[str, list[str]]:
        tokens, clauses = self.tokens, []
        self.scope = {}
        while not tokens.take("RETURN"):
            self.copies = 0
            if tokens.take("MATCH"):
                clauses.append(self.match())
            elif tokens.take("OPTIONAL", "MATCH"):
                clauses.append(f"OPTIONAL {self.match()}")
            elif tokens.take("UNWIND"):
                clauses.append(self._unwind())
            elif tokens.take("WITH"):
                clauses.append(self._with())
            else:
                tokens.fail(f"A query can only read, with {_CLAUSES}, and it needs a RETURN.")
        text, columns = self._return(rows, is_first=is_first)
        return " ".join([*clauses, text]), columns

    def _unwind(self) -> str:
        if self.tokens.take("RANGE", "("):
            items = f"range({', '.join(self.listed(self.expression, ')'))})"
        else:
            items = self.expression()
        self.tokens.expect("AS")
        name = self.tokens.name()
        self.scope[name] = self._counted()
        return f"UNWIND {items} AS {quoted_name(name)}"

    def _with(self) -> str:
        distinct, items = "DISTINCT " * self.tokens.take("DISTINCT"), self._items()
        if not distinct and self.called.isdisjoint(AGGREGATES):
            # Carried on unseen, so that the rows can still be cited.
            for name, variable in self.scope.items():
                if variable.evidence and name not in {item.name for item in items}:
                    hidden = f"{UNNAMED}{self.tokens.position}.{len(items)}"
                    items.append(_Item(f"{quoted_name(name)} AS {quoted_name(hidden)}", hidden, variable))
        kept = {item.name: item.variable for item in items}
        self.scope |= kept
        order = self._order()
        is_at_risk = order and self.dialect.loses_order
        limit = self._limit(_NO_LIMIT if is_at_risk else None)
        text = f"WITH {distinct}{', '.join(item.text for item in items)}{order}{limit}"
        text += f" WHERE {self.expression()}" if self.tokens.take("WHERE") else ""
        self.scope = kept
        # ladybug's optimiser does not look past an UNWIND.
        return f"{text} UNWIND [1] AS `{UNNAMED}{self.tokens.position}`" if is_at_risk else text

    def _return(self, rows: int, *, is_first: bool) -> tuple[str, list[str]]:
        is_distinct, items = self.tokens.take("DISTINCT"), self._items()
        if len({item.name for item in items}) < len(items):
            self.tokens.fail("Two columns have one name. Use AS.", self.tokens.peek(-1))
        aggregates = self.called.intersection(AGGREGATES)
        ids = [f"{quoted_name(name)}.id" for name, held in self.scope.items() if held.evidence == "one"]
        paths = [quoted_name(name) for name, held in self.scope.items() if held.evidence == "many"]
        self.scope |= {item.name: item.variable for item in items}
        order = self._order()
        is_whole = is_first and not self.tokens.holds("UNION")
        if not is_whole or (aggregates and "collect" not in aggregates):
            ids = []  # the parts of a union must stay alike, and no quote states a count
        elif aggregates:
            ids = [self.dialect.part(f"collect({one})", 0, MOST_COLLECTED) for one in ids]
        elif is_distinct:
            ids = [f"min({one})" for one in ids]  # grouping leaves the same rows as DISTINCT does
        else:
            ids += paths
        hidden = [f"{one} AS {quoted_name(f'{UNNAMED}id{n}')}" for n, one in enumerate(ids)]
        listing = "DISTINCT " * (is_distinct and not ids) + ", ".join([item.text for item in items] + hidden)
        return f"RETURN {listing}{order}{self._limit(rows if is_whole else None)}", [i.name for i in items]

    def _items(self) -> list[_Item]:
        self.called = set()
        if not self.tokens.take("*"):
            return self.listed(self._item)
        names = sorted(name for name in self.scope if not name.startswith(UNNAMED))
        items = [_Item(quoted_name(name), name, self.scope[name]) for name in names]
        return items + (self.listed(self._item) if self.tokens.take(",") else [])

    def _item(self) -> _Item:
        tokens, self.copies = self.tokens, 0
        first, text = tokens.peek(), self.expression()
        is_variable = text == quoted_name(first.value)
        variable = self.scope[first.value] if is_variable else self._counted()
        name = first.value if is_variable else tokens.text_since(first)
        if tokens.take("AS"):
            name = tokens.name()
            text += f" AS {quoted_name(name)}"
        return _Item(text, name, variable)

    def _counted(self) -> Variable:
        return Variable(max(self.copies, 1))

    def _order(self) -> str:
        return (
            " ORDER BY " + ", ".join(self.listed(self._sort_key)) if self.tokens.take("ORDER", "BY") else ""
        )

    def _sort_key(self) -> str:
        text = self.expression()
        return (
            f"{text} {_DIRECTIONS[self.tokens.next().key]}" if self.tokens.peek().key in _DIRECTIONS else text
        )

    def _limit(self, most: int | None) -> str:
        skip = f" SKIP {self._amount()}" if self.tokens.take("SKIP") else ""
        limits = [self._amount()] if self.tokens.take("LIMIT") else []
        limits += [most] if most else []
        return skip + (f" LIMIT {min(limits)}" if limits else "")

    def _amount(self) -> int:
        token = self.tokens.peek()
        amount = (
            self.given.get(self.tokens.next().value) if token.kind == "parameter" else self.tokens.integer()
        )
        if type(amount) is not int or amount < 0:
            self.tokens.fail("Expected a whole number, or a parameter that is one.", token)
        return amount
