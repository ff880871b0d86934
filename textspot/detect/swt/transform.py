"""The stroke width transform (Epshtein et al. 2010; Ikica 2013, §3.3.1)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from textspot.jit import njit


@dataclass(frozen=True)
class StrokeParameters:
    # The longest ray, in pixels. Raise it for large letters; the time grows with it.
    max_width: float = 64.0
    # How far from opposite the gradients at a ray's ends may be, in degrees. The paper has 30;
    # more fills the joints and curves of letters, and lets in more clutter.
    max_angle: float = 45.0
    # Canny's upper threshold, as the height of a sharp step in grey levels. Lower it for faint text.
    contrast: float = 20.0
    # The σ of the blur before the gradients, in pixels. Raise it for noise; it merges thin strokes.
    smoothing: float = 0.7


class Edges(NamedTuple):
    """Canny's edge map, and the gradients that it was found from."""

    mask: np.ndarray
    dx: np.ndarray
    dy: np.ndarray


def stroke_width(
    image: np.ndarray, *, dark_on_light: bool = True, parameters: StrokeParameters | None = None
) -> np.ndarray:
    """The stroke width transform.

    Each pixel keeps the shortest ray that crosses it, and then no more than that ray's median, which
    mends corners.

    Parameters
    ----------
    image : ndarray
        Grey or RGB uint8.
    dark_on_light : bool
        The polarity of the strokes.
    parameters : StrokeParameters, optional
        The limits on edges and rays.

    Returns
    -------
    ndarray
        The width in pixels of the stroke that each pixel lies on, or 0 off any stroke.

    Examples
    --------
    >>> image = np.full((60, 60), 255, np.uint8)
    >>> image[10:50, 27:33] = 0
    >>> widths = stroke_width(image)
    >>> round(float(widths[30, 30])), float(widths[30, 5])
    (6, 0.0)
    """
    parameters = parameters or StrokeParameters()
    return cast_rays(find_edges(image, parameters), dark_on_light, parameters)


