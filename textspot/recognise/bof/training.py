"""The steps from training characters to the reader's weights. None holds more than a bounded sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textspot.datasets.examples import draw
from textspot.errors import UsageError
from textspot.recognise.bof import bag, decoding
from textspot.recognise.bof.classifier import NOT_A_CHARACTER, UNIT, class_table, project
from textspot.recognise.bof.svm import Svm, export_svm
from textspot.stages import Arrays

_VOCABULARY_PATCHES = 6000
_KMEANS_STEP = 4096
_PROJECTION_ROWS_PER_CLASS = 150
# The class of non-characters is far more varied than any other, and gets this many times their rows.
_CLUTTER_SHARE = 12
_SHARPNESSES = np.arange(1.5, 8.1, 0.5)


@dataclass(frozen=True)
class SvmParams:
    """A higher `gamma` or `C` follows the examples more closely, and generalises less."""

    gamma: float = 1.7
    C: float = 5.0


def describe(characters: Arrays) -> Arrays:
    return bag.describe(characters["patches"])


def fit_vocabulary(described: Sequence[Arrays], size: int, seed: int) -> Arrays:
    """k-means, streamed over an equal share of each batch."""
    from sklearn.cluster import MiniBatchKMeans

    rng, means = np.random.default_rng(seed), MiniBatchKMeans(size, random_state=seed, n_init=1)
    waiting = np.empty((0, bag.DESCRIPTOR), np.float32)
    for batch in described:
        contour = batch["contour"]
        rows = rng.permutation(len(contour))[: max(_VOCABULARY_PATCHES // len(described), 20)]
        vectors, _ = bag.descriptors({"cells": batch["cells"][rows], "contour": contour[rows]})
        waiting = rng.permutation(np.concatenate([waiting, vectors]))
        while len(waiting) >= _KMEANS_STEP:
            means.partial_fit(waiting[:_KMEANS_STEP])
            waiting = waiting[_KMEANS_STEP:]
    if len(waiting) >= size:
        means.partial_fit(waiting)
    if not hasattr(means, "cluster_centers_"):
        raise UsageError("too few characters to train `bof` on; give more data, or more --scenes")
    return {"vocabulary": means.cluster_centers_.astype(np.float16)}


def encode_histograms(characters: Arrays, described: Arrays, vocabulary: Arrays, classes: int) -> Arrays:
    histograms = bag.histograms(described, vocabulary["vocabulary"])
    return {
        "histograms": histograms,
        "shapes": characters["shapes"],
        "label": class_table(classes)[characters["label"]],
    }


def fit_pca(counted: Sequence[Arrays], size: int, seed: int) -> Arrays:
    """The principal axes of the histograms, a byte to each entry."""
    from sklearn.decomposition import PCA

    rows = draw(counted, ["histograms"], by="label", limit=_PROJECTION_ROWS_PER_CLASS, seed=seed)[
        "histograms"
    ]
    analysis = PCA(min(size, len(rows)), svd_solver="randomized", random_state=seed).fit(
        rows.astype(np.float32)
    )
    scales = np.abs(analysis.components_).max(1) / 127
    axes = np.rint(analysis.components_.T / scales).astype(np.int8)
    return {"axes": axes, "scales": scales, "centre": analysis.mean_ @ axes * scales}


def reduce(counted: Arrays, projection: Arrays) -> Arrays:
    return {
        "features": project(counted["histograms"], counted["shapes"], projection),
        "label": counted["label"],
    }


def score_svm_params(reduced: Sequence[Arrays], params: SvmParams, limit: int, seed: int) -> Arrays:
    """Fit on some batches and measure the `loss` on the others, at the best `sharpness`."""
    halves = (reduced[::2], reduced[1::2]) if len(reduced) > 1 else (reduced, reduced)
    svm = Svm(_fit(halves[0], params, limit, seed))
    features, labels = _rows(halves[1], max(limit // 3, 1), seed + 1)
    known = np.isin(labels, svm.classes)
    decisions, truth = svm.decision_function(features[known]), np.searchsorted(svm.classes, labels[known])
    losses = [
        -np.log(svm.coupled(decisions, sharpness)[np.arange(len(truth)), truth] + 1e-4).sum()
        / max(len(truth), 1)
        for sharpness in _SHARPNESSES
    ]
    return {"loss": np.array([min(losses)]), "sharpness": _SHARPNESSES[[np.argmin(losses)]]}


def fit_best(
    reduced: Sequence[Arrays], grid: Sequence[SvmParams], trials: Sequence[Arrays], limit: int, seed: int
) -> Arrays:
    losses = np.array([trial["loss"][0] for trial in trials])
    best = int(losses.argmin())
    return {
        **_fit(reduced, grid[best], limit, seed),
        "sharpness": trials[best]["sharpness"],
        "losses": losses,
    }


def weights(
    svm: Arrays, vocabulary: Arrays, projection: Arrays, characters: Sequence[Arrays], classes: int
) -> Arrays:
    words = (word for batch in characters for word in batch["words"].tobytes().decode().split())
    return {
        **svm,
        **vocabulary,
        **projection,
        "pairs": decoding.count_pairs(words),
        "class_table": class_table(classes),
    }


def _rows(reduced: Sequence[Arrays], limit: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    limits = {NOT_A_CHARACTER: _CLUTTER_SHARE * limit}
    rows = draw(reduced, ["features"], by="label", limit=limit, seed=seed, other_limits=limits)
    return rows["features"], rows["label"]


def _fit(reduced: Sequence[Arrays], params: SvmParams, limit: int, seed: int) -> Arrays:
    from sklearn.svm import SVC

    features, labels = _rows(reduced, limit, seed)
    if len(np.unique(labels)) < 2:
        raise UsageError("`bof` needs examples of at least two characters; give more data, or more --scenes")
    return export_svm(
        SVC(C=params.C, gamma=params.gamma / UNIT**2, tol=0.01, cache_size=300).fit(features, labels)
    )
