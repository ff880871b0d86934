"""Whether a frame may say something else than another, however dim its text is and whatever its hue."""

import cv2
import numpy as np

from textspot import geometry

# A block has changed if one of its channels has by this many levels, whatever the noise.
_CERTAIN = 10.0
# Below that, the change must exceed rounding, this many median changes (which measure the noise: 6.5 σ),
# and this share of the contrast nearby, since an encoder goes on refining sharp edges.
_ROUNDING, _NOISE, _CONTRAST = 1.5, 9.6, 0.1
_NEARBY = np.ones((3, 3), np.uint8)


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    """The mean colours of blocks of 4×4 pixels."""
    if min(rgb.shape[:2]) < 4:
        return rgb.astype(np.float32)
    return geometry.halve(geometry.halve(rgb).astype(np.float32))


def has_changed(before: np.ndarray, after: np.ndarray) -> bool:
    """Compare two thumbnails; then in larger blocks too, where dim text stands out from more noise."""
    if before.shape != after.shape or cv2.norm(before, after, cv2.NORM_INF) >= _CERTAIN:
        return True
    for _ in range(3):
        change = cv2.absdiff(before, after)
        contrast = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, _NEARBY)
        floor = max(_ROUNDING, _NOISE * float(np.median(change[::2, ::2])))
        if (change > np.maximum(floor, _CONTRAST * contrast)).any():
            return True
        if min(before.shape[:2]) >= 2:
            before, after = geometry.halve(before), geometry.halve(after)
    return False
