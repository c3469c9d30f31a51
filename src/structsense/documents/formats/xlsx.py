"""Excel workbooks: every sheet, with each cell as it is shown."""

import datetime
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl  # type: ignore[import-untyped]

from structsense.documents.blocks import Block, Heading, assemble
from structsense.documents.document import Document
from structsense.documents.formats.packages import open_package
from structsense.documents.formats.sheets import sheet_blocks


def read(data: bytes) -> Document:
    with (
        open_package(data, "XLSX") as package,
        closing(openpyxl.load_workbook(package, read_only=True, data_only=True, keep_links=False)) as book,
    ):
        sheets = [(sheet.title, list(sheet_blocks(_rows(sheet)))) for sheet in book.worksheets]
    sheets = [(name, content) for name, content in sheets if content[-1].text]
    blocks: list[Block] = []
    for name, content in sheets:
        blocks += [Heading(name), *content] if len(sheets) > 1 else content
    return assemble(blocks)


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the sheet short
    for row in sheet.iter_rows():
        yield [_shown(cell) for cell in row]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    if cell.number_format.endswith("0%"):
        return f"{value * 100:.12g}%"
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0)
