"""Characters into straight lines at any angle (Diaz-Escobar 2019, §5.4.5)."""

import math
from typing import NamedTuple

import numpy as np

from textspot.detect.regions.pairs import extent
from textspot.jit import njit

# A character's middle may lie this far off its line, in heights.
_MAX_DRIFT = 0.42
_MAX_HEIGHT_RATIO = 2.6
# Two characters of a line overlap by less than this share of the narrower.
_MAX_OVERLAP = 0.45
# A line is called level unless turning it narrows its band by this share.
_LEVEL_BIAS = 0.06
MIN_MEMBER_PROBABILITY = 0.6


class Lines(NamedTuple):
    """Line i is the regions `members[starts[i] : starts[i + 1]]`, in order along the unit vector
    `along[i]`. `support` is the probability that each member belongs there.
    """

    members: np.ndarray
    starts: np.ndarray
    along: np.ndarray
    support: np.ndarray


def group(
    outline: np.ndarray,
    probability: np.ndarray,
    accepted: np.ndarray,
    links: np.ndarray,
    strength: np.ndarray,
) -> Lines:
    """Join the `accepted` regions by their `links`, strongest first, as long as each group stays straight.

    Where regions of a line nest, those with the best `probability` of being characters stay.
    """
    order = np.argsort(-strength, kind="stable")
    order = order[accepted[links[order, 0]]]
    owner, support = _chains(outline, links[order], strength[order])
    regions = np.flatnonzero(accepted)
    regions = regions[np.argsort(owner[regions], kind="stable")]
    bounds = np.flatnonzero(np.diff(owner[regions], prepend=-1, append=-1))
    chosen, starts, along = _straighten(outline[regions], 0.3 + probability[regions], bounds)
    return Lines(regions[chosen], starts, along, support[regions[chosen]])


def regroup(outline: np.ndarray, rows: np.ndarray, probability: np.ndarray) -> Lines:
    """Lines made anew from `rows` of a line and a region, each with the `probability` that it is a member."""
    line, regions = rows[probability > MIN_MEMBER_PROBABILITY].T
    probability = probability[probability > MIN_MEMBER_PROBABILITY]
    bounds = np.flatnonzero(np.diff(line, prepend=-1, append=-1))
    # Sure and small beats doubtful and large: a coarse level joins letters that a finer one keeps apart.
    weight = (probability - MIN_MEMBER_PROBABILITY / 2) ** 4 / np.ptp(outline[regions], axis=1).max(1) ** 0.3
    chosen, starts, along = _straighten(outline[regions], weight, bounds)
    return Lines(regions[chosen], starts, along, probability[chosen])


