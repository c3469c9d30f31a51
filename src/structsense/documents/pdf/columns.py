"""The order in which a page is read: down each column, and the columns from the left."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from structsense.documents.outline import is_caption
from structsense.documents.pdf.geometry import Box, Cells, Line, rows_of, same_size, usual_size

_PROSE_WIDTH = 9
"""In ems. A narrower line is a table's cell or a label."""
_MOST_EDGES = 8


def columns_of(boxes: Sequence[Box]) -> Iterator[list[Line | Cells]]:
    """Yield a page's lines and tables in regions one column wide. Other boxes only divide regions."""
    plans = ([(band, _split(band, edge)) for band in _bands(boxes, edge)] for edge in _edges(boxes))
    # An indent is an edge too, but fewer lines leave it free than the column's own.
    plan = max(plans, key=lambda plan: sum(len(band) for band, parts in plan if parts), default=[])
    if not any(parts for _, parts in plan):
        if text := [box for box in boxes if isinstance(box, Line | Cells)]:
            yield text
        return
    whole: list[Box] = []
    for band, parts in plan:
        if parts is None:
            whole += band
            continue
        if whole and _ends_wide_paragraph(whole[-1], *parts[:2]):
            whole.append(parts[0].pop(0))
        for part in (whole, *parts):
            yield from columns_of(part)
        whole = []
    yield from columns_of(whole)


def _ends_wide_paragraph(above: Box, left: list[Box], right: list[Box]) -> bool:
    """Tell whether the left column's first line is really the short last line of an abstract or a caption."""
    if not (left and isinstance(above, Line) and isinstance(line := left[0], Line)):
        return False
    follows = same_size(above.size, line.size) and line.bottom - above.bottom < 1.6 * line.size
    return follows and line.bottom <= min(box.top for box in right)


def _is_prose(line: Line) -> bool:
    return line.width >= _PROSE_WIDTH * line.size


def _edges(boxes: Sequence[Box]) -> list[float]:
    """Return the places just before which a column of prose may begin."""
    lines = [box for box in boxes if isinstance(box, Line)]
    if not lines:
        return []
    first_end = min(line.right for line in lines)
    starts = Counter(round(line.left) for line in lines if line.left > first_end and _is_prose(line))
    return sorted(start - 2.5 for start, _ in starts.most_common(_MOST_EDGES))


def _bands(boxes: Sequence[Box], edge: float) -> Iterator[list[Box]]:
    """Yield, from the top, each box that crosses an edge and each run of boxes that leave it free."""
    band: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.top + box.bottom if isinstance(box, Line) else 2 * box.top):
        if box.left < edge < box.right + _clearance(box):
            yield from (band, [box])
            band = []
        else:
            band.append(box)
    yield band


def _clearance(box: Box) -> float:
    """Return how far short of an edge a box must stop. An overfull line of prose may run a little past it."""
    return -2 * box.size if isinstance(box, Line) and _is_prose(box) else 2


def _split(band: list[Box], edge: float) -> tuple[list[Box], ...] | None:
    """Return a band's parts in reading order, if its two sides are columns of text."""
    left, right = [box for box in band if box.left < edge], [box for box in band if box.left >= edge]
    if not _are_columns(left, right):
        return None
    # The short caption of a wide table lies under the left column, and belongs after the right one.
    foot = max(box.bottom for box in right)
    captions = (box.top for box in left if box.top > foot and isinstance(box, Line) and is_caption(box.text))
    cut = min(captions, default=math.inf)
    return [box for box in left if box.top < cut], right, [box for box in left if box.top >= cut]


def _are_columns(*sides: list[Box]) -> bool:
    left, right = ([box for box in side if isinstance(box, Line)] for side in sides)
    if not (left and right) or min(line.top for line in right) > max(box.bottom for box in sides[0]):
        return False
    counts = len(rows_of(left)), len(rows_of(right))
    if _is_mostly_prose(left) and _is_mostly_prose(right):
        return min(counts) > 1 or max(counts) > 5
    if not any(
        count > 3 and _is_mostly_prose(side) for count, side in zip(counts, (left, right), strict=True)
    ):
        return False
    # A side bar, or a table beside text: its type or its baselines differ from the text's.
    in_step = sum(counts) - len(rows_of(left + right)) >= 0.8 * min(counts)
    return not (in_step and same_size(usual_size(left), usual_size(right)))


def _is_mostly_prose(lines: list[Line]) -> bool:
    return sum(len(line.text) * (1 if _is_prose(line) else -1) for line in lines) > 0
