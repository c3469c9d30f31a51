"""Bringing a run's labels and the gold's to the same names."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from structsense.errors import ConfigError
from structsense.gold.records import GoldDocument
from structsense.quality.names import label_key, text_key
from structsense.quality.records import Prediction

LabelMap = Mapping[str, str | None]
"""From a label or a relation type to the one that it counts as. None leaves it out."""
Labelled = TypeVar("Labelled", GoldDocument, Prediction)

_MOST_NAMED = 8


def parse_label_map(text: str) -> LabelMap:
    """Read `BRAIN_REGION=anatomy,GENE=`."""
    pairs = [entry.partition("=") for entry in text.split(",") if entry.strip()]
    for name, sign, _ in pairs:
        if not (sign and name.strip()):
            raise ConfigError(f"'{name.strip()}' in the label map is not FROM=TO, or FROM= to leave it out.")
    return {name.strip(): target.strip() or None for name, _, target in pairs}


def labels_in(documents: Sequence[GoldDocument | Prediction]) -> Counter[str]:
    return Counter(mention.label for document in documents for mention in document.mentions)


def relation_types_in(documents: Sequence[GoldDocument | Prediction]) -> Counter[str]:
    return Counter(relation.relation for document in documents for relation in document.relations)


def renamed(documents: Sequence[Labelled], label_map: LabelMap) -> list[Labelled]:
    names = {label_key(name): target for name, target in label_map.items()}

    def rename(document: Labelled) -> Labelled:
        mentions = [(m, names.get(label_key(m.label), m.label)) for m in document.mentions]
        relations = [(r, names.get(label_key(r.relation), r.relation)) for r in document.relations]
        return replace(
            document,
            mentions=tuple(m if name == m.label else replace(m, label=name) for m, name in mentions if name),
            relations=tuple(replace(r, relation=name) for r, name in relations if name),
        )

    return [rename(document) for document in documents] if names else list(documents)


def uncovered(gold: Sequence[GoldDocument], predictions: Sequence[Prediction]) -> Counter[str]:
    """Count the predicted labels and relation types that the gold never uses."""
    found: Counter[str] = Counter()
    for names_in in (labels_in, relation_types_in):
        if known := set(map(label_key, names_in(gold))):
            found.update(
                {name: n for name, n in names_in(predictions).items() if label_key(name) not in known}
            )
    return found


def uncovered_note(
    names: Counter[str], gold: Sequence[GoldDocument], predictions: Sequence[Prediction], *, is_left_out: bool
) -> str:
    listed = ", ".join(f"{name} ({count:,})" for name, count in names.most_common(_MOST_NAMED))
    listed += f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    if is_left_out:
        note = f"Left out, as the gold never uses them: {listed}."
    else:
        note = f"Counted as wrong, as the gold never uses them: {listed}. --gold_labels_only leaves them out."
    if likely := _likely_map(names, gold, predictions):
        note += f" Some look like the gold's under other names: --label_map '{likely}'"
    return note


def _likely_map(names: Counter[str], gold: Sequence[GoldDocument], predictions: Sequence[Prediction]) -> str:
    """Pair each unknown label with the gold's label for a good part of the same mentions."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for document, prediction in zip(gold, predictions, strict=True):
        known = {text_key(mention.text): mention.label for mention in document.mentions}
        for mention in prediction.mentions:
            if mention.label in names and (label := known.get(text_key(mention.text))):
                votes[mention.label][label] += 1
    best = [
        (name, *votes[name].most_common(1)[0]) for name, _ in names.most_common(_MOST_NAMED) if votes[name]
    ]
    return ",".join(f"{name}={label}" for name, label, count in best if count >= names[name] / 4)
