"""Which pixels are the ink of a scene's words."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from textspot import geometry
from textspot.export.matting import refined
from textspot.scene import Glyph, Scene

# In heights of a word: how far round it its background is sampled, and how far its ink may pass its box.
_MARGIN, _OVERHANG = 0.25, 0.12
_SAMPLES = 4000


def ink_mask(rgb: np.ndarray, scene: Scene) -> np.ndarray:
    """255 on ink and 0 elsewhere. It starts from the detector's glyphs, or else from each word binarised."""
    mask = np.zeros(rgb.shape[:2], np.uint8)
    for word in scene.words:
        corners = np.array(word.polygon, np.float32)
        height = min(geometry.size_of(corners))
        low, high = _surroundings(corners, word.glyphs, max(3.0, _MARGIN * height))
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        if rgb[window].size:
            rough = np.zeros(mask[window].shape, bool)
            for glyph in word.glyphs:
                _paint(rough, glyph, low)
            rough = rough if word.glyphs else _binarised(rgb[window], corners - low, height)
            within = _filled(corners - low, rough.shape, 1 + 2 * _OVERHANG * height)
            mask[window][refined(rgb[window], rough, within, height)] = 255
    return mask


def _surroundings(corners: np.ndarray, glyphs: Sequence[Glyph], margin: float) -> np.ndarray:
    points = [*corners]
    for glyph in glyphs:
        points += list((glyph.left, glyph.top) + glyph.scale * np.array([(0, 0), glyph.mask.shape[::-1]]))
    low, high = np.floor(np.min(points, 0) - margin), np.ceil(np.max(points, 0) + margin)
    return np.array([low, high], int).clip(0)


def _binarised(window: np.ndarray, corners: np.ndarray, height: float) -> np.ndarray:
    """Threshold a word's difference from its background, along the colour axis that varies most."""
    inside = _filled(corners, window.shape[:2], 1.5)
    if inside.sum() < 4:
        return np.zeros_like(inside)
    shade = _main_shade(window, inside)
    rim = _filled(corners, inside.shape, max(4.0, 0.3 * height)) & ~inside
    if not rim.any():
        rim = np.ones_like(inside)
        rim[1:-1, 1:-1] = False
    if np.median(shade[rim]) > shade[inside].mean():
        shade = 255 - shade
    # Opening with a square wider than any stroke leaves the background, shadows and all.
    side = 2 * math.ceil(0.3 * height) + 1
    relief = cv2.morphologyEx(shade, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    threshold, _ = cv2.threshold(relief[inside], 0, 255, cv2.THRESH_OTSU)
    return (relief > threshold) & inside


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


def _paint(mask: np.ndarray, glyph: Glyph, origin: np.ndarray) -> None:
    if not glyph.mask.any():
        return
    size = [max(1, round(side * glyph.scale)) for side in glyph.mask.shape[::-1]]
    ink = cv2.resize(glyph.mask.astype(np.uint8) * 255, size) > 127
    left, top = round(glyph.left - origin[0]), round(glyph.top - origin[1])
    ink = ink[max(-top, 0) :, max(-left, 0) :]
    target = mask[max(top, 0) :, max(left, 0) :][: ink.shape[0], : ink.shape[1]]
    target |= ink[: target.shape[0], : target.shape[1]]
