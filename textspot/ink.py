"""Ink on a plain background: crops, drawings and screenshots."""

import cv2
import numpy as np

from textspot import geometry

_MIN_CONTRAST = 40


def ink_box(rgb: np.ndarray) -> np.ndarray:
    """The box round whatever differs from the corner's colour; the whole image if nothing does."""
    difference = _difference(rgb, rgb[0, 0].tolist())
    left, top, width, height = cv2.boundingRect((difference > difference.max() // 5).astype(np.uint8))
    if not width:
        height, width = difference.shape
    return geometry.upright_box(left, top, left + width, top + height)


def is_drawing(rgb: np.ndarray) -> bool:
    """Whether nearly every pixel has the background's colour or stands well out from it, and some do."""
    step = max(min(rgb.shape[:2]) // 200, 1)
    difference = _difference(rgb[::step, ::step], geometry.rim_colour(rgb))
    background, inked = (difference < 5).mean(), (difference > _MIN_CONTRAST).mean()
    return bool(inked > 0 and background > 0.25 and 1 - background - inked < 0.5 * inked)


def _difference(rgb: np.ndarray, colour: list[float]) -> np.ndarray:
    red, green, blue = cv2.split(cv2.absdiff(rgb, np.full(rgb.shape, colour, np.uint8)))
    return np.maximum(np.maximum(red, green), blue)
