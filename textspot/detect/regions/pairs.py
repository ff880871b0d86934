"""Neighbouring regions, and the recovery of characters that only their neighbours vouch for (§5.4.4)."""

import math

import numpy as np

from textspot.detect.regions.features import AREA, CORNERS, NORMALS, STROKE
from textspot.jit import njit

# A region with lower log-odds of being a character is not even tried as a neighbour.
MIN_NEIGHBOUR_SCORE = -4.0
# More than a page of the smallest readable print has.
_MAX_REGIONS = 30_000
_DUPLICATE_OVERLAP = 0.7
# Limits for a pair: lengths are in heights of the taller region, measured across their line.
_MAX_GAP = 1.6
_MIN_HEIGHT_RATIO = 0.35
_MAX_STROKE_RATIO = 3.5
_FEATURES = 24
_COSINE, _SINE = NORMALS.start, NORMALS.start + 1


def suppress_duplicates(outline: np.ndarray, props: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The regions worth pairing, best first, less those that nearly repeat a better one."""
    order = np.argsort(-score, kind="stable")[: min((score > MIN_NEIGHBOUR_SCORE).sum(), _MAX_REGIONS)]
    boxes = np.column_stack([outline[order].min(1), outline[order].max(1)])
    return order[_non_maximum_suppression(boxes, props[order])]


@njit(inline="always")
def same_polarity(props: np.ndarray, first: int, second: int) -> bool:
    """Whether two regions differ from their backgrounds in the same direction of colour."""
    agreement = 0.0
    for ink in range(3):
        agreement += (props[first, ink] - props[first, ink + 3]) * (
            props[second, ink] - props[second, ink + 3]
        )
    return agreement > 0


@njit(fastmath=True)
def extent(outline: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """The least and greatest projection of an outline on a direction."""
    low, high = 1e9, -1e9
    for corner in range(CORNERS):
        along = outline[corner, 0] * x + outline[corner, 1] * y
        low, high = min(low, along), max(high, along)
    return low, high


@njit(nogil=True, error_model="numpy")
def _non_maximum_suppression(boxes: np.ndarray, props: np.ndarray) -> np.ndarray:
    kept = np.ones(len(boxes), np.bool_)
    areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
    for better in range(len(boxes)):
        if not kept[better]:
            continue
        for other in range(better + 1, len(boxes)):
            width = min(boxes[better, 2], boxes[other, 2]) - max(boxes[better, 0], boxes[other, 0])
            height = min(boxes[better, 3], boxes[other, 3]) - max(boxes[better, 1], boxes[other, 1])
            shared = max(width, 0) * max(height, 0)
            if shared > _DUPLICATE_OVERLAP * (areas[better] + areas[other] - shared):
                kept[other] &= not same_polarity(props, better, other)
    return kept


@njit(nogil=True, error_model="numpy")
def neighbours(outline: np.ndarray, props: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair that could stand side by side on a line, and its features: eq. 67 to 72, and how the two
    align in the frame of the line through them. `score` must fall with the index.
    """
    count = len(outline)
    x, y = (outline[:, 0, 0] + outline[:, 8, 0]) / 2, (outline[:, 4, 1] + outline[:, 12, 1]) / 2
    size = np.maximum(outline[:, 0, 0] - outline[:, 8, 0], outline[:, 4, 1] - outline[:, 12, 1])
    pairs, features = np.empty((1024, 2), np.int32), np.empty((1024, _FEATURES), np.float32)
    found = 0
    for a in range(count):
        for b in range(a + 1, count):
            dx, dy = x[b] - x[a], y[b] - y[a]
            reach = 0.7 * (size[a] + size[b]) + 2.2 * min(size[a], size[b])
            if not 0 < dx * dx + dy * dy < reach * reach or not same_polarity(props, a, b):
                continue
            stroke_ratio = props[a, STROKE] / props[b, STROKE]
            if not 1 / _MAX_STROKE_RATIO < stroke_ratio < _MAX_STROKE_RATIO:
                continue
            distance = math.hypot(dx, dy)
            dx, dy = dx / distance, dy / distance
            (start_a, end_a), (start_b, end_b) = extent(outline[a], dx, dy), extent(outline[b], dx, dy)
            (top_a, bottom_a), (top_b, bottom_b) = extent(outline[a], -dy, dx), extent(outline[b], -dy, dx)
            width_a, width_b, gap = end_a - start_a, end_b - start_b, start_b - end_a
            height_a, height_b = bottom_a - top_a, bottom_b - top_b
            height = max(height_a, height_b)
            if not -0.5 * min(width_a, width_b) < gap < _MAX_GAP * height:
                continue
            if min(height_a, height_b) < _MIN_HEIGHT_RATIO * height:
                continue
            ink = background = contrast_a = contrast_b = 0.0
            for channel in range(3):
                ink += abs(props[a, channel] - props[b, channel])
                background += abs(props[a, channel + 3] - props[b, channel + 3])
                contrast_a += abs(props[a, channel] - props[a, channel + 3])
                contrast_b += abs(props[b, channel] - props[b, channel + 3])
            contrast = max(contrast_a, contrast_b) + 1
            hue = abs(props[a, 0] - props[a, 1] - props[b, 0] + props[b, 1])
            hue += abs(props[a, 2] - props[a, 1] - props[b, 2] + props[b, 1])
            cosine, sine = dx * dx - dy * dy, 2 * dx * dy
            if found == len(pairs):
                pairs, features = np.concatenate((pairs, pairs)), np.concatenate((features, features))
            pairs[found] = a, b
            features[found] = (
                np.float64(score[a]),
                np.float64(score[b]),
                np.float64(props[a, AREA] / props[b, AREA]),
                width_a * height_a / (width_b * height_b),
                np.float64(stroke_ratio),
                height_a / height_b,
                width_a / width_b,
                gap / height,
                gap / (props[a, STROKE] + props[b, STROKE]),
                distance / height,
                width_a / height_a,
                width_b / height_b,
                min(abs(top_a - top_b), abs(bottom_a - bottom_b)) / height,
                height,
                ink / contrast,
                background / contrast,
                hue / contrast,
                ink,
                contrast_a / (contrast_b + 1),
                np.float64(abs(dy)),
                np.float64(props[a, _COSINE] * cosine + props[a, _SINE] * sine),
                np.float64(props[b, _COSINE] * cosine + props[b, _SINE] * sine),
                props[a, STROKE] / height,
                np.float64(
                    min(abs(outline[a, 4, 1] - outline[b, 4, 1]), abs(outline[a, 12, 1] - outline[b, 12, 1]))
                )
                / height,
            )
            found += 1
    return pairs[:found], features[:found]


def recover(seeds: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Spread acceptance from the `seeds` (a mask) along `links`, until it reaches nothing new."""
    accepted = seeds.copy()
    while (open_ended := accepted[links[:, 0]] != accepted[links[:, 1]]).any():
        accepted[links[open_ended]] = True
    return accepted
