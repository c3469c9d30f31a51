"""The shapes on a page, in points, with y growing downwards."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

Value = TypeVar("Value")


@dataclass(slots=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, other: "Box") -> bool:
        """Tell whether the other box's centre lies in this one."""
        x, y = (other.left + other.right) / 2, (other.top + other.bottom) / 2
        return self.left <= x < self.right and self.top <= y < self.bottom


@dataclass(slots=True)
class Line(Box):
    """Text on one baseline, with no gap in it wide enough to part two columns."""

    text: str
    size: float
    font: str = ""
    """The font of most of its letters."""
    is_uniform: bool = True
    """Whether nearly all of its letters are in that font."""


@dataclass(slots=True)
class Cells(Box):
    """A table."""

    rows: list[list[str]]


@dataclass(slots=True)
class Page:
    number: int
    area: Box
    lines: list[Line]
    tables: list[Cells] = field(default_factory=list)
    """The tables that are drawn with a grid. Their text is not in `lines`."""
    dividers: list[Box] = field(default_factory=list)
    """Pictures and horizontal rules: a column of text ends at one that crosses its edge."""
    sideways: list[list[Line]] = field(default_factory=list)
    """Text that runs in another direction than most of the page's, one list a direction."""
    margins: list[Line] = field(default_factory=list)
    """Text above or below the body that no other page repeats."""
    is_scan: bool = False


def commonest(weighted: Iterable[tuple[Value, int]]) -> Value:
    counts: Counter[Value] = Counter()
    for value, weight in weighted:
        counts[value] += weight
    return max(counts, key=counts.__getitem__)


def usual_size(lines: Iterable[Line]) -> float:
    return commonest((line.size, len(line.text)) for line in lines)


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.06 * max(one, other)


def bounds(boxes: Sequence[Box]) -> tuple[float, float, float, float]:
    return (
        min(box.left for box in boxes),
        min(box.top for box in boxes),
        max(box.right for box in boxes),
        max(box.bottom for box in boxes),
    )


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """Group lines that stand side by side: rows from the top, each from the left."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.bottom):
        if rows and line.bottom - rows[-1][0].bottom < 0.5 * min(line.size, rows[-1][0].size) + 0.5:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) if len(row) > 1 else row for row in rows]


def join_row(row: Sequence[Line], text: str | None = None) -> Line:
    """Return the lines of a row as one, in the style of the longest."""
    if len(row) == 1 and text is None:
        return row[0]
    main = max(row, key=lambda line: len(line.text))
    font = commonest((line.font, len(line.text)) for line in row)
    text = text or " ".join(line.text for line in row)
    others = sum(len(line.text) for line in row if line.font != font or not line.is_uniform)
    left, right = min(line.left for line in row), max(line.right for line in row)
    return Line(left, main.top, right, main.bottom, text, main.size, font, others <= len(text) // 10)


def upright(left: Any, bottom: Any, right: Any, top: Any, turn: int) -> tuple[Any, Any, Any, Any]:
    """Turn PDF coordinates, numbers or arrays, into a Box's, so that text at this turn reads level."""
    return (
        (left, -top, right, -bottom),
        (bottom, left, top, right),
        (-right, bottom, -left, top),
        (-top, -right, -bottom, -left),
    )[turn]
