"""Turning candidates' features into each concept's chance of being right."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from structsense.ontology.features import Features
from structsense.search.arrays import Array

FIXED_WEIGHTS = {"outranked": -8.0, "symbol_as_word": -6.0, "spelt_out": 3.0}
"""Rules, not fitted: a name equal to the term comes first, CAT is no cat, and the sentence can explain PC."""


@dataclass(frozen=True)
class Ranker:
    """A conditional logit model. `evaluation/mapping/fit.py` writes `ranker.json`."""

    weights: dict[str, float]
    bias: float
    threshold: float
    """The lowest score that is given as an answer by default."""

    def logits(self, features: Features) -> Array:
        # A matrix product would make the last digits, and so ties, depend on the rest of the batch.
        logits = np.full(len(features["fit"]), self.bias)
        for name, weight in (self.weights | FIXED_WEIGHTS).items():
            logits += weight * features[name]
        return logits


@cache
def shipped_ranker() -> Ranker:
    stored = json.loads((files(__package__) / "ranker.json").read_bytes())
    return Ranker(stored["weights"], stored["bias"], stored["threshold"])


def chances(terms: Array, concepts: Array, logits: Array) -> tuple[Array, Array]:
    """Let each term's concepts, by their best names, compete with each other and with "none of these".

    Return the winning candidate of every concept, by term and then best first, and its chance.
    """
    order = np.lexsort((-logits, terms))
    keys = terms[order] * (int(concepts.max()) + 1) + concepts[order]
    winners = order[np.sort(np.unique(keys, return_index=True)[1])]
    odds = np.exp(np.clip(logits[winners], -50, 50))
    return winners, odds / (1 + np.bincount(terms[winners], odds))[terms[winners]]
