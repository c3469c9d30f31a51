"""Gold documents become correct cases, a passage each."""

from collections.abc import Iterator, Sequence
from typing import Any

from structsense.cases.lessons import correct_case
from structsense.cases.records import Answer, Case
from structsense.documents.chunking import chunk_document
from structsense.documents.document import Document, Span
from structsense.documents.matching import find_phrase
from structsense.documents.read import document_from_text
from structsense.gold.records import GoldDocument, GoldMention

PASSAGE = 500
"""Characters in a case cut from a long text. Every prompt that shows the case pays for them."""


def gold_cases(documents: list[GoldDocument]) -> Iterator[Case]:
    has_mentions = any(gold.mentions for gold in documents)
    for gold in documents:
        for text, mentions in _passages(gold):
            if has_mentions:
                named = dict.fromkeys((mention.text, mention.label) for mention in mentions)
                yield correct_case(
                    "entities", text, {"entities": [{"entity": e, "label": k} for e, k in named]}
                )
            if relations := _relations(gold, text):
                yield correct_case("relations", text, {"relations": relations})


def _passages(gold: GoldDocument) -> Iterator[tuple[str, list[GoldMention]]]:
    if len(gold.text) <= 2 * PASSAGE:
        yield gold.text, list(gold.mentions)
        return
    unplaced = [mention for mention in gold.mentions if mention.start is None]
    placed = sorted((m for m in gold.mentions if m.start is not None), key=lambda m: -(m.start or 0))
    for chunk in chunk_document(document_from_text(gold.text), PASSAGE, include_references=True):
        text, inside = gold.text[chunk.start : chunk.end], []
        while placed and (placed[-1].start or 0) < chunk.end:
            inside.append(placed.pop())
        yield (
            text,
            [
                *(mention for mention in inside if mention.text in text),
                *(mention for mention in unplaced if mention.text in text and _written(text, [mention.text])),
            ],
        )


def _written(text: str, spellings: Sequence[str]) -> str | None:
    """Return the first that the text has as whole words, as the text writes it."""
    document, whole = Document(text), Span(0, len(text))
    places = (place for spelling in spellings for place in find_phrase(document, spelling, whole))
    return next((text[start:end] for start, end in places), None)


def _relations(gold: GoldDocument, text: str) -> list[Answer]:
    labels = {mention.text: mention.label for mention in gold.mentions} if gold.relations else {}

    def end(name: str, spellings: tuple[str, ...]) -> dict[str, Any]:
        found = _written(text, spellings)
        return {name: found, f"{name}_type": labels.get(found or "", "name")}

    relations = (
        end("head", (r.head, *r.head_aliases))
        | {"relation": r.relation}
        | end("tail", (r.tail, *r.tail_aliases))
        for r in gold.relations
    )
    return [relation for relation in relations if relation["head"] and relation["tail"]]
