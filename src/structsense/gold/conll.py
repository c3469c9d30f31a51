"""CoNLL columns: a token a line, with its tag last."""

import re
from collections.abc import Iterator

from structsense.errors import SourceError
from structsense.gold.records import GoldDocument, GoldMention

_TAG = re.compile(r"O|([BIESLU])(?:[-_](.+))?", re.IGNORECASE)
_UNTYPED = "entity"
"""The label for corpora of one kind of mention, whose tags are a bare B, I and O."""

Sentence = list[tuple[str, str, str]]
"""Each token with its tag's prefix and label."""


def read_conll(text: str, name: str) -> list[GoldDocument]:
    """A document is what -DOCSTART- lines part or, in a file without them, a sentence."""
    sentences = list(_sentences(text))
    groups: list[list[Sentence]] = [[]]
    has_documents = None in sentences
    for sentence in sentences:
        if sentence is None or not has_documents:
            groups.append([])
        if sentence:
            groups[-1].append(sentence)
    return [_document(group, f"{name}:{number}") for number, group in enumerate(filter(None, groups), 1)]


def _sentences(text: str) -> Iterator[Sentence | None]:
    """None stands for the start of a document."""
    sentence: Sentence = []
    for number, line in enumerate([*re.split(r"\r\n?|\n", text), ""], 1):
        columns = line.strip().split("\t") if "\t" in line.strip() else line.split()
        if not columns or columns[0].startswith("-DOCSTART-"):
            if sentence:
                yield sentence
            if columns:
                yield None
            sentence = []
        elif len(columns) > 1 and (tag := _TAG.fullmatch(columns[-1].strip())):
            sentence.append((columns[0].strip(), (tag[1] or "O").upper(), tag[2] or _UNTYPED))
        elif not line.startswith("#"):
            raise SourceError(
                f"Line {number} ({line[:60]!r}) is not a token followed by a tag such as O or B-PER. "
                "Gold must be JSON, CoNLL or PubTator."
            )


def _document(sentences: list[Sentence], name: str) -> GoldDocument:
    spans: list[tuple[int, int, str]] = []
    offset = 0
    for sentence in sentences:
        open_label = None
        for token, prefix, label in sentence:
            end = offset + len(token)
            if prefix in "IEL" and label == open_label:
                spans[-1] = (spans[-1][0], end, label)
            elif prefix != "O":  # in IOB1 a mention begins with I
                spans.append((offset, end, label))
            open_label = label if prefix in "BI" else None
            offset = end + 1
    text = "\n".join(" ".join(token for token, _, _ in sentence) for sentence in sentences)
    return GoldDocument(name, text, tuple(GoldMention(text[s:e], label, s, e) for s, e, label in spans))
