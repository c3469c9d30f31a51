"""A sheet of cells as people lay it out: a title above the header, empty rows and empty columns."""

from collections.abc import Iterable, Iterator

from structsense.documents.blocks import Block, Paragraph, Rows, one_line
from structsense.documents.limits import MAX_CELLS
from structsense.errors import SourceError

_MOST_TITLE_ROWS = 20


def sheet_blocks(sheet: Iterable[list[str]]) -> Iterator[Block]:
    """Yield the lines above a sheet's header, and then its table."""
    rows, count = [], 0
    for cells in sheet:
        count += len(cells) or 1
        if count > MAX_CELLS:
            raise SourceError(f"The table has more than {MAX_CELLS:,} cells, the limit. Split it.")
        if any(row := list(map(one_line, cells))):
            rows.append(row)
    used = sorted({index for row in rows for index, cell in enumerate(row) if cell})
    if used and used[-1] >= len(used):
        rows = [[row[index] for index in used if index < len(row)] for row in rows]
    filled = [sum(map(bool, row)) for row in rows[:_MOST_TITLE_ROWS]]
    header = next((index for index, count in enumerate(filled) if count > max(filled) / 2), 0)
    if any(filled[index] > 2 or not rows[index][0] for index in range(header)) or header == len(rows) - 1:
        header = 0
    for row in rows[:header]:
        yield Paragraph(" ".join(filter(None, row)))
    yield Rows(rows[header:])
