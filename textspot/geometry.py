"""Quadrilaterals: 4×2 arrays of x and y, from the text's top left, clockwise."""

import math
from collections.abc import Callable, Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike

Polygon = tuple[tuple[float, float], ...]

# OpenCV warps with 16-bit coordinates.
_MAX_WARP = 32_000


def upright_box(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def direction(quad: ArrayLike) -> np.ndarray:
    """The unit vector along which the text runs."""
    a, b, c, d = np.asarray(quad, float).tolist()
    x, y = b[0] - a[0] + c[0] - d[0], b[1] - a[1] + c[1] - d[1]
    length = math.hypot(x, y)
    return np.array([x / length, y / length] if length else [1.0, 0.0])


def angle_of(quad: ArrayLike) -> float:
    """Degrees counter-clockwise, as a viewer sees them."""
    x, y = direction(quad)
    return math.degrees(math.atan2(-y, x)) + 0.0


def size_of(quad: ArrayLike) -> tuple[float, float]:
    """Length along the text, and height across it."""
    a, b, c, d = np.asarray(quad, float).tolist()
    return (math.dist(a, b) + math.dist(d, c)) / 2, (math.dist(a, d) + math.dist(b, c)) / 2


def text_axes(along: ArrayLike) -> np.ndarray:
    """Rows: the unit vectors along the text and down it. `points @ axes.T` gives text coordinates."""
    x, y = np.asarray(along, float).tolist()
    return np.array([[x, y], [-y, x]])


def enclose(points: ArrayLike, along: ArrayLike) -> np.ndarray:
    """The smallest rectangle round `points` that runs in the unit direction `along`."""
    axes = text_axes(along)
    turned = np.asarray(points, float).reshape(-1, 2) @ axes.T
    return (upright_box(*turned.min(0), *turned.max(0)) @ axes).astype(np.float32)


def as_quad(polygon: ArrayLike) -> np.ndarray:
    """Four corners as they are; of any other polygon, the least rectangle, read along its longer side."""
    corners = np.asarray(polygon, np.float32)
    if len(corners) == 4:
        return corners
    box = cv2.boxPoints(cv2.minAreaRect(corners))
    along = max(box[1] - box[0], box[2] - box[1], key=np.linalg.norm)
    return enclose(corners, direction([(0, 0), along, along, (0, 0)]) * (-1 if along[0] < 0 else 1))


def portion(quad: ArrayLike, start: float, end: float, top: float = 0.0, bottom: float = 1.0) -> np.ndarray:
    """The part of a quadrilateral between fractions of its length and height; past 0 and 1 it grows."""
    corners = (start, top), (end, top), (end, bottom), (start, bottom)
    shares = [((1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v) for u, v in corners]
    return (np.array(shares, float) @ quad).astype(np.float32)


def with_plumb_sides(quad: ArrayLike) -> np.ndarray:
    """A sloping rectangle, sheared about its centre line until its sides are vertical."""
    corners, along = np.asarray(quad, float), direction(quad)
    below = (corners - corners.mean(0)) @ text_axes(along)[1]
    return (corners + np.outer(below * along[1] / along[0], along)).astype(np.float32)


def turned_over(quad: ArrayLike) -> np.ndarray:
    """The same quadrilateral, for text that runs the other way."""
    return np.roll(np.asarray(quad), 2, axis=0)


def non_maximum_suppression(
    shapes: Iterable[ArrayLike],
    max_overlap: float | Callable[[int, np.ndarray], np.ndarray],
    max_covered: float | None = None,
) -> np.ndarray:
    """Which shapes, given best first, survive those before them. Each is one convex quadrilateral or several.

    One is dropped if it shares `max_overlap` of the smaller area with a survivor, or `max_covered` of its
    own area with all of them. `max_overlap` may be a function of its index and the survivors' indices.
    """
    pieces = [np.ascontiguousarray(shape, np.float32).reshape(-1, 4, 2) for shape in shapes]
    lows, highs = np.reshape([(own.min((0, 1)), own.max((0, 1))) for own in pieces], (-1, 2, 2)).swapaxes(
        0, 1
    )
    areas = np.array([sum(map(cv2.contourArea, own)) for own in pieces])
    kept = np.zeros(len(pieces), bool)
    for index, own in enumerate(pieces):
        near = np.flatnonzero(kept & (lows < highs[index]).all(1) & (highs > lows[index]).all(1))
        shared = np.array(
            [sum(cv2.intersectConvexConvex(a, b)[0] for a in own for b in pieces[other]) for other in near]
        )
        limit = max_overlap(index, near) if callable(max_overlap) else max_overlap
        is_uncovered = max_covered is None or shared.sum() < max_covered * areas[index]
        kept[index] = is_uncovered and (shared < limit * np.minimum(areas[near], areas[index])).all()
    return kept


def halve(image: np.ndarray) -> np.ndarray:
    """Average each four pixels, which is much faster than shrinking by an odd factor."""
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)


def halve_towards(image: np.ndarray, width: int, factor: float) -> np.ndarray:
    """Halve an image until it is less than `factor` times `width` wide, so that a resize does not alias."""
    while image.shape[1] >= factor * width and min(image.shape[:2]) >= 2:
        image = halve(image)
    return image


def rectify(image: np.ndarray, quad: ArrayLike, width: int, height: int) -> np.ndarray:
    """Cut a quadrilateral out of an image as an upright `width`×`height` patch, without aliasing.

    Beyond the image lies the usual colour of the patch's rim, so that ink at the edge is not smeared.
    """
    corners = np.asarray(quad, np.float32)
    xs, ys = corners.T.tolist()
    if max(width, max(xs) - min(xs), max(ys) - min(ys)) > _MAX_WARP and width > height:
        half = width // 2
        halves = ((portion(quad, 0, half / width), half), (portion(quad, half / width, 1), width - half))
        return np.hstack([rectify(image, part, own, height) for part, own in halves])
    rows, columns = _span(ys, image.shape[0]), _span(xs, image.shape[1])
    window, corners = image[rows, columns], corners - (columns.start, rows.start)
    length, tallness = size_of(corners)
    shrink = min(length / width, tallness / height)
    while shrink > 1.6 and min(window.shape[:2]) >= 2:
        window, corners, shrink = halve(window), corners / 2, shrink / 2
    # OpenCV puts whole numbers at pixel centres.
    patch_to_window = cv2.getPerspectiveTransform(
        upright_box(0, 0, width, height) - 0.5, corners.astype(np.float32) - 0.5
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    overhangs = corners.min() < -1 or (corners - window.shape[1::-1]).max() > 1
    border = {"borderValue": rim_colour(window)} if overhangs else {"borderMode": cv2.BORDER_REPLICATE}
    return cv2.warpPerspective(window, patch_to_window, (width, height), flags=flags, **border)


def _span(coordinates: list[float], limit: int) -> slice:
    """The pixels that hold these and two more each side; at least one, within the image."""
    start = min(max(math.floor(min(coordinates)) - 2, 0), limit - 1)
    return slice(start, min(max(math.ceil(max(coordinates)) + 2, start + 1), limit))


def on_canvas(image: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An image under a linear map, on a canvas that holds all of it; and the shift that brought it there."""
    height, width = image.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) @ linear.T
    shift, size = -corners.min(0), np.ceil(np.ptp(corners, axis=0) - 1e-6).astype(int)
    # OpenCV puts whole numbers at pixel centres; labels put them at pixel corners.
    matrix = np.column_stack([linear, shift + linear.sum(1) / 2 - 0.5])
    fill = cv2.mean(image) if image.ndim == 3 else 0
    return cv2.warpAffine(image, matrix, size.tolist(), borderValue=fill), shift


def rim_colour(image: np.ndarray) -> list[float]:
    rim = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    return np.atleast_1d(np.median(rim, axis=0)).tolist()
