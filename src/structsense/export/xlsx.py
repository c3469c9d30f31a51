"""An Excel workbook with a sheet for each table. Text is stored as text, so nothing is run or converted."""

import io
import re
from typing import Any

from xlsxwriter import Workbook  # type: ignore[import-untyped]

from structsense.errors import ConfigError
from structsense.export.characters import visible
from structsense.export.contents import Contents, unique
from structsense.export.formats import Rendered
from structsense.export.tables import Row, Table, make_tables

MAX_ROWS, MAX_COLUMNS = 1_048_575, 16_384
MAX_CELL = 16_000
"""Excel holds 32,767 UTF-16 units in a cell, and a character may take two."""
MAX_EXACT = 10**15

_NOT_IN_SHEET_NAME = re.compile(r"[^\w .-]")


def render_xlsx(contents: Contents) -> Rendered:
    output = io.BytesIO()
    tables, notes = make_tables(contents), []
    if contents.result.errors:
        tables.sort(key=lambda table: table.name != "errors")  # nobody should take a partial result for whole
    names = {"history"}  # Excel keeps this name for itself
    with Workbook(output, {"in_memory": True}) as book:
        styles = book.add_format({"num_format": "@"}), book.add_format({"num_format": "@", "bold": True})
        for table in tables:
            fitted = Table(table.name, [_continued(row) for row in table.rows], table.head)
            if len(fitted.rows) > MAX_ROWS or len(fitted.columns) > MAX_COLUMNS:
                raise ConfigError(f"The table '{table.name}' is larger than an Excel sheet. Export as CSV.")
            if len(fitted.columns) > len(table.columns):
                notes.append(
                    f"In '{table.name}', text over {MAX_CELL:,} characters goes on in further columns."
                )
            _fill(book.add_worksheet(_sheet_name(table.name, names)), fitted, *styles)
    return Rendered(output.getvalue(), notes)


def _sheet_name(name: str, taken: set[str]) -> str:
    stem = _NOT_IN_SHEET_NAME.sub("_", name).encode("utf-16-le")[:52].decode("utf-16-le", "ignore") or "table"
    name = f"{stem} {len(taken)}" if stem.lower() in taken else stem
    taken.add(name.lower())
    return name


def _continued(row: Row) -> Row:
    if not any(isinstance(cell, str) and len(cell) > MAX_CELL for cell in row.values()):
        return row
    parts: Row = {}
    for name, cell in row.items():
        if isinstance(cell, str) and len(cell) > MAX_CELL:
            for index, start in enumerate(range(0, len(cell), MAX_CELL), 1):
                parts[unique(f"{name} ({index})", row) if start else name] = cell[start : start + MAX_CELL]
        else:
            parts[name] = cell
    return parts


def _fill(sheet: Any, table: Table, text: Any, heading: Any) -> None:
    places = {name: index for index, name in enumerate(table.columns)}
    for name, column in places.items():
        longest = max((len(str(row.get(name) or "")) for row in table.rows[:200]), default=0)
        sheet.set_column(column, column, min(max(longest, len(name) + 2) + 2, 60))
        _write_text(sheet, 0, column, name, heading)
    for line, row in enumerate(table.rows, 1):
        for name, cell in row.items():
            if cell is None or cell == "":
                continue
            if isinstance(cell, bool):
                sheet.write_boolean(line, places[name], cell)
            elif isinstance(cell, str) or (isinstance(cell, int) and abs(cell) >= MAX_EXACT):
                _write_text(sheet, line, places[name], str(cell), text)
            else:
                sheet.write_number(line, places[name], cell)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table.rows), len(places) - 1)


def _write_text(sheet: Any, line: int, column: int, text: str, style: Any) -> None:
    text = visible(text)
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup and does not escape it. It does escape runs.
        sheet.write_rich_string(line, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(line, column, text, style)
