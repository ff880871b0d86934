"""Growing a plate's light background from points on its characters, with an automatic threshold."""

import math

import cv2
import numpy as np

from textspot import geometry

# The range of a plate's length over its height. Its height is about so many times what the matches imply.
ASPECTS = (1.4, 5.8)
HEIGHT = 2.2
MAX_TILT = 35.0


def grow(grey: np.ndarray, points: np.ndarray, character_height: float) -> np.ndarray:
    """Grow at a ladder of thresholds between ink and background, and keep the most plate-like region."""
    unit = max(character_height, 6.0)
    centre = points[np.linalg.norm(points[:, None] - points, axis=2).sum(1).argmin()]
    low = np.maximum(centre - unit * np.array([10, 4]), 0).astype(int)
    high = (centre + unit * np.array([10, 4])).astype(int)
    window = grey[low[1] : high[1], low[0] : high[0]]
    seeds = (points - low)[(np.abs(points - centre) < unit * np.array([5, 1.2])).all(1)]
    near_seeds = np.zeros(window.shape, np.uint8)
    for seed in seeds.astype(int).tolist():
        cv2.circle(near_seeds, seed, round(unit / 2), 1, cv2.FILLED)

    # Closing paints over the characters, which may cut the background in two.
    closed = cv2.morphologyEx(window, cv2.MORPH_CLOSE, np.ones((1, 2 * round(unit / 6) + 1), np.uint8))
    ink, background = np.percentile(window[near_seeds > 0], [5, 90])
    reach = unit * np.array([[0.8, 0.0]])
    left, right = np.median(seeds, 0) + 2 * np.vstack([-reach, reach])
    best = geometry.upright_box(
        min(left[0], seeds[:, 0].min() - unit),
        left[1] - HEIGHT * unit / 2,
        max(right[0], seeds[:, 0].max() + unit),
        left[1] + HEIGHT * unit / 2,
    )
    best_fit = 0.1
    for image in (window, closed):
        for threshold in np.linspace(ink, background, 10)[1:-1]:
            region = _region(image > threshold, near_seeds, unit)
            if region is not None and (fit := _fit(*region, seeds, unit)) > best_fit:
                best, best_fit = region[0], fit
    return best + low.astype(np.float32)


def _region(is_light: np.ndarray, near_seeds: np.ndarray, unit: float) -> tuple[np.ndarray, float] | None:
    """The rectangle round the light region that is most often beside a seed, and how full it is."""
    _, labels = cv2.connectedComponents(is_light.view(np.uint8), connectivity=4)
    touched = np.bincount(labels[near_seeds > 0], minlength=2)[1:]
    if not touched.any():
        return None
    region = (labels == touched.argmax() + 1).view(np.uint8)
    (outline, *_), _ = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = cv2.boxPoints(cv2.minAreaRect(outline))
    along = max(corners[1] - corners[0], corners[2] - corners[1], key=lambda side: abs(side[0]))
    if not along[0]:
        return None
    quad = geometry.enclose(corners + 0.5, along / np.linalg.norm(along) * np.sign(along[0]))
    return quad, cv2.contourArea(outline) / max(math.prod(geometry.size_of(quad)), 1)


def _fit(quad: np.ndarray, fill: float, seeds: np.ndarray, unit: float) -> float:
    length, height = geometry.size_of(quad)
    if height < 4 or not ASPECTS[0] < length / height < ASPECTS[1] or abs(geometry.angle_of(quad)) > MAX_TILT:
        return 0.0
    held = np.mean([cv2.pointPolygonTest(quad, seed, False) >= 0 for seed in seeds.tolist()])
    return float(fill**2 * held * math.exp(-(math.log(height / unit / HEIGHT) ** 2)))
