"""From results to predictions for the gold's documents."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from structsense.documents.document import Span
from structsense.errors import ConfigError
from structsense.facts.format import Result
from structsense.gold.records import GoldDocument, GoldMention, GoldRelation
from structsense.gold.reviewed import extent, mentions_of, relation_in, span_of
from structsense.quality.anchoring import Overlap, Sources
from structsense.quality.records import Prediction


def prediction_of(result: Result) -> Prediction:
    """Return what a result says, with offsets in its own text."""
    text = result.document.text
    return Prediction(
        tuple(mention for entity in result.entities for mention in mentions_of(entity, text)),
        tuple(relation for _, record in result.records() if (relation := relation_in(record))),
        result.errors[0].error if result.errors else None,
    )


@dataclass
class _Saved:
    result: Result

    @cached_property
    def whole(self) -> Prediction:
        return prediction_of(self.result)

    @cached_property
    def items(self) -> list[tuple[Span, GoldMention | GoldRelation]]:
        related = [(extent(record), relation_in(record)) for _, record in self.result.records()]
        items: list[tuple[Span, GoldMention | GoldRelation]] = [(span_of(m), m) for m in self.whole.mentions]
        items += [(span, relation) for span, relation in related if relation]
        return sorted(items, key=lambda item: item[0])

    def within(self, overlap: Overlap) -> tuple[Prediction, set[int]]:
        """Return the part that the gold's text holds, and the numbers of its items."""
        low, high = (bisect_left(self.items, at, key=lambda item: item[0].start) for at in overlap.extent)
        mentions, relations, placed = [], [], set()
        for number, (span, item) in enumerate(self.items[low:high], low):
            if isinstance(item, GoldMention) and (at := overlap.anchor(span, item.text)):
                mentions.append(replace(item, text=overlap.gold.text[slice(*at)], start=at.start, end=at.end))
                placed.add(number)
            elif isinstance(item, GoldRelation) and overlap.holds(span.start) and overlap.holds(span.end - 1):
                relations.append(item)
                placed.add(number)
        return Prediction(tuple(mentions), tuple(relations), self.whole.error), placed


def predictions_from(
    gold: Sequence[GoldDocument], results: Sequence[Result]
) -> tuple[list[Prediction], list[str]]:
    """Return a prediction for each gold document, and notes on how the results were fitted to them."""
    saved = [_Saved(result) for result in results]
    by_text = {one.result.document.text: one for one in saved}
    others = [document for document in gold if document.text not in by_text]
    sources = Sources([result.document.text for result in results] if others else [])
    placed: dict[int, set[int]] = {}
    predictions, unmatched = [], 0
    for document in gold:
        if same := by_text.get(document.text):
            predictions.append(same.whole)
        elif overlap := sources.overlap(document.text):
            prediction, numbers = saved[overlap.source].within(overlap)
            placed.setdefault(overlap.source, set()).update(numbers)
            predictions.append(prediction)
        else:
            predictions.append(Prediction(error="No result has this text."))
            unmatched += 1
    if unmatched == len(gold):
        raise ConfigError("The result and the gold are of different texts. Extract from the gold's text.")
    notes = []
    if placed:
        outside = sum(len(saved[source].items) - len(numbers) for source, numbers in placed.items())
        notes.append(
            "The result's text is not the gold's, so its items were anchored by quote."
            + (f" Not scored, as they stand outside the gold's text: {outside:,}." if outside else "")
        )
    if reviewed := sum(entity.reviewed for result in results for entity in result.entities):
        notes.append(f"The scores include a reviewer's work, on {reviewed:,} of the result's entities.")
    return predictions, notes
