"""Section headings, and which sections are reference lists."""

import re
from collections.abc import Container, Sequence

from structsense.documents.document import Section

_NUMBER = r"(?:\d{1,2}(?:\.\d{1,2}){0,3}\.?|[IVX]{1,4}\.)"
_REFERENCES = (
    r"references?(?: list| cited| and notes)?|bibliography|(?:literature|works) cited|cited literature"
    r"|notes and references|literatur(?:verzeichnis)?|références|bibliographie|referencias|参考文献"
)
_USUAL = (
    r"abstract|summary|introduction|background|(?:materials? and |online |star )?methods?|results?"
    r"|experimental procedures|(?:results and )?discussion|conclusions?|acknowledge?ments?|funding"
    r"|(?:list of )?abbreviations|(?:competing|conflicts? of) interests?(?: statement)?"
    r"|authors?['’]?s?['’]? contributions?|data availability|figure (?:legends|captions)|figures and tables"
    r"|(?:appendix|appendices|supplementary|supplemental|supporting information)(?:[ :][^\n]{0,60}[^\s.])?"
)
_REFERENCES_HEADING = re.compile(rf"(?:{_NUMBER}\s*)?(?:{_REFERENCES})\s*:?", re.IGNORECASE)
_USUAL_HEADING = re.compile(rf"(?:{_NUMBER}\s*)?(?:{_REFERENCES}|{_USUAL})\s*:?", re.IGNORECASE)
_MARKED_HEADING = re.compile(rf"#{{1,6}} +(.+)|({_NUMBER} +[A-Z][^.,;]+)")
_SHORT_LINE = re.compile(r"^[^\S\n]*(\S[^\n]{0,90})$", re.MULTILINE)
_PARAGRAPH = re.compile(r"\S.*")
_YEAR = re.compile(r"\b(?:1[6-9]|20)\d\d(?!\d)")
_CITATION_MARK = re.compile(
    r"^\W?\d{1,4}[\]).]?\s|\bdoi\b|https?://|\d\s?[:,]\s?e?\d+|\d[-–]\d|\bpp?\.|\bin press\b"
    r"|\b[A-Z][^\W\d]+,? [A-Z]{1,3}[.,:]|\b[A-Z]\. ?[A-Z]|\(\d{4}[a-z]?\)|[.,] \d{4}[a-z]?[.;]|\bPress\b"
)
_CAPTION = re.compile(
    r"(?:(?:Supplementary|Extended Data) )?(?:Fig(?:ure|\.)|Table|Box|Scheme) ?S?[\dIVX]+", re.I
)
_LONGEST_LAPSE = 300
"""Characters without a sign of a citation after which a reference list has ended."""


def is_references_heading(line: str) -> bool:
    return bool(_REFERENCES_HEADING.fullmatch(line))


def is_usual_heading(line: str) -> bool:
    return not line[:1].islower() and bool(_USUAL_HEADING.fullmatch(line))


def is_caption(line: str) -> bool:
    """Tell "Figure 2. Cells" and "Table 1" from "Figure 2 shows"."""
    label = _CAPTION.match(line)
    rest = line[label.end() :] if label else ""
    return label is not None and (not rest or bool(re.match(r"[.:](?!\d)| ?[|–—-] | [A-Z]", rest)))


def plain_headings(text: str) -> list[tuple[int, str]]:
    """Return the offsets and titles of the lines of a plain text that are headings."""
    headings = []
    for match in _SHORT_LINE.finditer(text):
        line = match[1].strip()
        marked = _MARKED_HEADING.fullmatch(line)
        before, after = text[max(match.start() - 3, 0) : match.start()], text[match.end() : match.end() + 3]
        stands_alone = not before.strip("\r\n") or before.count("\n") > 1
        if is_usual_heading(line):
            headings.append((match.start(1), line.rstrip(": ")))
        elif marked and (marked[1] or (stands_alone and after.count("\n") > 1)):
            headings.append((match.start(1), marked[1] or marked[2]))
    return headings


def make_sections(
    text: str, headings: Sequence[tuple[int, str]], references: Container[int] = ()
) -> tuple[Section, ...]:
    """Return a section for each heading.

    `references` holds the starts of known reference lists. Any other ends with its last citation.
    """
    sections = []
    ends = [*(start for start, _ in headings[1:]), len(text)]
    for (start, title), end in zip(headings, ends, strict=False):
        if not title:
            continue
        end = min(end, len(text))
        list_end = end if start in references else None
        if list_end is None and is_references_heading(title):
            list_end = _end_of_citations(text, start, end)
        sections.append(Section(title, start, list_end or end, is_references=list_end is not None))
    return tuple(sections)


def _end_of_citations(text: str, start: int, end: int) -> int | None:
    """Return where the citations under a heading end, or None if what follows it is not citations."""
    lines = _PARAGRAPH.finditer(text, start, end)
    heading = next(lines)
    last, lapse = None, 0
    for line in lines:
        if is_caption(line[0].strip()):
            break
        marks = len(_CITATION_MARK.findall(line[0]))
        if marks and marks + bool(_YEAR.search(line[0])) > len(line[0]) // 250 + (last is None or lapse > 0):
            last, lapse = line.end(), 0
        elif (lapse := lapse + len(line[0])) > _LONGEST_LAPSE:
            break
        elif last and text.count("\n", last, line.start()) == 1 and lapse == len(line[0]) < 100:
            last = line.end()  # the short last line of a wrapped citation
    return last if last and last > heading.end() else None