def stroke_widths(
    image: np.ndarray, *, parameters: StrokeParameters | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`stroke_width` for dark strokes and for light ones."""
    parameters = parameters or StrokeParameters()
    edges = find_edges(image, parameters)
    return cast_rays(edges, True, parameters), cast_rays(edges, False, parameters)


def as_grey(image: np.ndarray) -> np.ndarray:
    if image.dtype != np.uint8 or not image.size or image.shape[2:] not in ((), (3,)) or image.ndim < 2:
        raise ValueError(f"expected a grey or RGB uint8 image, not {image.dtype} of shape {image.shape}")
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def find_edges(image: np.ndarray, parameters: StrokeParameters) -> Edges:
    grey = as_grey(image)
    if parameters.smoothing:
        grey = cv2.GaussianBlur(grey, (0, 0), parameters.smoothing)
    # Scharr's directions are truer than Sobel's. It answers a blurred step of 1 with about 12.
    dx, dy = cv2.Scharr(grey, cv2.CV_16S, 1, 0), cv2.Scharr(grey, cv2.CV_16S, 0, 1)
    upper = 12 * parameters.contrast
    return Edges(cv2.Canny(dx, dy, 0.4 * upper, upper, L2gradient=True), dx, dy)


def cast_rays(edges: Edges, dark_on_light: bool, parameters: StrokeParameters) -> np.ndarray:
    opposite = -math.cos(math.radians(parameters.max_angle))
    return _cast_rays(*edges, -1.0 if dark_on_light else 1.0, opposite, float(parameters.max_width))


@njit(nogil=True)
def _cast_rays(
    edges: np.ndarray, dx: np.ndarray, dy: np.ndarray, sign: float, opposite: float, max_width: float
) -> np.ndarray:
    height, width = edges.shape
    widths = np.zeros(height * width, np.float32)
    path = np.empty(height + width, np.int64)
    crossed = np.empty(1 << 16, np.int64)
    ends = [0]
    for y in range(height):
        for x in range(width):
            if not edges[y, x]:
                continue
            count, length = _trace(edges, dx, dy, x, y, sign, opposite, max_width, path)
            if not count:
                continue
            start = ends[-1]
            while start + count > len(crossed):
                crossed = np.concatenate((crossed, crossed))
            for step in range(count):
                pixel = crossed[start + step] = path[step]
                if widths[pixel] == 0 or length < widths[pixel]:
                    widths[pixel] = length
            ends.append(start + count)
    _limit_to_medians(widths, crossed, np.array(ends), len(path))
    return _without_pinholes(widths.reshape(height, width), edges)


@njit(nogil=True, inline="always")
def _trace(
    edges: np.ndarray,
    dx: np.ndarray,
    dy: np.ndarray,
    x0: int,
    y0: int,
    sign: float,
    opposite: float,
    max_width: float,
    path: np.ndarray,
) -> tuple[int, float]:
    """Fill `path` up to the facing edge. Gives its length, or 0 if no edge faces it, and the width."""
    height, width = edges.shape
    strength = _strength(dx, dy, x0, y0)
    ux, uy = sign * dx[y0, x0] / strength, sign * dy[y0, x0] / strength
    # Steps go through pixels' sides, so that no ray slips between two diagonal edge pixels.
    stride_x, stride_y = 1 / max(abs(ux), 1e-9), 1 / max(abs(uy), 1e-9)
    next_x, next_y = stride_x / 2, stride_y / 2
    step_x, step_y = 1 if ux > 0 else -1, 1 if uy > 0 else -1
    x, y, count = x0, y0, 1
    path[0] = y * width + x
    while min(next_x, next_y) <= max_width:
        if next_x < next_y:
            x, next_x = x + step_x, next_x + stride_x
        else:
            y, next_y = y + step_y, next_y + stride_y
        if not (0 <= x < width and 0 <= y < height):
            break
        path[count] = y * width + x
        count += 1
        if edges[y, x]:
            facing = sign * (ux * dx[y, x] + uy * dy[y, x]) / _strength(dx, dy, x, y)
            if facing <= opposite:
                span = (x - x0) * ux + (y - y0) * uy
                return count, max(span + _crest(dx, dy, x, y, ux, uy) - _crest(dx, dy, x0, y0, ux, uy), 1.0)
            if count > 2 or facing < 0:  # the first step may land on the ray's own edge
                break
    return 0, 0.0


@njit(nogil=True, inline="always")
def _strength(dx: np.ndarray, dy: np.ndarray, x: int, y: int) -> float:
    return math.sqrt(float(dx[y, x]) ** 2 + float(dy[y, x]) ** 2) + 1e-6


@njit(nogil=True)
def _crest(dx: np.ndarray, dy: np.ndarray, x: int, y: int, ux: float, uy: float) -> float:
    """How far along the ray, from an edge pixel's centre, a parabola puts the edge itself."""
    sx, sy = (1, 0) if abs(ux) > abs(uy) else (0, 1)
    if not (sx <= x < dx.shape[1] - sx and sy <= y < dx.shape[0] - sy):
        return 0.0
    before, after = _strength(dx, dy, x - sx, y - sy), _strength(dx, dy, x + sx, y + sy)
    bend = before - 2 * _strength(dx, dy, x, y) + after
    shift = min(max((before - after) / (2 * bend), -1.0), 1.0) if bend < 0 else 0.0
    return shift * (sx * ux + sy * uy)


@njit(nogil=True)
def _limit_to_medians(widths: np.ndarray, crossed: np.ndarray, ends: np.ndarray, longest: int) -> None:
    ordered = np.empty(longest, np.float32)
    shortest = widths.copy()
    for ray in range(len(ends) - 1):
        start, count = ends[ray], ends[ray + 1] - ends[ray]
        for step in range(count):  # an insertion sort: rays are short, and their widths mostly equal
            value, place = shortest[crossed[start + step]], step
            while place and ordered[place - 1] > value:
                ordered[place] = ordered[place - 1]
                place -= 1
            ordered[place] = value
        for step in range(start, start + count):
            widths[crossed[step]] = min(widths[crossed[step]], ordered[count // 2])


@njit(nogil=True)
def _without_pinholes(widths: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Rays from a jagged edge fan out, and leave cracks between them."""
    filled = widths.copy()
    for y in range(1, widths.shape[0] - 1):
        for x in range(1, widths.shape[1] - 1):
            if widths[y, x] == 0 and not edges[y, x]:
                for before, after in (
                    (widths[y, x - 1], widths[y, x + 1]),
                    (widths[y - 1, x], widths[y + 1, x]),
                ):
                    if min(before, after) > 0 and abs(before - after) <= 1:
                        filled[y, x] = min(before, after)
    return filled
