"""Turning candidates' features into each concept's chance of being right."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from structsense.ontology.features import Features
from structsense.search.arrays import Array


@dataclass(frozen=True)
class Ranker:
    """A linear score plus one small hidden layer. `evaluation/mapping/fit.py` writes the weights."""

    features: list[str]
    linear: Array
    """A weight for each feature, then the bias."""
    hidden: Array
    """The same, with a row for each hidden unit."""
    output: Array
    threshold: float
    """The lowest score that is given as an answer by default."""

    def logits(self, features: Features) -> Array:
        rows = np.ones((len(features[self.features[0]]), len(self.features) + 1))
        for column, name in enumerate(self.features):
            rows[:, column] = features[name]
        # einsum adds up each row in one order; a matrix product's last digits depend on the batch.
        units = np.maximum(np.einsum("ij,kj->ik", rows, self.hidden), 0)
        logits: Array = np.einsum("ij,j->i", rows, self.linear) + np.einsum("ik,k->i", units, self.output)
        return logits


@cache
def shipped_ranker() -> Ranker:
    stored = json.loads((files(__package__) / "ranker.json").read_bytes())
    weights = (np.array(stored[part]) for part in ("linear", "hidden", "output"))
    linear, hidden, output = weights
    return Ranker(stored["features"], linear, hidden, output, stored["threshold"])


def chances(terms: Array, concepts: Array, logits: Array) -> tuple[Array, Array]:
    """Let each term's concepts, by their best names, compete with each other and with "none of these".

    Return the winning candidate of every concept, by term and then best first, and its chance.
    """
    order = np.lexsort((-logits, terms))
    keys = terms[order] * (int(concepts.max()) + 1) + concepts[order]
    winners = order[np.sort(np.unique(keys, return_index=True)[1])]
    odds = np.exp(np.clip(logits[winners], -50, 50))
    return winners, odds / (1 + np.bincount(terms[winners], odds))[terms[winners]]
