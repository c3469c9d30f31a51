"""From the lines of one column to its paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from structsense.documents.outline import is_caption, is_usual_heading
from structsense.documents.pdf.geometry import Line, same_size

_SENTENCE_END = re.compile(r"(?<! al)[.!?:。！？][\"'”’)\]]*(?:\s?\[[\d,–\- ]+\]|[⁰¹²³⁴-⁹,⁻]+)?$")
_ITEM = re.compile(
    r"[•▪◦‣●■□☐☒\uf0a7\uf0b7]|[-–*] |\[\d{1,4}\] [A-Z]|\(?(?:\d{1,3}|[a-z])[.)] |\d(?:\.\d{1,2})+\.? [A-Z]"
)


@dataclass(frozen=True)
class Body:
    """How a document sets its running text."""

    size: float
    font: str
    leading: float
    """From one baseline to the next, in ems."""


@dataclass
class Passage:
    """A paragraph, or the part of one that stands in one column."""

    lines: list[Line]
    page: int
    is_first: bool = False
    """Whether it begins its column or follows a gap."""
    is_full: bool = False
    """Whether its last line reaches the margin."""
    is_aside: bool = False
    is_heading: bool = False
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = " ".join(line.text for line in self.lines)


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-40:]))


def starts_item(text: str) -> bool:
    return bool(_ITEM.match(text))


def passages_of(lines: list[Line], page: int, body: Body) -> Iterator[Passage]:
    """Yield the paragraphs of consecutive lines of one column."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    for block in _blocks(lines, body):
        # An abstract or a quotation may be narrower than its column.
        own = max(line.right for line in block)
        is_inset = len(block) > 2 and own - left > 0.6 * (right - left)
        margin = own if is_inset else right
        if not any(line.text[0].islower() for line in block) and block[0].text.isascii():
            margin = max(margin, left + 30 * block[0].size)  # a list of short entries
        start = 0
        for index in range(1, len(block)):
            if _begins_paragraph(block, start, index, margin, body):
                yield Passage(block[start:index], page, is_first=not start)
                start = index
        is_full = margin - block[-1].right < 0.25 * (margin - left) and block[-1].width > 8 * body.size
        yield Passage(block[start:], page, is_first=not start, is_full=is_full)


def _blocks(lines: list[Line], body: Body) -> Iterator[list[Line]]:
    """Yield the runs of lines of one size with no added space between them."""
    block = [lines[0]]
    for above, line in pairwise(lines):
        step = (line.bottom - above.bottom) / line.size
        runs_on = line.text[0].islower() and not ends_sentence(above.text) and not is_caption(block[0].text)
        runs_on = runs_on and above.width > 0.7 * line.width
        # A line that is mostly a formula or a file name is in slightly other type than its paragraph.
        is_mixed = min(above.width, line.width) > 20 * line.size and not ends_sentence(above.text)
        is_alike = same_size(above.size, line.size) or (is_mixed and 0.85 < above.size / line.size < 1.18)
        is_alike = is_alike or (runs_on and above.text.endswith("-") and step < 1.5)
        if is_alike and step < max(body.leading, 1.2) * (1.9 if runs_on else 1.25):
            block.append(line)
        else:
            yield block
            block = [line]
    yield block


def _begins_paragraph(block: list[Line], start: int, index: int, margin: float, body: Body) -> bool:
    above, line = block[index - 1], block[index]
    has_ended = ends_sentence(above.text)
    first_word = line.text.partition(" ")[0] if line.text[0].isascii() else line.text[:2]
    has_room = margin - above.right > line.width * (len(first_word) + 1) / len(line.text) + 1.5 * line.size
    if starts_item(line.text) and (has_ended or has_room or starts_item(block[start].text)):
        return True
    if is_usual_heading(above.text) and index == start + 1 and not line.text[0].islower():
        return True
    if not has_ended and (line.text[0].islower() or above.text.endswith(("-", ","))):
        return False
    if above.font != line.font and _changes_style(block[start:index], line, has_ended, body):
        return True
    if line.size > 1.15 * body.size:
        return False
    if has_ended and (is_caption(line.text) or _is_indented(block, start, index)):
        return True
    return has_room and (has_ended or margin - above.right > 0.2 * (margin - above.left))


def _changes_style(paragraph: list[Line], line: Line, has_ended: bool, body: Body) -> bool:
    """Tell whether a heading in the size of the text around it ends or begins here."""
    is_heading = len(paragraph) < 4 and all(
        above.is_uniform and above.font == paragraph[0].font != body.font for above in paragraph
    )
    return is_heading or (
        has_ended
        and line.is_uniform
        and line.font != body.font
        and line.left <= paragraph[-1].left + 1
        and paragraph[-1].font == body.font
    )


def _is_indented(block: list[Line], start: int, index: int) -> bool:
    """Tell whether a line is set in as a first line is, or set out as the first of a hanging entry."""
    shift = (block[index].left - block[index - 1].left) / block[index].size
    if index == start + 1:
        return (
            shift > 0.6
            and not starts_item(block[start].text)
            and block[start].left <= block[0].left
            and start == 0
        )
    return abs(shift) > 0.6
