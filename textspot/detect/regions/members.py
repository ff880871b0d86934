"""A second pass over every region on a line, now that the line's height, stroke and colour are known.

It drops what only one neighbour vouched for, and finds missed letters, punctuation and the dots of i and j.
"""

import math

import numpy as np

from textspot.detect.regions.features import AREA, FEATURES, STROKE
from textspot.detect.regions.lines import Lines
from textspot.detect.regions.pairs import extent, same_polarity
from textspot.jit import njit
from textspot.stages import Arrays

# How far past its ends and edges a line looks, in heights.
_REACH, _ABOVE = 2.5, 0.95
_MAX_HEIGHT_RATIO = 2.2
_CONTEXT = 23
_OWN = [
    FEATURES.index(name)
    for name in (
        *(
            "level",
            "in_colour",
            "size",
            "cue_a",
            "aspect",
            "solidity",
            "holes",
            "convexity",
            "stroke_variance",
            "congruency",
        ),
        *("sharpness", "weak_contour", "ink_variance", "background_variance", "at_border"),
    )
]


def candidates(
    regions: Arrays, outline: np.ndarray, score: np.ndarray, lines: Lines
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of a line and a region that lies on it, line by line, and the features of each row."""
    rows, context = _in_bands(outline, regions["traits"], score, *lines[:4])
    return rows, np.column_stack([context, regions["features"][rows[:, 1]][:, _OWN]])


@njit(error_model="numpy")
def _usual(values: np.ndarray, weights: np.ndarray) -> float:
    """The weighted median."""
    remaining = weights.sum() / 2
    taken = -np.inf
    while remaining > 0 and taken < values.max():
        least = np.inf
        for value in values:
            least = min(least, value) if value > taken else least
        for index in range(values.size):
            remaining -= weights[index] * (values[index] == least)
        taken = least
    return taken


@njit(nogil=True, error_model="numpy")
def _in_bands(
    outline: np.ndarray,
    props: np.ndarray,
    score: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    along: np.ndarray,
    support: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    x, y = (outline[:, 0, 0] + outline[:, 8, 0]) / 2, (outline[:, 4, 1] + outline[:, 12, 1]) / 2
    rows, features = np.empty((1024, 2), np.int64), np.empty((1024, _CONTEXT), np.float32)
    found = 0
    for line in range(len(along)):
        own, cosine, sine = members[starts[line] : starts[line + 1]], along[line, 0], along[line, 1]
        # Rows: left, right, top, bottom, stroke, and the ink's and the background's colour.
        known, trust = np.empty((11, own.size)), np.empty(own.size)
        for index, member in enumerate(own):
            known[0, index], known[1, index] = extent(outline[member], cosine, sine)
            known[2, index], known[3, index] = extent(outline[member], -sine, cosine)
            known[4, index], trust[index] = props[member, STROKE], 1 / (1 + math.exp(-score[member] / 2))
            for channel in range(6):
                known[5 + channel, index] = props[member, channel]
        usual = np.array([_usual(known[row], trust) for row in range(11)])
        start, end, top, bottom = known[0].min(), known[1].max(), usual[2], usual[3]
        height, leader, contrast = max(bottom - top, 3.0), own[trust.argmax()], 1.0
        for channel in range(3):
            contrast += abs(usual[5 + channel] - usual[8 + channel])

        for region in range(len(outline)):
            u, v = x[region] * cosine + y[region] * sine, y[region] * cosine - x[region] * sine
            if (
                abs(v - (top + bottom) / 2) > _ABOVE * height
                or not -_REACH * height < u - start < end - start + _REACH * height
            ):
                continue
            left, right = extent(outline[region], cosine, sine)
            upper, lower = extent(outline[region], -sine, cosine)
            if lower - upper > _MAX_HEIGHT_RATIO * height or not same_polarity(props, region, leader):
                continue
            nearest, gap, covered, competitor, chained = -1, 9 * height, 0.0, -9.0, -1.0
            for index in range(own.size):
                apart = max(known[0, index] - right, left - known[1, index])
                if own[index] == region:
                    chained = support[starts[line] + index]
                elif apart < -0.5 * min(right - left, known[1, index] - known[0, index]):
                    covered, competitor = covered + 1, max(competitor, score[own[index]])
                elif apart < gap:
                    nearest, gap = index, apart
            near = usual if nearest < 0 else known[:, nearest].copy()
            ink = background = near_ink = own_contrast = 0.0
            for channel in range(3):
                ink += abs(props[region, channel] - usual[5 + channel])
                background += abs(props[region, channel + 3] - usual[8 + channel])
                near_ink += abs(props[region, channel] - near[5 + channel])
                own_contrast += abs(props[region, channel] - props[region, channel + 3])
            if found == len(rows):
                rows, features = np.concatenate((rows, rows)), np.concatenate((features, features))
            rows[found] = line, region
            features[found] = (
                np.float64(score[region]),
                chained,
                covered,
                competitor - score[region],
                np.float64(own.size),
                trust.mean(),
                height,
                (upper - top) / height,
                (lower - bottom) / height,
                (upper - near[2]) / height,
                (lower - near[3]) / height,
                (lower - upper) / height,
                (right - left) / height,
                props[region, AREA] / height**2,
                props[region, STROKE] / usual[4],
                max(start - right, left - end) / height,
                gap / height,
                ink / contrast,
                background / contrast,
                near_ink / contrast,
                own_contrast / contrast,
                abs(props[region, 0] - props[region, 2] - usual[5] + usual[7]) / contrast,
                abs(sine),
            )
            found += 1
    return rows[:found], features[:found]
