"""CSV and TSV, whichever separator they were saved with."""

import csv
import io
import re
from collections import Counter

from structsense.documents.blocks import assemble
from structsense.documents.document import Document
from structsense.documents.formats.sheets import sheet_blocks
from structsense.documents.formats.text import text_of
from structsense.documents.limits import MAX_BYTES

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_SAMPLE = 100_000


def read(data: bytes) -> Document:
    text = text_of(data)
    # A cell may hold a whole article, and the module's own limit is 128 KB.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    else:
        separator = separator_of(text[:_SAMPLE])
    try:
        return _table(text, separator, quoted=True)
    except csv.Error:
        # A stray quotation mark must not swallow the rows after it.
        return _table(text, separator, quoted=False)


def _table(text: str, separator: str, *, quoted: bool) -> Document:
    lines = io.StringIO(text)
    if quoted:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        return assemble(sheet_blocks(rows))
    return assemble(sheet_blocks(_lenient_row(line, separator) for line in lines))


def _lenient_row(line: str, separator: str) -> list[str]:
    if line.count('"') % 2:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def separator_of(sample: str) -> str:
    """Return the separator that gives most rows the same number of cells; a tab if there is one column."""

    def agreement(separator: str) -> int:
        rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        widths = [len(row) for row in rows if any(row)]
        agreeing = max(Counter(width for width in widths if width > 1).values(), default=0)
        # Rows may be ragged; but commas under a header without one belong to a single column's text.
        is_used = 2 * sum(width > 1 for width in widths) > len(widths)
        return agreeing if is_used and (widths[0] > 1 or agreeing > 1) else 0

    return max("\t;,|", key=agreement)
