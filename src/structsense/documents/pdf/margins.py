"""Running heads, footers, page numbers and a manuscript's line numbers."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median

from structsense.documents.pdf.geometry import Line, Page, rows_of, same_size

_MARGIN = 0.13
"""The share of a page's height, at its top and at its foot, in which running heads stand."""
_MOST_ROWS = 3
_PAGE_NUMBER = re.compile(r"\W*(?:page\s*)?(?:\d{1,5}|[ivx]{1,6})(?:\s*(?:of|/)\s*\d+)?\W*", re.IGNORECASE)
_CHANGING = re.compile(r"[\s\d]+")


def clear_margins(pages: list[Page], body_size: float) -> None:
    """Drop what repeats in the pages' margins, and move what does not from `lines` to `margins`."""
    _drop_line_numbers(pages)
    candidates = [_marginal(page, body_size) for page in pages]
    counts = Counter(key for rows in candidates for key in {_key(line) for row in rows for line in row})
    for page, rows in zip(pages, candidates, strict=True):
        gone = set()
        for row in rows:
            is_numbered = any(_PAGE_NUMBER.fullmatch(line.text) for line in row)
            enough = 2 if is_numbered or len(pages) < 8 else 3
            for line in row:
                repeats = counts[_key(line)] >= enough and _key(line) and not line.text.endswith(("?", ":"))
                if repeats or _PAGE_NUMBER.fullmatch(line.text):
                    gone.add(id(line))
                elif page.number > 1 and (is_numbered or not same_size(line.size, body_size)):
                    gone.add(id(line))
                    page.margins.append(line)
        page.lines = [line for line in page.lines if id(line) not in gone]


def _key(line: Line) -> str:
    return _CHANGING.sub("", line.text)


def _marginal(page: Page, body_size: float) -> list[list[Line]]:
    """Return the rows at the top and foot of a page that white space parts from its body."""
    rows = rows_of(page.lines)
    steps = [below[0].bottom - above[0].bottom for above, below in pairwise(rows)]
    leading = min(median(steps), 2.4 * body_size) if len(steps) > 4 else 1.2 * body_size
    depth = _MARGIN * page.area.height
    head = [row for row in rows[:_MOST_ROWS] if row[0].bottom < page.area.top + depth]
    foot = [row for row in rows[::-1][:_MOST_ROWS] if row[0].top > page.area.bottom - depth]
    found = []
    for outer, gaps in ((head, steps), (foot, steps[::-1])):
        apart = [
            index + 1
            for index in range(len(outer))
            if index >= len(gaps) or gaps[index] > max(1.35 * leading, 1.7 * body_size)
        ]
        # In a double-spaced manuscript a running head may be no further from the text than a line is.
        if leading > 1.6 * body_size and len(rows) > 2 and outer and _is_above_prose(outer[0], rows[1]):
            apart.append(1)
        for row in outer[: max(apart, default=0)]:
            # Larger type is a heading, and a row of many cells belongs to a table.
            if len(row) > 3 or any(line.size > 1.15 * body_size and _key(line) for line in row):
                break
            found.append(row)
    return found


def _is_above_prose(row: list[Line], below: list[Line]) -> bool:
    widest = max(line.width for line in below)
    is_prose = len(below) == 1 and widest > 25 * below[0].size
    return is_prose and row[0].top < below[0].top and sum(line.width for line in row) < 0.8 * widest


def _drop_line_numbers(pages: list[Page]) -> None:
    """Drop the numbers in the margin of a manuscript, also from pages with too few lines to tell by."""
    edges = [edge for page in pages if (edge := _edge_of_line_numbers(page.lines)) is not None]
    if len(edges) < len(pages) / 4:
        return
    edge = median(edges) + 1
    for page in pages:
        page.lines = [line for line in page.lines if not (line.right <= edge and line.text.isdecimal())]


def _edge_of_line_numbers(lines: list[Line]) -> float | None:
    """Find counting numbers beside each line of running text, which a table's or a list's numbers are not."""
    numbers = [line for line in lines if line.text.isdecimal() and len(line.text) < 6]
    words = [line for line in lines if len(line.text) > 30]
    if len(numbers) < 5 or not words or sum(line.text[0].islower() for line in words) < len(words) / 4:
        return None
    text_edge = median(line.left for line in words)
    column = sorted((line for line in numbers if line.right < text_edge), key=lambda line: line.top)
    steps = Counter(int(below.text) - int(above.text) for above, below in pairwise(column))
    is_counting = len(column) >= 5 and max(steps[1], steps[5]) >= 0.8 * (len(column) - 1)
    is_on_every_line = max(steps[1], 5 * steps[5]) >= 0.7 * len(words)
    return max(line.right for line in column) if is_counting and is_on_every_line else None
