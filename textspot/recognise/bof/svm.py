"""A one-against-one support vector machine with a Gaussian kernel, run from plain arrays."""

from typing import Any

import numpy as np

from textspot.stages import Arrays


def export_svm(machine: Any) -> Arrays:
    """The arrays of a scikit-learn `SVC` that was fitted on int8 values. Most coefficients are zero."""
    # For two classes alone, scikit-learn turns libsvm's signs round.
    sign = -1 if len(machine.classes_) == 2 else 1
    coefficients = sign * machine.dual_coef_.T
    return {
        "classes": machine.classes_.astype(np.int16),
        "support": machine.support_vectors_.astype(np.int8),
        "support_counts": machine.n_support_.astype(np.int32),
        "used": np.packbits(coefficients != 0, axis=1),
        "coefficients": coefficients[coefficients != 0].astype(np.float16),
        "intercepts": (sign * machine.intercept_).astype(np.float32),
        "gamma": np.array([machine.gamma], np.float32),
    }


class Svm:
    def __init__(self, arrays: Arrays) -> None:
        self.classes = arrays["classes"]
        count, self._gamma = len(self.classes), arrays["gamma"][0]
        support = arrays["support"].astype(np.float32)
        # With a column of ones and one of squared lengths beside the samples, one product gives the exponent.
        lengths = np.square(support).sum(1)
        self._support = self._gamma * np.column_stack([2 * support, -lengths, -np.ones_like(lengths)])
        used = np.unpackbits(arrays["used"], axis=1, count=count - 1).view(bool)
        self._coefficients = np.zeros(used.shape, np.float32)
        self._coefficients[used] = arrays["coefficients"]
        self._bounds = np.concatenate([[0], np.cumsum(arrays["support_counts"])]).tolist()
        self._intercepts = arrays["intercepts"]
        self._first, self._second = np.triu_indices(count, 1)

    def decision_function(self, samples: np.ndarray) -> np.ndarray:
        """A column for each pair of classes, positive for the first of the two."""
        values = samples.astype(np.float32)
        values = np.column_stack([values, np.ones(len(values), np.float32), np.square(values).sum(1)])
        count = len(self.classes)
        sums = np.empty((count, len(values), count - 1), np.float32)
        for own in range(count):
            rows = slice(self._bounds[own], self._bounds[own + 1])
            params = values @ self._support[rows].T
            np.matmul(np.exp(params, out=params), self._coefficients[rows], out=sums[own])
        first, second = self._first, self._second
        return (sums[first, :, second - 1] + sums[second, :, first]).T + self._intercepts

    def coupled(self, decisions: np.ndarray, sharpness: float) -> np.ndarray:
        """Class probabilities from the pairs' log-odds, `sharpness * decisions` (Price et al. 1994)."""
        count = len(self.classes)
        odds = np.exp(np.clip(np.float32(sharpness) * decisions.T, -30, 30))
        against = np.zeros((count, count, len(decisions)), np.float32)
        against[self._first, self._second], against[self._second, self._first] = 1 / odds, odds
        probabilities = 1 / (1 + against.sum(1).T)
        return probabilities / probabilities.sum(1, keepdims=True)
