"""Tables that only white space lays out."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median_high

from structsense.documents.outline import is_caption
from structsense.documents.pdf.geometry import Cells, Line, bounds, join_row, rows_of

Row = list[Line]
_WIDE_GAP = 1.5
"""In ems: wider than the spaces of justified text."""
_LONGEST_STEP = 3.5


def with_tables(lines: list[Line]) -> Iterator[Line | Cells]:
    """Yield a column's rows from the top: those that line up in cells as tables, others as single lines."""
    rows = rows_of(lines)
    start = 0
    while start < len(rows):
        end = _end_of_table(rows, start) if len(rows[start]) > 1 else start
        if end > start and (table := _table(rows[start:end])):
            yield table
        else:
            end = max(end, start + 1)
            yield from map(join_row, rows[start:end])
        start = end


def _end_of_table(rows: list[Row], start: int) -> int:
    end, full = start + 1, rows[start]
    for index in range(start + 1, len(rows)):
        row, line = rows[index], rows[index][0]
        if line.bottom - rows[index - 1][0].bottom > _LONGEST_STEP * line.size or is_caption(line.text):
            break
        if len(row) > 1:
            end, full = index + 1, max(row, full, key=len)
        elif sum(cell.left < line.right and line.left < cell.right for cell in full) > 1:
            break
        elif end == index and (line.text[0].islower() or line.left > full[0].right):
            end += 1
    return end


def _table(rows: list[Row]) -> Cells | None:
    full = [row for row in rows if len(row) > 1]
    widest = max(right.left - left.right for row in full for left, right in pairwise(row))
    columns = _columns(full)
    if len(full) < 2 or len(columns) < 2 or (len(full) < 4 and widest < _WIDE_GAP * rows[0][0].size):
        return None
    table: list[list[str]] = []
    steps = [0.0, *(below[0].bottom - above[0].bottom for above, below in pairwise(rows))]
    usual_step = median_high(steps[1:])
    for row, step in zip(rows, steps, strict=True):
        cells = [""] * len(columns)
        for line in row:
            index = max(
                range(len(columns)),
                key=lambda i: min(columns[i][1], line.right) - max(columns[i][0], line.left),
            )
            cells[index] = f"{cells[index]} {line.text}".lstrip()
        if table and _continues(table[-1], cells, is_tight=step < 0.8 * usual_step):
            table[-1] = [f"{above}\n{below}".strip() for above, below in zip(table[-1], cells, strict=True)]
        else:
            table.append(cells)
    if sum(sum(map(bool, column)) > 1 for column in zip(*table, strict=True)) < 2:
        return None
    return Cells(*bounds([line for row in rows for line in row]), table)


def _columns(rows: list[Row]) -> list[tuple[float, float]]:
    """Return the columns' extents. The fullest rows decide, since a header may span several columns."""
    columns: list[tuple[float, float]] = []
    for row in sorted(rows, key=len, reverse=True):
        for line in row:
            met = [column for column in columns if column[0] < line.right and line.left < column[1]]
            if not met:
                columns.append((line.left, line.right))
            elif len(met) == 1:
                columns[columns.index(met[0])] = (min(met[0][0], line.left), max(met[0][1], line.right))
    return sorted(columns)


def _continues(above: list[str], cells: list[str], *, is_tight: bool) -> bool:
    """Tell the second line of a row's cells from a new row."""
    filled = [cell for cell in cells if cell]
    if not any(over and under for over, under in zip(above, cells, strict=True)):
        return not cells[0]
    is_sparse = len(filled) < sum(map(bool, above))
    runs_on = all(
        cell[0].islower() or cell[0] in "([" or (len(cell) == 1 and cell.isalpha()) for cell in filled
    )
    is_sentence_broken = above[0].count(" ") > 2 and not above[0][:1].islower() and cells[0][:1].islower()
    if (is_tight and runs_on) or (is_sentence_broken and (runs_on or not any(above[1:]))):
        return True
    if cells[0]:
        return runs_on and 2 * len(filled) <= len(cells)
    return is_sparse and (runs_on or len(filled) == 1)
