"""Logistic regression, small enough to train while the user waits."""

from dataclasses import dataclass

import numpy as np

from structsense.search.arrays import Array

_STEPS = 60
_RATE = 0.05
_MOMENTUM, _SMOOTHING = 0.8, 0.99


@dataclass(frozen=True)
class Classifier:
    weights: Array
    offsets: Array

    @classmethod
    def fit(cls, features: Array, classes: Array, count: int, penalty: float) -> "Classifier":
        """Take a fixed number of Adam steps from zero, so that the same cases give the same weights."""
        centre = features.mean(axis=0)
        inputs = np.hstack([features - centre, np.ones((len(features), 1), np.float32)])
        wanted = np.eye(count, dtype=np.float32)[classes]
        weights, mean, square = np.zeros((3, inputs.shape[1], count), np.float32)
        for step in range(1, _STEPS + 1):
            gradient = inputs.T @ (softmax(inputs @ weights) - wanted)
            gradient[:-1] += penalty * weights[:-1]
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _SMOOTHING) * (gradient**2 - square)
            weights -= (
                _RATE * mean / (1 - _MOMENTUM**step) / (np.sqrt(square / (1 - _SMOOTHING**step)) + 1e-6)
            )
        return cls(weights[:-1], weights[-1] - centre @ weights[:-1])

    def scores(self, features: Array) -> Array:
        """Return log-odds, a row for each row of features."""
        scores: Array = features @ self.weights + self.offsets
        return scores


def softmax(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    chances: Array = powers / powers.sum(axis=-1, keepdims=True)
    return chances
