"""CSV and TSV."""

import csv
import io
import re

from structsense.errors import ConfigError
from structsense.export.characters import visible
from structsense.export.contents import Contents
from structsense.export.formats import Rendered
from structsense.export.tables import Cell, make_tables, stacked

# Text that already starts with apostrophes gets one more, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def render_csv(contents: Contents, table: str | None = None) -> Rendered:
    return _render(contents, table, csv.excel)


def render_tsv(contents: Contents, table: str | None = None) -> Rendered:
    return _render(contents, table, csv.excel_tab)


def _render(contents: Contents, name: str | None, dialect: type[csv.Dialect]) -> Rendered:
    tables = make_tables(contents)
    chosen = [table for table in tables if (table.is_main if name is None else table.name == name)]
    if name is not None and not chosen:
        raise ConfigError(
            f"This result has no table '{name}'. Choose from {', '.join(t.name for t in tables)}."
        )
    whole = stacked(chosen, contents)
    output = io.StringIO()
    writer = csv.writer(output, dialect)
    writer.writerow(map(_as_text, whole.columns))
    writer.writerows(map(_as_text, map(row.get, whole.columns)) for row in whole.rows)
    rest = [f"{t.name} ({len(t.rows):,})" for t in tables if t.rows and not t.is_main and t.name != "about"]
    note = f"Further tables, with their rows: {', '.join(rest)}. Pick one with --table, or export as XLSX."
    return Rendered(output.getvalue().encode(), [note] if rest and name is None else [])


def _as_text(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return "'" + visible(cell) if _FORMULA.match(cell) else visible(cell)
    return str(cell).lower() if isinstance(cell, bool) else cell
