"""Protocols that ask how well single characters are proposed or segmented."""

import cv2
import numpy as np

from textspot.metrics.annotations import GroundTruth, Prediction
from textspot.metrics.overlap import Overlaps, upright_boxes
from textspot.metrics.totals import MatchCounts

MIN_CELL_HEIGHT = 0.4
MIN_SKELETON_COVER = 0.9
MAX_SPILL = 5.0


def candidate_recall(truth: GroundTruth, found: Prediction, cells: bool = True) -> MatchCounts:
    """Characters that some candidate's box matches with IoU > 0.5 (Diaz-Escobar 2019, eq. 13).

    ICDAR 2003 gives each character a cell as tall as its word, which a tight box round an "a" cannot
    match. With `cells`, the label is first trimmed to the candidate's rows, but to no less than 40%
    of its height.
    """
    assert found.candidates is not None
    candidates = np.asarray(found.candidates, float).reshape(-1, 4)
    chars = [char for label in truth.labels if not label.ignore for char in label.chars if char.text != " "]
    recalled, useful = 0, np.zeros(len(candidates), bool)
    for box in upright_boxes(chars):
        overlaps = Overlaps.of_boxes(box[None], candidates)
        width, height = box[2:] - box[:2]
        rows = np.minimum(candidates[:, 3], box[3]) - np.maximum(candidates[:, 1], box[1])
        area = width * np.maximum(rows, MIN_CELL_HEIGHT * height) if cells else width * height
        matches = overlaps.share_of(area + overlaps.results - overlaps.shared)[0] > 0.5
        recalled += bool(matches.any())
        useful |= matches
    return MatchCounts(recalled, len(chars), int(useful.sum()), len(candidates))


def pixel(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """Diaz-Escobar 2019, eq. 15 and 16."""
    true, marked = (mask != 0 for mask in _masks(truth, found))
    shared = int((true & marked).sum())
    return MatchCounts(shared, int(true.sum()), shared, int(marked.sum()))


def atom(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """Clavelli et al. 2010: one component covers 90% of a character's skeleton, and spills over it by
    at most half its stroke width or 5 pixels."""
    from scipy import ndimage
    from skimage.morphology import skeletonize

    true, marked = (_components(mask) for mask in _masks(truth, found))
    areas, matched = np.bincount(marked.ravel()), set()
    margin = int(MAX_SPILL) + 1
    true, marked = np.pad(true, margin), np.pad(marked, margin)
    for number, (rows, columns) in enumerate(ndimage.find_objects(true), 1):
        window = np.s_[
            rows.start - margin : rows.stop + margin, columns.start - margin : columns.stop + margin
        ]
        ink = true[window] == number
        under_skeleton = marked[window][skeletonize(ink)]
        best = int(np.bincount(under_skeleton, minlength=1).argmax())
        if best and np.mean(under_skeleton == best) >= MIN_SKELETON_COVER:
            near = _distance_inside(~ink) <= min(MAX_SPILL, _distance_inside(ink).max())
            if (marked[window][near] == best).sum() == areas[best]:
                matched.add(best)
    return MatchCounts(len(matched), int(true.max()), len(matched), len(areas) - 1)


def detection_rate(truth: GroundTruth, found: Prediction, threshold: float = 0.5) -> MatchCounts:
    """CVL OCR DB (Ikica 2013, §2.6.3): the component that shares most with a character covers more than
    `threshold` of it, and their areas are in a ratio above `threshold`."""
    from scipy.sparse import coo_array

    true, marked = (_components(mask) for mask in _masks(truth, found))
    true_areas, areas = np.bincount(true.ravel()), np.bincount(marked.ravel())
    both = (true > 0) & (marked > 0)
    shared = coo_array(
        (np.ones(both.sum()), (true[both], marked[both])), (len(true_areas), len(areas))
    ).tocsr()
    best = shared.argmax(axis=1).ravel()
    alike = np.minimum(true_areas, areas[best]) > threshold * np.maximum(true_areas, areas[best])
    hits = alike & (shared.max(axis=1).toarray().ravel() > threshold * true_areas)
    return MatchCounts(int(hits.sum()), len(true_areas) - 1, len(set(best[hits])), len(areas) - 1)


def _masks(truth: GroundTruth, found: Prediction) -> tuple[np.ndarray, np.ndarray]:
    assert truth.mask is not None and found.mask is not None
    return truth.mask, found.mask


def _components(mask: np.ndarray) -> np.ndarray:
    """Touching pixels of one value, so that numbered characters stay apart."""
    from skimage.measure import label

    return label(mask, connectivity=2)


def _distance_inside(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
