"""From the paragraphs of all columns to the document's: headings found, and broken paragraphs made whole."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from structsense.documents.blocks import Block, Heading, Paragraph, Rows
from structsense.documents.folding import Folded
from structsense.documents.outline import is_caption, is_usual_heading
from structsense.documents.pdf.geometry import same_size
from structsense.documents.pdf.hyphens import Joiner
from structsense.documents.pdf.paragraphs import Body, Passage, ends_sentence, starts_item

_BOLD = re.compile(r"bold|black|heavy|demi|medi|[-.,]B[ID]?$|BX", re.IGNORECASE)
_TYPEWRITER = re.compile(r"mono|courier|consol|CMTT", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:\d{1,2}(?:\.\d{1,2}){0,3}\.?|[IVX]{1,4}\.|[A-Z]\.(?:\d\.?)*) +(?=[^\W\d])")
_FOOTNOTE = re.compile(r"[*∗†‡§¶⇑©⁰¹²³⁴-⁹]")
_LONGEST_HEADING = 160
_MOST_SKIPPED = 300
_MOST_PAGES_SKIPPED = 3


@dataclass(frozen=True)
class PageTable:
    rows: list[list[str]]
    page: int


Item = Passage | PageTable


def mark_headings(items: list[Item], body: Body, bookmarks: list[str], title: Passage | None) -> None:
    listed = {_bare(bookmark) for bookmark in bookmarks}
    following: Item | None = None
    for item in reversed(items):
        if item is title:
            break  # above the title stand only the journal's name and badges
        if isinstance(item, Passage) and item.is_aside:
            continue
        if isinstance(item, Passage) and _could_be_heading(item):
            is_named = is_usual_heading(item.text) or (bool(listed) and _bare(item.text) in listed)
            item.is_heading = is_named or _looks_like_heading(item, following, body)
        following = item


def _bare(heading: str) -> str:
    return Folded(_NUMBERED.sub("", heading, count=1)).text


def _could_be_heading(passage: Passage) -> bool:
    text = passage.text
    is_short = len(passage.lines) < 4 and len(text) <= _LONGEST_HEADING
    return is_short and sum(map(str.isalpha, text)) > 1 and not is_caption(text) and ". . ." not in text


def _looks_like_heading(passage: Passage, following: Item | None, body: Body) -> bool:
    text, line = passage.text, passage.lines[0]
    is_numbered = bool(_NUMBERED.match(text))
    if (
        following is None
        or text.endswith((".", ",", ";"))
        or (text.split()[0].isalpha() and text.split()[0].islower())
    ):
        return False
    if text.count(",") > 1 and not is_numbered:
        return False  # authors
    if isinstance(following, PageTable):
        return line.size > 1.1 * body.size
    below = following.lines[0]
    if not (following.is_heading or len(following.text) > 40):
        return False
    is_bold = line.is_uniform and bool(_BOLD.search(line.font)) and not _BOLD.search(body.font)
    if line.size < 0.94 * body.size:
        return is_bold and same_size(line.size, below.size) and line.font != below.font and passage.is_first
    if is_bold or (
        line.size > 1.1 * body.size and (following.is_heading or same_size(below.size, body.size))
    ):
        return True
    is_set_off = (line.is_uniform and line.font != body.font) or text.isupper()
    is_set_off = is_set_off and not _TYPEWRITER.search(line.font)
    return (
        is_set_off
        and passage.is_first
        and (is_numbered or same_size(below.size, body.size))
        and "=" not in text
    )


def blocks_of(items: list[Item], body: Body, joiner: Joiner) -> Iterator[Block]:
    """Yield the items in order, except that what interrupts a paragraph comes after it."""
    taken = set()
    for index, item in enumerate(items):
        if index in taken:
            continue
        if isinstance(item, PageTable):
            rows = [[joiner.join(cell.split("\n")) for cell in row] for row in item.rows]
            yield Rows(rows, item.page)
        elif item.is_heading:
            yield Heading(joiner.join([line.text for line in item.lines]), item.page)
        else:
            parts = [item]
            last = index
            while (found := _continuation(items, last, parts[-1], body)) and found[0] not in taken:
                last = found[0]
                taken.add(last)
                parts.append(found[1])
            yield _paragraph(parts, joiner)


def _continuation(items: list[Item], index: int, passage: Passage, body: Body) -> tuple[int, Passage] | None:
    """Find where a paragraph that stops in mid-sentence goes on, past captions, tables and footnotes."""
    if passage.is_aside or ends_sentence(passage.text):
        return None
    last = passage.lines[-1]
    is_body = same_size(last.size, body.size) and not is_caption(passage.text)
    in_footnotes = False
    for later in range(index + 1, min(index + _MOST_SKIPPED, len(items))):
        item = items[later]
        if item.page > passage.page + _MOST_PAGES_SKIPPED:
            break
        if isinstance(item, PageTable) or item.is_aside:
            continue
        first = item.lines[0]
        if item.is_heading and first.size >= 0.94 * last.size:
            break
        is_below = item.page == passage.page and first.top >= last.top
        in_footnotes = bool(_FOOTNOTE.match(item.text)) or (in_footnotes and is_below)
        if not same_size(first.size, last.size) or is_caption(item.text) or in_footnotes:
            if is_body or first.size < last.size:
                continue
            break
        if is_body and len(item.text) < 40 and not (item.is_full or ends_sentence(item.text)):
            continue  # a label in a figure
        # A formula or a quotation within the column is part of the sentence, and keeps its place.
        has_moved = not is_below or any(map(_is_float, items[index + 1 : later]))
        is_wrapped = len(passage.text) > 25 and (first.text[0].islower() or (is_body and passage.is_full))
        return (later, item) if has_moved and is_wrapped and not starts_item(item.text) else None
    return None


def _is_float(item: Item) -> bool:
    return isinstance(item, PageTable) or is_caption(item.text)


def _paragraph(parts: list[Passage], joiner: Joiner) -> Paragraph:
    texts = [joiner.join([line.text for line in part.lines]) for part in parts]
    pieces, turns, length = [], [], 0
    for index in range(1, len(parts)):
        pieces.append(joiner.ending(texts[index - 1], texts[index]))
        length += len(pieces[-1])
        if parts[index].page != parts[index - 1].page:
            turns.append((length, parts[index].page))
    return Paragraph("".join(pieces) + texts[-1], parts[0].page, tuple(turns))
