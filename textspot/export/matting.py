"""From a rough mask of a word to its exact ink, at the image's own resolution."""

import cv2
import numpy as np

# Colours closer than this, in levels, cannot say which of them a pixel is.
_MIN_CONTRAST = 2
# A dot or comma that the rough mask lacks has the ink's colour, to within this share of the contrast.
_SAME_INK = 0.3


def refined(rgb: np.ndarray, rough: np.ndarray, word: np.ndarray, height: float) -> np.ndarray:
    """The pixels nearer to the local colour of the `rough` strokes than to that of their surroundings.

    They lie along those strokes, or in pieces that are wholly within the mask `word`.
    """
    depth, distance = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3) for side in (rough, ~rough))
    ridge = rough & (depth >= cv2.dilate(depth, None))
    if not ridge.any() or distance.max() < 2:
        return rough
    half_stroke = float(np.median(depth[ridge]))
    colours = rgb.astype(np.float32)
    # Blur fades a hairline to under half of the ink's contrast.
    colours = 2 * colours - cv2.GaussianBlur(colours, (0, 0), 1)
    surroundings = (distance > 1.9) & (distance < 3 + half_stroke)
    ink, background = (_local_mean(colours, known, 2 * height) for known in (ridge, surroundings))
    to_ink = ink - background
    contrast = _dot(to_ink, to_ink)
    if contrast[ridge].mean() < _MIN_CONTRAST**2:
        return rough
    is_inky = _dot(colours - background, to_ink) > contrast / 2

    count, pieces = cv2.connectedComponents(is_inky.view(np.uint8))
    is_text = np.zeros(count, bool)
    from_ink = colours - ink
    is_text[pieces[rough | (_dot(from_ink, from_ink) < _SAME_INK**2 * contrast)]] = True
    is_text[pieces[~word]] = False
    found = is_inky & (is_text[pieces] | (distance <= max(1.5, 0.6 * half_stroke)))

    _, pieces, stats, _ = cv2.connectedComponentsWithStats(found.view(np.uint8))
    return found & (stats[:, cv2.CC_STAT_AREA] >= max(2, half_stroke**2))[pieces]


def _local_mean(colours: np.ndarray, known: np.ndarray, reach: float) -> np.ndarray:
    """Far from any known pixel, it is the mean of them all."""
    weights, size = known.astype(np.float32), (int(reach) | 1,) * 2
    total = cv2.blur(colours * weights[..., None], size) + 1e-3 * colours[known].mean(0)
    return total / (cv2.blur(weights, size)[..., None] + 1e-3)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("yxc,yxc->yx", first, second)
