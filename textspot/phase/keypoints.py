"""LUIFT, the luminance-invariant feature transform (Diaz-Escobar 2019, §4.2)."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from textspot.jit import njit
from textspot.phase.congruency import Congruency, phase_congruency

_CELLS = 4
_DIRECTION_BINS = 36
# Lowe's limit on one entry of a unit descriptor, so that no single edge decides a match.
_MAX_ENTRY = 0.2
# Corners are ranked against the edges within this many pixels, and this share of those in the whole image.
_INTENSITY_WINDOW, _INTENSITY_FLOOR = 41, 0.05


class Features(NamedTuple):
    """`points` are x and y, strongest first, with whole numbers at pixel centres. `angles` are their
    dominant directions in radians, from the x axis towards the y axis. `descriptors` have unit length.
    """

    points: np.ndarray
    angles: np.ndarray
    descriptors: np.ndarray


def luift(
    image: ArrayLike, *, count: int | None = 1000, threshold: float = 0.3, window: int = 24, bins: int = 8
) -> Features:
    """Detect and describe corners. It is invariant to lighting and rotation, but not to scale.

    Parameters
    ----------
    image : array_like
        A grey image.
    count : int or None
        How many of the strongest to keep.
    threshold : float
        The least congruency. Lower it to keep blurred or faint corners.
    window : int
        The descriptor's side, in pixels.
    bins : int
        Directions in each histogram. More, or a wider window, tell points apart better and bear less
        distortion.

    Returns
    -------
    Features
        `points`, `angles` and unit `descriptors`, strongest first.

    References
    ----------
    .. [1] J. Diaz-Escobar, thesis on text in natural images by local phase, 2019, §4.2.

    Examples
    --------
    >>> grey = np.zeros((100, 120))
    >>> grey[30:70, 20:90] = 200
    >>> luift(grey, count=4).descriptors.shape
    (4, 128)
    """
    if np.ndim(image) != 2:
        raise ValueError(f"need a grey image, not an array of shape {np.shape(image)}")
    congruency = phase_congruency(image)
    points = luift_points(congruency, count=count, threshold=threshold)
    return luift_descriptors(congruency, points, window=window, bins=bins)


def luift_points(
    congruency: Congruency,
    *,
    count: int | None = 1000,
    threshold: float = 0.3,
    sigma: float = 1.5,
    sensitivity: float = 0.04,
) -> np.ndarray:
    """Harris corners of the Riesz pair, weighted by congruency (eq. 53 to 55).

    Parameters
    ----------
    congruency : Congruency
        As `phase_congruency` gives it for one image.
    count : int or None
        How many of the strongest to keep.
    threshold : float
        The least congruency. Lower it to keep blurred or faint corners.
    sigma : float
        How far round a point its edges are gathered, in pixels.
    sensitivity : float
        Harris's k. A higher one asks for sharper corners.

    Returns
    -------
    (N, 2) ndarray
        x and y, strongest first.

    Examples
    --------
    >>> grey = np.zeros((100, 120))
    >>> grey[30:70, 20:90] = 200
    >>> sorted(luift_points(phase_congruency(grey), count=4).round(-1).tolist())
    [[20.0, 30.0], [20.0, 70.0], [90.0, 30.0], [90.0, 70.0]]
    """
    signal, strength = congruency.signal, congruency.strength
    xx, yy, xy = (
        cv2.GaussianBlur(product, (0, 0), sigma)
        for product in (signal.odd_x**2, signal.odd_y**2, signal.odd_x * signal.odd_y)
    )
    trace = xx + yy
    # Harris's measure grows as contrast to the fourth power, and would crowd the points into the light.
    intensity = cv2.blur(trace, (_INTENSITY_WINDOW, _INTENSITY_WINDOW))
    intensity += _INTENSITY_FLOOR * intensity.mean() + 1e-6
    # A corner's peak lies just inside it, where congruency is already falling.
    weight = cv2.GaussianBlur(strength, (0, 0), sigma)
    response = (xx * yy - xy * xy - sensitivity * trace * trace) / intensity * weight
    peaks = (
        (response >= cv2.dilate(response, None)) & (response > 0) & (cv2.dilate(strength, None) > threshold)
    )
    y, x = np.nonzero(peaks[1:-1, 1:-1])
    strongest = np.argsort(-response[y + 1, x + 1], kind="stable")[:count]
    y, x = y[strongest] + 1, x[strongest] + 1
    peak = response[y, x]
    return np.column_stack(
        [
            x + _vertex(response[y, x - 1], peak, response[y, x + 1]),
            y + _vertex(response[y - 1, x], peak, response[y + 1, x]),
        ]
    ).astype(np.float32)


def luift_descriptors(
    congruency: Congruency, points: ArrayLike, *, window: int = 24, bins: int = 8
) -> Features:
    """4×4 histograms of direction, weighted by congruency and turned to the dominant one (eq. 57 to 59).

    Parameters
    ----------
    congruency : Congruency
        As `phase_congruency` gives it for one image.
    points : (N, 2) array_like
        x and y.
    window : int
        The descriptor's side, in pixels.
    bins : int
        Directions in each histogram. More, or a wider window, tell points apart better and bear less
        distortion.

    Returns
    -------
    Features

    Examples
    --------
    >>> grey = np.zeros((100, 120))
    >>> grey[30:70, 20:90] = 200
    >>> luift_descriptors(phase_congruency(grey), [(20, 30)], bins=4).descriptors.shape
    (1, 64)
    """
    if window < _CELLS or bins < 1:
        raise ValueError(f"need a window of at least {_CELLS} pixels and at least one bin")
    points = np.asarray(points, np.float32).reshape(-1, 2)
    if not np.isfinite(points).all():
        raise ValueError("the points must be finite")
    turns = congruency.signal.direction / np.float32(2 * np.pi)
    angles, histograms = _describe(np.ascontiguousarray(congruency.strength), turns, points, window, bins)
    return Features(points, angles, _unit(np.minimum(_unit(histograms), _MAX_ENTRY)))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)


def _vertex(before: np.ndarray, peak: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The offset of the top of the parabola through three neighbouring values."""
    return (after - before) / (2 * (2 * peak - before - after) + 1e-30)


