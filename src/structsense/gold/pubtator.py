"""PubTator: a title line, an abstract line, and a line for each mention and relation."""

import re
from dataclasses import dataclass, field

from structsense.errors import SourceError
from structsense.gold.offsets import mention_at
from structsense.gold.records import GoldDocument, GoldMention, GoldRelation

PASSAGE = re.compile(r"^([^|\t\r\n]+)\|([ta])\|(.*)", re.MULTILINE)
_VARIANT = re.compile(r"\|(?:SUB|DEL|INS|INDEL|DUP|FS|Allele)\|")
"""tmVar writes one variant's parts with the bar that otherwise parts several concepts."""
_NO_CONCEPT = ("", "-", "-1", "None")


@dataclass
class _Article:
    name: str
    text: str
    mentions: list[GoldMention] = field(default_factory=list)
    related: list[list[str]] = field(default_factory=list)


def read_pubtator(text: str) -> list[GoldDocument]:
    articles: list[_Article] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            if line.strip() and not line.startswith("#"):
                _add_line(articles, line)
        except SourceError as error:
            raise SourceError(f"Line {number}: {error}") from None
    return [_document(article) for article in articles]


def _add_line(articles: list[_Article], line: str) -> None:
    if passage := PASSAGE.match(line):
        name, kind, words = passage.groups()
        if kind == "a" and articles and articles[-1].name == name:
            articles[-1].text += " " + words
        else:
            articles.append(_Article(name, words))
        return
    name, *cells = (cell.strip() for cell in line.split("\t"))
    if len(cells) < 3:
        raise SourceError(f"{line[:60]!r} is not a title, an abstract, or a mention or relation with tabs.")
    if not articles or (article := articles[-1]).name != name:
        raise SourceError(f"It belongs to {name}, whose title is not the last one above it.")
    if not cells[0].isdecimal():
        article.related.append(cells[:3])
    elif len(cells) > 3 and cells[1].isdecimal() and cells[3]:
        start, end, stated, label, *concepts = cells
        curies = _curies(concepts[0]) if concepts else []
        article.mentions.append(mention_at(article.text, int(start), int(end), label, curies, stated))
    else:
        raise SourceError("A mention needs a start, an end, its text and a label, with tabs between them.")


def _curies(cell: str) -> list[str]:
    parts = [cell] if _VARIANT.search(cell) else re.split(r"[|+,;]", cell)
    return [part.strip() for part in parts if part.strip() not in _NO_CONCEPT]


def _document(article: _Article) -> GoldDocument:
    """A relation joins two concepts, so any mention of each may stand for it."""
    spellings: dict[str, dict[str, None]] = {}
    for mention in sorted(article.mentions, key=lambda mention: len(mention.curies)):
        for curie in mention.curies:
            spellings.setdefault(curie, {})[mention.text] = None
    relations = []
    for relation, first, second in article.related:
        (head, *heads), (tail, *tails) = (spellings.get(end, [end]) for end in (first, second))
        relations.append(GoldRelation(head, relation, tail, tuple(heads), tuple(tails)))
    return GoldDocument(article.name, article.text, tuple(dict.fromkeys(article.mentions)), tuple(relations))
