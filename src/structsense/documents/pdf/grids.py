"""Tables that are drawn with both horizontal and vertical rules."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from structsense.documents.pdf.geometry import Box, Cells, Line, bounds, rows_of

_SLACK = 3.0
"""Points by which rules that are meant to meet may miss each other."""
_MOST_RULES = 400


@dataclass(frozen=True)
class Grid:
    area: Box
    walls: list[Box]
    xs: list[float]
    ys: list[float]


def find_grids(rules: list[Box]) -> list[Grid]:
    """Return the groups of touching rules that enclose at least two rows and two columns."""
    walls = [Box(x, a, x, b) for x, a, b in _fuse((r.left, r.top, r.bottom) for r in rules if not r.width)]
    floors = [Box(a, y, b, y) for y, a, b in _fuse((r.top, r.left, r.right) for r in rules if r.width)]
    if len(walls) + len(floors) > _MOST_RULES:
        return []
    groups: list[tuple[set[int], list[Box]]] = []
    for wall in walls:
        met, members = {index for index, floor in enumerate(floors) if _meet(wall, floor)}, [wall]
        for group in [group for group in groups if group[0] & met]:
            groups.remove(group)
            met, members = met | group[0], members + group[1]
        groups.append((met, members))
    grids = []
    for met, members in groups:
        area = Box(*bounds([*members, *(floors[index] for index in met)]))
        xs = _distinct([area.left, area.right, *(wall.left for wall in members)])
        ys = _distinct([area.top, area.bottom, *(floors[index].top for index in met)])
        if len(xs) > 2 and len(ys) > 2:
            grids.append(Grid(area, members, xs, ys))
    return grids


def fill_grids(grids: list[Grid], lines: list[Line]) -> tuple[list[Line], list[Cells]]:
    """Return the lines that lie in no grid, and the tables that the others make."""
    tables = []
    for grid in grids:
        cells: dict[tuple[int, int], list[Line]] = defaultdict(list)
        for line in filter(grid.area.holds, lines):
            row = bisect_right(grid.ys, (line.top + line.bottom) / 2)
            cells[row, bisect_right(grid.xs, line.left + min(_SLACK, line.width / 2))].append(line)
        rows, columns = (sorted({place[axis] for place in cells}) for axis in (0, 1))
        if len(rows) < 2 or len(columns) < 2 or _lacks_rules_between_rows(cells, len(rows)):
            continue
        texts = [[_cell_text(cells.get((row, column), [])) for column in columns] for row in rows]
        tables.append(Cells(*bounds([grid.area]), texts))
        lines = [line for line in lines if not grid.area.holds(line)]
    return lines, tables


def _lacks_rules_between_rows(cells: dict[tuple[int, int], list[Line]], rows: int) -> bool:
    """Tell whether cells hold stacks of values, as when only the header is ruled off, or whole columns."""
    stacks = [
        lines
        for lines in cells.values()
        if len(lines) > 2 and all(line.text.lstrip("<>−-(")[:1].isdigit() for line in lines)
    ]
    return bool(stacks) or (rows < 4 and any(len(lines) > 8 for lines in cells.values()))


def _cell_text(lines: list[Line]) -> str:
    return "\n".join(" ".join(line.text for line in row) for row in rows_of(lines))


def _fuse(segments: Iterable[tuple[float, float, float]]) -> list[tuple[float, float, float]]:
    """Join the segments (position, from, to) that continue each other."""
    fused: list[tuple[float, float, float]] = []
    for position, start, end in sorted((round(position), start, end) for position, start, end in segments):
        if fused and fused[-1][0] == position and start <= fused[-1][2] + _SLACK:
            fused[-1] = (position, fused[-1][1], max(end, fused[-1][2]))
        else:
            fused.append((position, start, end))
    return fused


def _meet(wall: Box, floor: Box) -> bool:
    return (
        floor.left - _SLACK <= wall.left <= floor.right + _SLACK
        and wall.top - _SLACK <= floor.top <= wall.bottom + _SLACK
    )


def _distinct(positions: list[float]) -> list[float]:
    kept: list[float] = []
    for position in sorted(positions):
        if not kept or position - kept[-1] > _SLACK:
            kept.append(position)
    return kept
