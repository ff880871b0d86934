"""The steps that learn the two dictionaries, and the examples for the classifier of their responses."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from textspot import geometry
from textspot.datasets.examples import draw, unpack
from textspot.detect.regions.boosting import Trees, as_features
from textspot.detect.regions.candidates import build_pyramid, log_grey
from textspot.detect.sparse.coding import CELL, PATCH, pooled_responses, standardised
from textspot.errors import UsageError
from textspot.stages import Arrays

ATOMS = 64
# A text atom is dropped if it lies nearer than this to a background atom; but this many always stay.
MIN_DISTANCE, MIN_ATOMS = 5.0, 24
# A word is text at the pyramid's levels where it is this many pixels tall.
HEIGHTS = 9, 26
# Of each class, from each level of a scene.
_PATCHES, _CELLS = 40, 60
# Flat patches would fill the background's dictionary with noise.
_MIN_DEVIATION = 6.0
_PLOTTED = 400


def cut_patches(scenes: Arrays, seed: Sequence[int]) -> Arrays:
    """Standardised patches, each with its `label`: 1 for text, 0 for background."""
    rng = np.random.default_rng(seed)
    patches, labels = [np.empty((0, PATCH**2), np.float32)], [np.empty(0, np.int8)]
    for grey, truth in _levels(scenes):
        if min(grey.shape) > PATCH:
            windows = sliding_window_view(grey, (PATCH, PATCH))
            centres = truth[PATCH // 2 :: 2, PATCH // 2 :: 2][: len(windows) // 2, : windows.shape[1] // 2]
            rows, columns = _some_of_each(rng, centres, _PATCHES)
            cut = windows[2 * rows, 2 * columns].reshape(-1, PATCH**2)
            textured = cut.std(1) > _MIN_DEVIATION
            patches.append(standardised(cut[textured]))
            labels.append(centres[rows, columns][textured])
    return {"patch": np.concatenate(patches).astype(np.float16), "label": np.concatenate(labels)}


def dictionary(batches: Sequence[Arrays], label: int, limit: int, seed: int) -> Arrays:
    """The k-means centres of one class of patches, standardised."""
    from sklearn.cluster import MiniBatchKMeans

    rows = draw(batches, ["patch"], by="label", limit=limit, seed=seed)
    patches = rows["patch"][rows["label"] == label].astype(np.float32)
    if len(patches) < ATOMS:
        raise UsageError(f"sparse needs {ATOMS} patches each of text and background; give it more scenes")
    centres = (
        MiniBatchKMeans(ATOMS, batch_size=4096, n_init=1, random_state=seed).fit(patches).cluster_centers_
    )
    return {"atoms": standardised(centres, 1e-6).astype(np.float16)}


def prune(text: Arrays, background: Arrays) -> Arrays:
    """Both dictionaries, and which text atoms are `kept`."""
    ours, theirs = text["atoms"].astype(np.float32), background["atoms"].astype(np.float32)
    distances = np.linalg.norm(ours[:, None] - theirs, axis=2).min(1)
    kept = distances >= min(MIN_DISTANCE, np.sort(distances)[-MIN_ATOMS])
    return {"text": text["atoms"], "background": background["atoms"], "kept": kept}


def sample_responses(scenes: Arrays, atoms: Arrays, seed: Sequence[int]) -> Arrays:
    rng, kept = np.random.default_rng(seed), atoms["text"][atoms["kept"]].astype(np.float32)
    values, labels = [], []
    for grey, truth in _levels(scenes):
        centres = truth[CELL // 2 :: CELL, CELL // 2 :: CELL]
        responses = pooled_responses(grey, kept)[: centres.shape[0], : centres.shape[1]]
        # Most of the background is blank, and teaches little.
        dull = (centres == 0) & (rng.random(centres.shape) * 3 > responses[..., len(kept)] - 1)
        chosen = _some_of_each(rng, np.where(dull, -1, centres), _CELLS)
        values.append(responses[chosen])
        labels.append(centres[chosen])
    return {"features": as_features(np.concatenate(values)), "label": np.concatenate(labels)}


def coder(atoms: Arrays, trees: Arrays, responses: Sequence[Arrays]) -> Arrays:
    """All that the proposer needs, and for the report some responses on their first three principal axes."""
    from sklearn.decomposition import PCA

    rows = draw(responses, ["features"], by="label", limit=_PLOTTED, seed=0)
    count = int(atoms["kept"].sum())
    points = PCA(3, random_state=0).fit_transform(rows["features"][:, count + 1 :][:, :count].astype(float))
    return {
        **atoms,
        **Trees(trees).arrays,
        "points": points.astype(np.float16),
        "is_text": rows["label"] == 1,
    }


def _levels(scenes: Arrays) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each level's log grey, and where it is text of the right size (1), other text (-1) or neither (0)."""
    for scene in unpack(scenes, ["image", "polygon"]):
        for level, image in enumerate(build_pyramid(scene["image"])):
            truth, polygons = np.zeros(image.shape[:2], np.int8), scene["polygon"] / 2**level
            for polygon in polygons:
                cv2.fillConvexPoly(truth, geometry.portion(polygon, 0, 1, -0.3, 1.3).astype(np.int32), -1)
            for polygon in polygons:
                if HEIGHTS[0] <= min(geometry.size_of(polygon)) <= HEIGHTS[1]:
                    cv2.fillConvexPoly(truth, polygon.astype(np.int32), 1)
            yield log_grey(image), truth


def _some_of_each(rng: Generator, truth: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    places = [np.flatnonzero(truth == label) for label in (0, 1)]
    chosen = [rng.choice(own, min(count, len(own)), replace=False) for own in places]
    return np.unravel_index(np.concatenate(chosen), truth.shape)
