"""The three clusterings of Rojas and Aracena (2013). Each gives a cluster's number for every point."""

from collections.abc import Callable

import numpy as np

CLUSTERS = 5
FUZZINESS = 2.0
# In pixels of a 640×480 photo.
BANDWIDTH = 50.0
_ROUNDS = 50


def k_means(points: np.ndarray, count: int = CLUSTERS) -> np.ndarray:
    """With city-block distance, for which the best centre is the median."""
    centres = _spread_out(points, count)
    for _ in range(_ROUNDS):
        labels = np.abs(points[:, None] - centres).sum(2).argmin(1)
        moved = np.array([np.median(points[labels == label], 0) for label in np.unique(labels)])
        if np.array_equal(moved, centres):
            break
        centres = moved
    return labels


def fuzzy_c_means(points: np.ndarray, count: int = CLUSTERS, fuzziness: float = FUZZINESS) -> np.ndarray:
    """Each point goes to the cluster that it belongs to most."""
    centres = _spread_out(points, count)
    for _ in range(_ROUNDS):
        nearness = (_distances(points, centres) + 1e-6) ** (-2 / (fuzziness - 1))
        weights = (nearness / nearness.sum(1, keepdims=True)) ** fuzziness
        centres = weights.T @ points / weights.sum(0)[:, None]
    return weights.argmax(1)


def mean_shift(points: np.ndarray, bandwidth: float = BANDWIDTH) -> np.ndarray:
    """With a flat kernel. A mode within half the bandwidth of a denser one joins it."""
    modes = points
    for _ in range(_ROUNDS):
        near = _distances(modes, points) <= bandwidth
        moved = near @ points / near.sum(1, keepdims=True)
        if np.allclose(moved, modes):
            break
        modes = moved
    is_close = _distances(modes, modes) <= bandwidth / 2
    return np.unique((is_close * near.sum(1)).argmax(1), return_inverse=True)[1]


CLUSTERINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean-shift": mean_shift,
    "k-means": k_means,
    "fuzzy-c-means": fuzzy_c_means,
}


def _distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.linalg.norm(some[:, None] - others, axis=2)


def _spread_out(points: np.ndarray, count: int) -> np.ndarray:
    """First centres without probability: the most central point, then each time the farthest."""
    chosen = [int(_distances(points, points).sum(1).argmin())]
    while len(chosen) < count and (gaps := _distances(points, points[chosen]).min(1)).any():
        chosen.append(int(gaps.argmax()))
    return points[chosen]
