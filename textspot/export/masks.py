"""Which pixels are the ink of a scene's words."""

import math

import cv2
import numpy as np

from textspot import geometry
from textspot.geometry import Polygon
from textspot.scene import Glyph, Scene

# How far round a word its background is sampled, in heights of the word.
MARGIN = 0.15
_SAMPLES = 4000


def ink_mask(rgb: np.ndarray, scene: Scene) -> np.ndarray:
    """255 on ink and 0 elsewhere: the detector's glyphs, or else each word binarised."""
    mask = np.zeros(rgb.shape[:2], np.uint8)
    for word in scene.words:
        for glyph in word.glyphs or [separate_ink(rgb, word.polygon)]:
            _paint(mask, glyph)
    return mask


def separate_ink(rgb: np.ndarray, polygon: Polygon) -> Glyph:
    """Threshold a word's difference from its background, along the colour axis that varies most."""
    corners = np.array(polygon, np.float32)
    tallness = min(geometry.size_of(corners))
    margin = max(2.0, MARGIN * tallness)
    low = np.maximum(np.floor(corners.min(0) - margin).astype(int), 0)
    high = np.maximum(np.ceil(corners.max(0) + margin).astype(int), 0)
    window = rgb[low[1] : high[1], low[0] : high[0]]
    inside = _filled(corners - low, window.shape[:2], 1.5)
    if inside.sum() < 4:
        return Glyph(low[0], low[1], np.zeros_like(inside))

    shade = _main_shade(window, inside)
    rim = _filled(corners - low, inside.shape, 2 * margin) & ~inside
    if not rim.any():
        rim = np.ones_like(inside)
        rim[1:-1, 1:-1] = False
    if np.median(shade[rim]) > shade[inside].mean():
        shade = 255 - shade
    # Opening with a square wider than any stroke leaves the background, shadows and all.
    side = 2 * math.ceil(0.3 * tallness) + 1
    relief = cv2.morphologyEx(shade, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    threshold, _ = cv2.threshold(relief[inside], 0, 255, cv2.THRESH_OTSU)
    return Glyph(low[0], low[1], (relief > threshold) & inside)


def _filled(corners: np.ndarray, shape: tuple[int, ...], outline: float) -> np.ndarray:
    canvas = np.zeros(shape, np.uint8)
    if canvas.size:
        points = [np.rint((corners - 0.5) * 16).astype(np.int32)]
        cv2.fillPoly(canvas, points, 1, shift=4)
        cv2.polylines(canvas, points, True, 1, int(outline), shift=4)
    return canvas.view(bool)


def _main_shade(window: np.ndarray, inside: np.ndarray) -> np.ndarray:
    stride = max(1, math.isqrt(int(inside.sum()) // _SAMPLES))
    colours = window[::stride, ::stride][inside[::stride, ::stride]].astype(np.float32)
    centred = colours - colours.mean(0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    axis /= np.abs(axis).sum()
    return cv2.transform(window, np.array([[*axis, -255 * axis[axis < 0].sum()]]))


def _paint(mask: np.ndarray, glyph: Glyph) -> None:
    if not glyph.mask.any():
        return
    ink = glyph.mask.astype(np.uint8) * 255
    if glyph.scale != 1:
        size = [max(1, round(side * glyph.scale)) for side in ink.shape[::-1]]
        _, ink = cv2.threshold(cv2.resize(ink, size), 127, 255, cv2.THRESH_BINARY)
    left, top = round(glyph.left), round(glyph.top)
    ink = ink[max(-top, 0) :, max(-left, 0) :]
    target = mask[max(top, 0) :, max(left, 0) :][: ink.shape[0], : ink.shape[1]]
    target |= ink[: target.shape[0], : target.shape[1]]
