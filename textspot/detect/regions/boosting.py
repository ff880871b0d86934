"""Gentle AdaBoost on small trees (Friedman et al. 2000): fitted by scikit-learn, run from plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textspot.jit import njit
from textspot.stages import Arrays

_NAMES = ("feature", "threshold", "leaf", "fold")
_BLOCK = 256


@dataclass(frozen=True)
class Boosting:
    """Deeper trees see more interplay between features; more trees at a lower rate fit more smoothly.
    Both cost time at every photo. The names are scikit-learn's.
    """

    max_depth: int = 6
    n_estimators: int = 120
    learning_rate: float = 0.15
    min_samples_leaf: int = 30


class Trees:
    """Complete binary trees, in rows. Each was fitted on one `fold` of the data, and the folds vote."""

    def __init__(self, arrays: Arrays, prefix: str = "") -> None:
        self.arrays = {name: np.asarray(arrays[prefix + name]) for name in _NAMES}
        self._threshold = _in_order(self.arrays["threshold"])
        self._leaf = self.arrays["leaf"].astype(np.float32) * 2 / len(set(self.arrays["fold"].tolist()))

    @classmethod
    def joined(cls, parts: Sequence[Arrays]) -> "Trees":
        return cls({name: np.concatenate([part[name] for part in parts]) for name in _NAMES})

    def unseen_by(self, fold: int) -> "Trees":
        """The trees that never saw `fold`, whose scores there are as good as on new photos and no better."""
        others = self.arrays["fold"] != fold
        return Trees({name: array[others] for name, array in self.arrays.items()})

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        count = len(features)
        columns = np.zeros((features.shape[1], count + -count % _BLOCK), np.int16)
        columns[:, :count] = _in_order(as_features(features)).T
        return _sum_leaves(columns, self.arrays["feature"], self._threshold, self._leaf)[:count]


def as_features(features: np.ndarray) -> np.ndarray:
    """Features are stored, and so always judged, as float16."""
    return features if features.dtype == np.float16 else np.clip(features, -6e4, 6e4).astype(np.float16)


def _in_order(values: np.ndarray) -> np.ndarray:
    """Whole numbers that compare as these float16 do."""
    bits = values.view(np.int16)
    return np.sign(bits) * (bits & 0x7FFF)


def fit_classifier(features: np.ndarray, labels: np.ndarray, setting: Boosting, seed: int = 0) -> Any:
    """Newton steps on the exponential loss are Gentle AdaBoost; histograms make them fast."""
    from sklearn._loss.loss import ExponentialLoss
    from sklearn.ensemble import HistGradientBoostingClassifier

    classifier = HistGradientBoostingClassifier(
        loss=ExponentialLoss(),
        learning_rate=setting.learning_rate,
        max_iter=setting.n_estimators,
        max_depth=setting.max_depth,
        max_leaf_nodes=None,
        min_samples_leaf=setting.min_samples_leaf,
        l2_regularization=10.0,
        max_features=0.4,
        max_bins=127,
        early_stopping=False,
        random_state=seed,
    )
    return classifier.fit(as_features(features).astype(np.float32), labels)


def export_trees(classifier: Any, fold: int = 0) -> Arrays:
    """Arrays for `Trees`, whose log-odds are twice the classifier's `decision_function`."""
    max_depth, count = classifier.max_depth, len(classifier._predictors)
    feature = np.zeros((count, 2**max_depth - 1), np.uint8)
    threshold = np.zeros(feature.shape)
    leaf = np.zeros((count, 2**max_depth))
    for tree, (predictor,) in enumerate(classifier._predictors):
        nodes, at = predictor.nodes, np.zeros(1, int)
        for level in range(max_depth):
            here, row = nodes[at], slice(2**level - 1, 2 ** (level + 1) - 1)
            feature[tree, row], threshold[tree, row] = here["feature_idx"], here["num_threshold"]
            # A leaf above the last level stands for both its children.
            at = np.where(here["is_leaf"], at, [here["left"], here["right"]]).T.ravel()
        leaf[tree] = nodes[at]["value"] + classifier._baseline_prediction.item() / count
    rounded = as_features(threshold)
    rounded = np.where(rounded > threshold, np.nextafter(rounded, np.float16(-np.inf)), rounded)
    folds = np.full(count, fold, np.uint8)
    return {"feature": feature, "threshold": rounded, "leaf": leaf.astype(np.float16), "fold": folds}


def constant_trees(log_odds: float, max_depth: int, fold: int) -> Arrays:
    """What there is to learn from examples of one class."""
    return {
        "feature": np.zeros((1, 2**max_depth - 1), np.uint8),
        "threshold": np.zeros((1, 2**max_depth - 1), np.float16),
        "leaf": np.full((1, 2**max_depth), log_odds / 2, np.float16),
        "fold": np.full(1, fold, np.uint8),
    }


@njit(nogil=True)
def _sum_leaves(
    columns: np.ndarray, feature: np.ndarray, threshold: np.ndarray, leaf: np.ndarray
) -> np.ndarray:
    """`columns` has a row for each feature, and whole blocks of samples."""
    total = np.zeros(columns.shape[1], np.float32)
    inner = feature.shape[1]
    node = np.empty(_BLOCK, np.int16)
    for first in range(0, len(total), _BLOCK):
        block, sums = columns[:, first : first + _BLOCK].copy(), total[first : first + _BLOCK]
        for tree in range(len(feature)):
            node[:] = 0
            # Asking every sample at every node is ten times the work, but it runs in vector registers.
            for at in range(inner):
                row, limit = feature[tree, at], threshold[tree, at]
                here, left, right = np.int16(at), np.int16(2 * at + 1), np.int16(2 * at + 2)
                for sample in range(_BLOCK):
                    child = right if block[row, sample] > limit else left
                    node[sample] = child if node[sample] == here else node[sample]
            for sample in range(_BLOCK):
                sums[sample] += leaf[tree, np.uint16(node[sample] - inner)]
    return total