@njit(nogil=True, fastmath=True, error_model="numpy")
def _describe(
    strength: np.ndarray, turns: np.ndarray, points: np.ndarray, window: int, bins: int
) -> tuple[np.ndarray, np.ndarray]:
    height, width = strength.shape
    reach = int(0.75 * window)
    fade = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (window / 2)) ** 2)
    angles, descriptors = (
        np.empty(len(points), np.float32),
        np.empty((len(points), _CELLS**2 * bins), np.float32),
    )
    # A border of cells takes the votes that fall off the edge.
    cells = np.empty((_CELLS + 2, _CELLS + 2, bins + 1), np.float32)
    votes = np.empty(_DIRECTION_BINS)
    for index in range(len(points)):
        column, row = round(points[index, 0]), round(points[index, 1])
        votes[:], cells[:] = 0, 0
        for y in range(max(row - reach // 2, 0), min(row + reach // 2 + 1, height)):
            for x in range(max(column - reach // 2, 0), min(column + reach // 2 + 1, width)):
                weight = strength[y, x] * fade[2 * (y - row) + reach] * fade[2 * (x - column) + reach]
                votes[int((turns[y, x] + 1) * _DIRECTION_BINS + 0.5) % _DIRECTION_BINS] += weight
        turn = _dominant(votes)
        angles[index] = 2 * math.pi * turn
        cosine, sine = math.cos(angles[index]) * _CELLS / window, math.sin(angles[index]) * _CELLS / window
        for y in range(max(row - reach, 0), min(row + reach + 1, height)):
            for x in range(max(column - reach, 0), min(column + reach + 1, width)):
                dx, dy = x - points[index, 0], y - points[index, 1]
                u, v = dx * cosine + dy * sine + (_CELLS + 1) / 2, dy * cosine - dx * sine + (_CELLS + 1) / 2
                if strength[y, x] < 0.02 or not (0 <= u < _CELLS + 1 and 0 <= v < _CELLS + 1):
                    continue
                weight = strength[y, x] * fade[y - row + reach] * fade[x - column + reach]
                relative = turns[y, x] - turn + 2
                way = (relative - int(relative)) * bins
                left, top, lower = int(u), int(v), min(int(way), bins - 1)
                for down in range(2):
                    for across in range(2):
                        share = weight * abs(1 - down - (v - top)) * abs(1 - across - (u - left))
                        cells[top + down, left + across, lower] += share * (1 - (way - lower))
                        cells[top + down, left + across, lower + 1] += share * (way - lower)
        for cell in range(_CELLS**2):
            own = cells[cell // _CELLS + 1, cell % _CELLS + 1]
            own[0] += own[bins]
            for way_bin in range(bins):
                descriptors[index, cell * bins + way_bin] = own[way_bin]
    return angles, descriptors


@njit(error_model="numpy")
def _dominant(votes: np.ndarray) -> float:
    """The peak of a circular histogram, in turns."""
    count = votes.size
    smooth = np.zeros(count)
    for index in range(count):
        for offset in range(-3, 4):
            smooth[index] += (4 - abs(offset)) * votes[(index + offset) % count]
    top = smooth.argmax()
    before, after = smooth[top - 1], smooth[(top + 1) % count]
    return (top + (after - before) / (2 * (2 * smooth[top] - before - after) + 1e-30)) / count
