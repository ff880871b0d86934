"""Outlines of curved words: n points along the top from the text's start, then n back along the bottom."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from textspot import geometry

# A word whose middle strays further than this many heights from a straight line does not fit a box.
MIN_BEND = 0.22
# Pixels of a straightened word's height: more than any reader looks at.
_MAX_HEIGHT = 48


def sides(outline: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The top and the bottom, both from the text's start."""
    top, bottom = np.split(np.asarray(outline, float), 2)
    return top, bottom[::-1]


def joined(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.concatenate([top, bottom[::-1]]).astype(np.float32)


def pieces(outline: ArrayLike) -> np.ndarray:
    """The quadrilaterals between each two pairs of points."""
    top, bottom = sides(outline)
    return np.stack([top[:-1], top[1:], bottom[1:], bottom[:-1]], 1)


def height_of(outline: ArrayLike) -> float:
    top, bottom = sides(outline)
    return float(np.hypot(*(bottom - top).T).mean())


def is_outline(polygon: ArrayLike) -> bool:
    """Whether a polygon's points pair up across the text, which those of a freely drawn one need not."""
    points = np.asarray(polygon, float)
    if len(points) < 6 or len(points) % 2:
        return False
    top, bottom = sides(points)
    (x, y), down = np.diff(top + bottom, axis=0).T, bottom - top
    heights, (right, below) = np.hypot(*down.T), (down[1:] + down[:-1]).T
    across = x * below - y * right > 0.4 * np.hypot(x, y) * np.hypot(right, below)
    return bool(across.all() and heights.max() < 3 * heights.min())


def is_curved(polygon: ArrayLike) -> bool:
    if not is_outline(polygon):
        return False
    top, bottom = sides(polygon)
    drift = (top + bottom) / 2 @ geometry.text_axes(geometry.direction(_ends(polygon)))[1]
    return bool(np.ptp(drift) > MIN_BEND * height_of(polygon))


def quad_of(polygon: ArrayLike) -> np.ndarray:
    """Four corners for any polygon. A curved word's rectangle runs from its start to its end."""
    if not is_outline(polygon):
        return geometry.as_quad(polygon)
    ends = _ends(polygon)
    return geometry.enclose(polygon, geometry.direction(ends)) if is_curved(polygon) else ends


def _ends(outline: ArrayLike) -> np.ndarray:
    top, bottom = sides(outline)
    return joined(top[[0, -1]], bottom[[0, -1]])


class Straightened:
    """A curved word as a level one: `box` holds it in `image`, with a height's margin at each end."""

    def __init__(self, photo: np.ndarray, outline: ArrayLike) -> None:
        top, bottom = sides(outline)
        self._middles, self._downs = (top + bottom) / 2, bottom - top
        steps = np.hypot(*np.diff(self._middles, axis=0).T) + 1e-6
        tallness = max(height_of(outline), 1.0)
        self._height = height = round(min(max(tallness, 24), _MAX_HEIGHT))
        self._places = height * (1 + np.append(0, steps.cumsum()) / tallness)
        self.box = geometry.upright_box(height, height / 2, self._places[-1], 1.5 * height)

        columns = np.arange(round(self._places[-1]) + height) + 0.5
        grid = self.to_photo(np.stack(np.broadcast_arrays(columns, np.arange(2 * height)[:, None] + 0.5), -1))
        limits = np.array(photo.shape[1::-1])
        low = np.clip(grid.min((0, 1)).astype(int) - 2, 0, limits - 1)
        high = np.clip(grid.max((0, 1)).astype(int) + 3, low + 1, limits)
        window, grid = photo[low[1] : high[1], low[0] : high[0]], grid - low
        while tallness > 1.6 * height and min(window.shape[:2]) >= 2:
            window, grid, tallness = geometry.halve(window), grid / 2, tallness / 2
        # OpenCV puts whole numbers at pixel centres.
        self.image = cv2.remap(
            window,
            (grid - 0.5).astype(np.float32),
            None,  # type: ignore[call-overload]
            cv2.INTER_LINEAR,
            borderValue=geometry.rim_colour(window),
        )

    def to_photo(self, points: ArrayLike) -> np.ndarray:
        """Where points of `image` lie in the photo."""
        x, y = np.moveaxis(np.asarray(points, float), -1, 0)
        piece = np.clip(np.searchsorted(self._places, x) - 1, 0, len(self._places) - 2)
        share = ((x - self._places[piece]) / np.diff(self._places)[piece])[..., None]
        middle = self._middles[piece] + share * np.diff(self._middles, axis=0)[piece]
        down = self._downs[piece] + share.clip(0, 1) * np.diff(self._downs, axis=0)[piece]
        return middle + down * (y[..., None] / self._height - 1)

    def outline_of(self, quad: ArrayLike) -> np.ndarray:
        """The outline in the photo of a quadrilateral in `image`."""
        a, b, c, d = np.asarray(quad, float)
        count = max(round(len(self._places) * abs(b[0] - a[0]) / np.ptp(self._places)), 2)
        return self.to_photo(joined(np.linspace(a, b, count), np.linspace(d, c, count)))
