"""Calls, tokens and cost, as the endpoints reported them."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass
class Usage:
    calls: int = 0
    cached_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """In US dollars. None as soon as one call's price is unknown."""

    def add(self, other: "Usage") -> None:
        self.calls += other.calls
        self.cached_calls += other.cached_calls
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cost = None if self.cost is None or other.cost is None else round(self.cost + other.cost, 10)


def total(parts: Iterable[Usage]) -> Usage:
    whole = Usage()
    for part in parts:
        whole.add(part)
    return whole