@njit(nogil=True, error_model="numpy")
def _chains(outline: np.ndarray, links: np.ndarray, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = len(outline)
    owner, following, last = np.arange(count), np.full(count, -1), np.arange(count)
    support = np.zeros(count, np.float32)
    both = np.empty(count, np.int64)
    for link in range(len(links)):
        first, second = owner[links[link, 0]], owner[links[link, 1]]
        if first != second:
            size = 0
            for region in (first, second):
                while region >= 0:
                    both[size], region = region, following[region]
                    size += 1
            if size > 2 and not _straight(outline, both[:size]):
                continue
            following[last[first]], last[first] = second, last[second]
            for region in both[:size]:
                owner[region] = first
        for region in links[link]:
            support[region] = max(support[region], strength[link])
    return owner, support


@njit(error_model="numpy")
def _axis(outline: np.ndarray, regions: np.ndarray) -> tuple[float, float, float]:
    """The middle of the regions, and the angle of the line through their own middles."""
    x = y = xx = yy = xy = 0.0
    for region in regions:
        a = np.float64(outline[region, 0, 0] + outline[region, 8, 0]) / 2
        b = np.float64(outline[region, 4, 1] + outline[region, 12, 1]) / 2
        x, y, xx, yy, xy = x + a, y + b, xx + a * a, yy + b * b, xy + a * b
    size = regions.size
    return x / size, y / size, math.atan2(2 * (xy - x * y / size), xx - yy - (x * x - y * y) / size) / 2


@njit(error_model="numpy")
def _straight(outline: np.ndarray, regions: np.ndarray) -> bool:
    x, y, angle = _axis(outline, regions)
    down_x, down_y = -math.sin(angle), math.cos(angle)
    middle, heights, drifts = x * down_x + y * down_y, np.empty(regions.size), np.empty(regions.size)
    for index, region in enumerate(regions):
        top, bottom = extent(outline[region], down_x, down_y)
        heights[index], drifts[index] = bottom - top, abs((top + bottom) / 2 - middle)
    usual = heights.mean()
    for index in range(regions.size):
        if drifts[index] > _MAX_DRIFT * max(heights[index], usual):
            return False
    return usual / _MAX_HEIGHT_RATIO < heights.min() and heights.max() < usual * _MAX_HEIGHT_RATIO


@njit(error_model="numpy")
def _band(outline: np.ndarray, regions: np.ndarray, angle: float) -> float:
    """How badly a line at `angle` fits: its thickness, and how ragged its top and bottom are."""
    tops, bottoms = np.empty(regions.size), np.empty(regions.size)
    for index, region in enumerate(regions):
        tops[index], bottoms[index] = extent(outline[region], -math.sin(angle), math.cos(angle))
    top, bottom, above, below = tops.mean(), bottoms.mean(), 0.0, 0.0
    for index in range(regions.size):
        above, below = above + abs(tops[index] - top), below + abs(bottoms[index] - bottom)
    return bottoms.max() - tops.min() + (above + 3 * below) / regions.size


@njit(error_model="numpy")
def _heading(outline: np.ndarray, regions: np.ndarray) -> float:
    best, step = (_axis(outline, regions)[2], 0.06) if regions.size > 1 else (0.0, 0.4)
    least = _band(outline, regions, best)
    for _ in range(3):
        centre = best
        for turn in range(-4, 5):
            cost = _band(outline, regions, centre + turn * step)
            if cost < least:
                best, least = centre + turn * step, cost
        step /= 5
    start, end = 1e9, -1e9
    for region in regions:
        low, high = extent(outline[region], math.cos(best), math.sin(best))
        start, end = min(start, low), max(end, high)
    # One letter says nothing about its direction, and two or three say little.
    if regions.size == 1 and end - start < 2.2 * least:
        return 0.0
    bias = _LEVEL_BIAS * (1 + 6 * (least / (end - start)) ** 2)
    if _band(outline, regions, 0.0) < (1 + bias) * least:
        return 0.0
    return (best + math.pi / 2) % math.pi - math.pi / 2


@njit(error_model="numpy")
def _side_by_side(outline: np.ndarray, weight: np.ndarray, regions: np.ndarray, angle: float) -> np.ndarray:
    """The regions, in order, that cover the line best without overlapping."""
    count = regions.size
    low, high = np.empty(count), np.empty(count)
    for index, region in enumerate(regions):
        low[index], high[index] = extent(outline[region], math.cos(angle), math.sin(angle))
    order = np.argsort(low + high)
    worth, before = np.zeros(count), np.full(count, -1)
    for rank, here in enumerate(order):
        for earlier in order[:rank]:
            narrower = min(high[here] - low[here], high[earlier] - low[earlier])
            if high[earlier] - low[here] < _MAX_OVERLAP * narrower and worth[earlier] > worth[here]:
                worth[here], before[here] = worth[earlier], earlier
        # Less than in proportion to length, so that separate letters beat one blob of them.
        worth[here] += weight[regions[here]] * (high[here] - low[here]) ** 0.9
    chosen, at = np.empty(count, np.int64), worth.argmax()
    while at >= 0:
        count -= 1
        chosen[count], at = regions[at], before[at]
    return chosen[count:]


@njit(error_model="numpy")
def _full_height(outline: np.ndarray, weight: np.ndarray, chain: np.ndarray) -> np.ndarray:
    """The regions that show a line's direction: one for each place on it, and no punctuation."""
    angle = _axis(outline, chain)[2]
    chosen = _side_by_side(outline, weight, chain, angle)
    heights = np.empty(chosen.size)
    for index, region in enumerate(chosen):
        top, bottom = extent(outline[region], -math.sin(angle), math.cos(angle))
        heights[index] = bottom - top
    return chosen[heights > 0.6 * heights.mean()]


@njit(nogil=True, error_model="numpy")
def _straighten(outline: np.ndarray, weight: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, ...]:
    count = max(bounds.size - 1, 0)
    members, starts, along = (
        np.empty(weight.size, np.int64),
        np.zeros(count + 1, np.int64),
        np.empty((count, 2)),
    )
    for line in range(count):
        chain = np.arange(bounds[line], bounds[line + 1])
        angle = _heading(outline, _full_height(outline, weight, chain))
        chosen = _side_by_side(outline, weight, chain, angle)
        starts[line + 1] = starts[line] + chosen.size
        for index, region in enumerate(chosen):
            members[starts[line] + index] = region
        along[line, 0], along[line, 1] = math.cos(angle), math.sin(angle)
    return members[: starts[-1]], starts, along
