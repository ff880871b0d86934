"""Fitting a classifier on each fold, and choosing among settings by how each does on the other fold."""

from collections.abc import Sequence

import numpy as np

from textspot.datasets.examples import draw
from textspot.detect.regions.boosting import Boosting, Trees, constant_trees, export_trees, fit_classifier
from textspot.stages import Arrays

FOLDS = 2


def fit(
    batches: Sequence[Arrays], held_out: Sequence[Arrays], fold: int, setting: Boosting, limit: int, seed: int
) -> Arrays:
    """Trees from at most `limit` rows of each class, and their mean logistic `loss` on the held-out rows."""
    values, labels = _rows(batches, limit, seed)
    if len(set(labels.tolist())) < 2:
        trees = constant_trees(
            np.log((labels.sum() + 1) / ((labels == 0).sum() + 1)), setting.max_depth, fold
        )
    else:
        trees = export_trees(fit_classifier(values, labels, setting, seed), fold)
    values, labels = _rows(held_out, limit // 4, seed)
    losses = np.logaddexp(0, Trees(trees).log_odds(values) * (1 - 2 * labels))
    return {**trees, "loss": np.array([losses.sum() / max(len(losses), 1)])}


def choose(fits: Sequence[Arrays]) -> Arrays:
    """The trees of the best setting. `fits` holds each setting's folds in turn."""
    losses = np.array([fit["loss"][0] for fit in fits]).reshape(-1, FOLDS).mean(1)
    best = FOLDS * int(losses.argmin())
    return {**Trees.joined([fits[best + fold] for fold in range(FOLDS)]).arrays, "losses": losses}


def weights(feature_set: int, learnt: Arrays | None = None, **classifiers: Arrays) -> Arrays:
    finder = {f"finder_{name}": array for name, array in (learnt or {}).items()}
    return {"feature_set": np.array([feature_set]), **finder} | {
        f"{name}_{part}": array
        for name, trees in classifiers.items()
        for part, array in Trees(trees).arrays.items()
    }


def _rows(batches: Sequence[Arrays], limit: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    filled = [batch for batch in batches if len(batch["label"])]
    if not filled:
        return np.empty((0, 1), np.float16), np.empty(0, np.int8)
    rows = draw(filled, ["features"], by="label", limit=limit, seed=seed)
    return rows["features"], rows["label"]
