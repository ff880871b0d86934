"""Where the ink of a cropped word lies."""

import cv2
import numpy as np

from textspot import geometry


def ink_box(rgb: np.ndarray) -> np.ndarray:
    """The box round whatever differs from the corner's colour; the whole image if nothing does."""
    difference = _difference(rgb, rgb[0, 0].tolist())
    left, top, width, height = cv2.boundingRect((difference > difference.max() // 5).astype(np.uint8))
    if not width:
        height, width = difference.shape
    return geometry.upright_box(left, top, left + width, top + height)


def _difference(rgb: np.ndarray, colour: list[float]) -> np.ndarray:
    red, green, blue = cv2.split(cv2.absdiff(rgb, np.full(rgb.shape, colour, np.uint8)))
    return np.maximum(np.maximum(red, green), blue)
