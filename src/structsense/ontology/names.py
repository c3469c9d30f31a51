"""Scoring a term against a few names, with no index and no model."""

from collections.abc import Iterable

from structsense.ontology.words import is_abbreviation, normal_words, stem
from structsense.search.ngrams import trigrams


def name_score(term: str, names: Iterable[str]) -> tuple[float, str]:
    """Return how well the best of a concept's names fits a term, from 0 to 1, and that name.

    The score is a likeness set by rule, not a fitted probability: above 0.5 the two differ in little
    more than spelling, inflection or word order. With no names the answer is `(0.0, "")`.
    """
    return max(((_likeness(term, name), name) for name in names), key=lambda pair: pair[0], default=(0.0, ""))


def _likeness(term: str, name: str) -> float:
    ours, theirs = normal_words(term), normal_words(name)
    if not ours or not theirs:
        return 0.0
    if is_abbreviation(term) != is_abbreviation(name) and len(term) <= 4:
        return 0.4 * (ours == theirs)  # The COCO data set is not the coco palm.
    if term.casefold() == name.casefold():
        return 1.0
    if sorted(ours) == sorted(theirs) or "".join(ours) == "".join(theirs):
        return 0.95
    if sorted(map(stem, ours)) == sorted(map(stem, theirs)):
        return 0.8
    first, second = ({gram for word in words for gram in trigrams(word)} for words in (ours, theirs))
    dice = 2 * len(first & second) / (len(first) + len(second))
    same_marks = {word for word in ours if len(word) < 3} == {word for word in theirs if len(word) < 3}
    return round((0.8 if same_marks else 0.45) * dice**2, 4)
