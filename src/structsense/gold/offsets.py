"""Checks that a gold file's offsets and names belong to its text."""

import re
from collections.abc import Sequence

from structsense.errors import SourceError
from structsense.gold.records import GoldMention

_ADVICE = "Offsets count characters from 0, end exclusive, in exactly the text that was labelled."
# The NCBI Disease corpus writes a mention's quotation marks as spaces.
_IGNORED = re.compile(r'[\s"]+')


def mention_at(
    text: str, start: int, end: int, label: str, curies: Sequence[str] = (), stated: str | None = None
) -> GoldMention:
    """Return the mention at these offsets. `stated` is what the file says stands there."""
    if not 0 <= start < end <= len(text):
        raise SourceError(f"{start} to {end} is not a span of a text of {len(text):,} characters. {_ADVICE}")
    found = text[start:end]
    if not found.strip() or (stated is not None and _IGNORED.sub("", stated) != _IGNORED.sub("", found)):
        wanted = "a mention" if stated is None else repr(stated)
        raise SourceError(f"The text from {start} to {end} is {found[:80]!r}, not {wanted}. {_ADVICE}")
    start += len(found) - len(found.lstrip())
    found = found.strip()
    return GoldMention(found, label, start, start + len(found), tuple(curies))


def check_not_shifted(text: str, spans: Sequence[tuple[int, int]]) -> None:
    """Bare offsets cannot be compared with a mention. Shifted ones show by how many of them cut a word."""

    def cuts(offset: int) -> bool:
        pair = text[max(offset - 1, 0) : offset + 1]
        return len(pair) == 2 and pair.isascii() and pair.isalpha()

    odd = [(s, e) for s, e in spans if cuts(s) or cuts(e) or text[s].isspace() or text[e - 1].isspace()]
    if len(odd) >= 3 and len(odd) > len(spans) / 3:
        start, end = odd[0]
        raise SourceError(
            f"{len(odd)} of {len(spans)} spans cut a word, as {text[start:end][:80]!r} from {start} to {end} "
            f"does. {_ADVICE} If the spans are right, give each one its `text`."
        )
