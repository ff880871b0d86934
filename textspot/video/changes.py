"""Whether a frame may say something else than another, however dim its text is and whatever its hue."""

import cv2
import numpy as np

from textspot import geometry

# A block has changed if its luma or a chroma has by this many levels, whatever the noise.
_CERTAIN = 10.0
# Below that, the change must exceed the sum of: rounding, which is coarser in chroma; this many median
# changes, which measure the noise; and this share of the contrast nearby, as an encoder refines textures.
_ROUNDING, _NOISE, _CONTRAST = np.array([1.5, 3.0, 3.0], np.float32), 6.0, 0.2
_NEARBY = np.ones((3, 3), np.uint8)


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    """The mean luma and chroma of blocks of 4×4 pixels."""
    if min(rgb.shape[:2]) >= 4:
        rgb = geometry.halve(geometry.halve(rgb).astype(np.float32))
    return cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2YCrCb)


def is_same(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two thumbnails of one size differ by no more than rounding."""
    return bool((cv2.absdiff(before, after) <= _ROUNDING).all())


def has_changed(before: np.ndarray, after: np.ndarray) -> bool:
    """Compare two thumbnails; then in larger blocks too, where dim text stands out from more noise."""
    if before.shape != after.shape or cv2.norm(before, after, cv2.NORM_INF) >= _CERTAIN:
        return True
    if min(before.shape[:2]) < 2:
        return _stands_out(before, after)
    return _stands_out(before, after) or _stands_out(geometry.halve(before), geometry.halve(after))


def _stands_out(before: np.ndarray, after: np.ndarray) -> bool:
    change = cv2.absdiff(before, after)
    noise = np.median(change[::3, ::3], axis=(0, 1))
    contrast = cv2.morphologyEx(before[..., 0], cv2.MORPH_GRADIENT, _NEARBY)
    return bool((change - _CONTRAST * contrast[..., None] > _ROUNDING + _NOISE * noise).any())
