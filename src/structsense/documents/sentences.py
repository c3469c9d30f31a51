"""Sentence boundaries in scientific prose, by rule. In doubt two sentences stay together."""

import re
from collections.abc import Iterator

_BOUNDARY = re.compile(
    r"""(?P<stop>[.!?…।؟])["'”’)\]]{0,3}(?:\[[\d,–\- ]{1,30}\]|[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹,⁻]{0,30})?(?=\s)
      | (?P<wide>[。！？．｡])(?!(?<=\d．)\d)[。！？」』”’）]{0,3}
      | \n""",
    re.VERBOSE,
)
_NEXT_WORD = re.compile(r"\s*(\S{0,12})")
_LAST_WORD = re.compile(r"[\w.]*$")
_BLANK_LINE = re.compile(r"[^\S\n]*\n")
_LIST_ITEM = re.compile(r"[^\S\n]*(?:[-*•▪◦]|\d{1,3}[.)])\s")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]")
_NEVER_LAST = re.compile(
    r"al|approx|cf|dept|drs?|eqn?s?|figs?|mrs?|prof|refs?|resp|subsp|suppl?|univ|viz|vs", re.IGNORECASE
)
_TITLES = frozenset({"Ms", "Mt", "St", "Jr", "Sr"})
_BEFORE_NUMBER = re.compile(
    r"ca|cat|ch|exp|ext|nos?|pp?|sec|sect|tab|ver|vol|jan|feb|mar|apr|aug|sept?|oct|nov|dec", re.IGNORECASE
)
_NUMBER = re.compile(r"[#\d]|[Nn]o\.")
_OPENERS = re.compile(
    r"(?:The|This|These|Those|We|It|In|Our|They|There|However|After|For|All|Here|Thus|To|When)\b"
)
_WRAPPED_WIDTHS = range(30, 161)
"""Lengths at which a line most likely ends because it was full."""


def split_sentences(text: str, start: int, end: int, *, rows: bool = False) -> Iterator[tuple[int, int]]:
    """Yield the sentences of `text[start:end]` without white space around them; with `rows`, its lines."""
    if rows:
        ends: Iterator[int] = (match.end() for match in re.compile("\n").finditer(text, start, end))
    else:
        ends = (match.end() for match in _BOUNDARY.finditer(text, start, end) if _ends_sentence(text, match))
    for cut in (*ends, end):
        piece = text[start:cut]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield first, first + len(stripped)
        start = cut


def _ends_sentence(text: str, match: re.Match[str]) -> bool:
    if match["wide"]:
        return True
    if not match["stop"]:
        return _ends_line(text, match.start())
    following = _word_after(text, match.end())
    if match["stop"] != ".":
        return not following[:1].islower()
    before = text[max(match.start() - 12, 0) : match.start()]
    word = before[next(_LAST_WORD.finditer(before)).start() :]
    if word.replace(".", "").isdigit() and before.rpartition("\n")[2] == word:
        return False  # the number of a heading or list item
    if _is_abbreviation(word):
        return bool(_OPENERS.match(following)) and word not in ("e.g", "i.e")
    if _BEFORE_NUMBER.fullmatch(word) and _NUMBER.match(following):
        return False
    # "p53" and "mRNA" may begin a sentence; a plain lower-case word does not.
    plain = following.rstrip(".,;:)").replace("-", "")
    return not (plain.isalpha() and plain.isascii() and plain.islower()) and following[:1] not in ",;:)"


def _is_abbreviation(word: str) -> bool:
    is_initial = len(word) == 1 and word.isupper()
    return is_initial or word in _TITLES or bool(_NEVER_LAST.fullmatch(word) or _DOTTED.fullmatch(word))


def _ends_line(text: str, newline: int) -> bool:
    """Tell a line that its writer ended from one that was wrapped."""
    if _BLANK_LINE.match(text, newline + 1) or _LIST_ITEM.match(text, newline + 1):
        return True
    line = text[max(newline - _WRAPPED_WIDTHS.stop, 0) : newline].rpartition("\n")[2].removesuffix("\r")
    if len(line) in _WRAPPED_WIDTHS or line.rstrip().endswith((",", "-", ".")):
        return False
    return _word_after(text, newline)[:1].isupper()


def _word_after(text: str, offset: int) -> str:
    return next(_NEXT_WORD.finditer(text, offset))[1]
