"""A word turned upright, scaled, desheared and parted into ink and background (Diaz-Escobar 2019, §6.3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from textspot import geometry
from textspot.recognise import relighting
from textspot.recognise.relighting import WIDEST_STROKE
from textspot.scene import Glyph

# A word's box is this many pixels tall in its strip, with a margin of its surroundings all round.
TEXT_HEIGHT = 32
MARGIN = 8
_MAX_WIDTH = 200 * TEXT_HEIGHT
_SHEARS = np.arange(-6, 9) / 16
_NEIGHBOURHOOD = np.ones((1, 25), np.uint8)
# No letter has less than this share of its word's strongest contrast.
_FAINTEST = 0.3
_LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)

Relighting = Literal["lifted", "divided", "hue"]


@dataclass(frozen=True, eq=False)
class Strip:
    """`grey` is float32 with dark ink, whatever the word's colours. `to_image` is a 3×3 homography.

    `intensity` is the logarithm of the word's grey, before any shear.
    """

    grey: np.ndarray
    ink: np.ndarray
    to_image: np.ndarray
    intensity: np.ndarray

    def in_image(self, points: np.ndarray) -> np.ndarray:
        return _project(points, self.to_image)

    def from_image(self, points: np.ndarray) -> np.ndarray:
        return _project(points, np.linalg.inv(self.to_image))


def cut_strip(
    image: np.ndarray,
    polygon: np.ndarray,
    glyphs: Sequence[Glyph] = (),
    *,
    inverted: bool = False,
    relit: Relighting | None = None,
) -> Strip:
    """The word in `polygon`, upright. Its `glyphs`, if there are any, settle which colour is the ink;
    `inverted` takes the other colour.
    """
    frame, width = _frame(polygon)
    if not cv2.isContourConvex(frame) or cv2.contourArea(frame) < 1:
        frame, width = _frame(geometry.upright_box(*np.min(polygon, 0), *np.max(polygon, 0) + 1))
    size = width + 2 * MARGIN, TEXT_HEIGHT + 2 * MARGIN
    rgb = _colours(image, frame, size, relit)
    to_image = cv2.getPerspectiveTransform(geometry.upright_box(0, 0, *size), frame)
    to_strip = np.linalg.inv(to_image)
    intensity, points = relighting.log_intensity(rgb), _glyph_points(glyphs, to_strip)
    if relit == "divided":
        grey = relighting.over_background(intensity, _ink_is_light(intensity, points) != inverted, MARGIN)
    else:
        grey = _best_grey(rgb)
        if _ink_is_light(np.log(grey + (4 - min(grey.min(), 0))), points) != inverted:
            grey = -grey
    if (frame < 0).any() or (frame > image.shape[1::-1]).any():
        _blank_outside(grey, _project(geometry.upright_box(0, 0, *image.shape[1::-1]), to_strip))
    return Strip(grey, _ink(grey), to_image, intensity)


def deshear(strip: Strip) -> Strip:
    """Stand the strokes up: one shear for the word, that which packs its ink into the fewest columns."""
    height, width = strip.ink.shape
    y, x = np.nonzero(strip.ink)
    if not x.size or width < 1.2 * TEXT_HEIGHT + 2 * MARGIN:
        return strip
    columns = (x + height + _SHEARS[:, None] * (y - height / 2) + 0.5).astype(int)
    packing = np.array([np.square(np.bincount(row)).sum() for row in columns])
    # Words such as AVA pack a little better at a slant, and are not slanted.
    shear = _SHEARS[(packing * (1 - 0.15 * np.abs(_SHEARS))).argmax()]
    if not shear:
        return strip
    source = np.array([[1, -shear, shear * height / 2], [0, 1, 0], [0, 0, 1]])
    grey, ink = (
        cv2.warpAffine(
            plane,
            source[:2],
            (width, height),
            None,
            cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            cv2.BORDER_REPLICATE,
        )
        for plane in (strip.grey, strip.ink.astype(np.float32))
    )
    return Strip(grey, ink > 0.5, strip.to_image @ source, strip.intensity)


def _frame(polygon: np.ndarray) -> tuple[np.ndarray, int]:
    """The word's corners with the margin round them, and the word's width in its strip."""
    length, height = geometry.size_of(polygon)
    width = int(np.clip(round(TEXT_HEIGHT * length / max(height, 1)), 2, _MAX_WIDTH))
    sideways, upwards = MARGIN / width, MARGIN / TEXT_HEIGHT
    return geometry.portion(polygon, -sideways, 1 + sideways, -upwards, 1 + upwards), width


def _colours(
    image: np.ndarray, frame: np.ndarray, size: tuple[int, int], relit: Relighting | None
) -> np.ndarray:
    if relit == "lifted":
        # At twice the size, the seam that a shadow's edge leaves is thinner than a stroke.
        large = geometry.rectify(image, frame, 2 * size[0], 2 * size[1])
        return cv2.resize(relighting.with_shadow_lifted(large), size, interpolation=cv2.INTER_AREA)
    rgb = geometry.rectify(image, frame, *size)
    return relighting.chromaticity(rgb) if relit == "hue" else rgb


def _project(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    flat = np.asarray(points, np.float64).reshape(1, -1, 2)
    return cv2.perspectiveTransform(flat, homography).reshape(np.shape(points)) if flat.size else points


def _best_grey(rgb: np.ndarray) -> np.ndarray:
    """Project on the axis along which the word's colours vary most, so that hue alone is contrast."""
    colours = rgb.astype(np.float32)
    inside = colours[MARGIN:-MARGIN:2, MARGIN:-MARGIN:2].reshape(-1, 3)
    inside = inside - inside.mean(0)
    axis = np.linalg.eigh(inside.T @ inside)[1][:, -1]
    return colours @ (axis / np.abs(axis).sum() * (1 if axis @ _LUMINANCE >= 0 else -1))


def _glyph_points(glyphs: Sequence[Glyph], to_strip: np.ndarray) -> np.ndarray:
    points = [np.empty((0, 2))]
    for glyph in glyphs:
        points.append((np.argwhere(glyph.mask)[::3, ::-1] + 0.5) * glyph.scale + (glyph.left, glyph.top))
    return _project(np.concatenate(points), to_strip).astype(int)


def _ink_is_light(intensity: np.ndarray, ink_points: np.ndarray) -> bool:
    lightness = relighting.local_lightness(intensity)
    inside = lightness[MARGIN:-MARGIN, MARGIN:-MARGIN].mean()
    if len(ink_points):
        x, y = np.clip(ink_points, 0, np.array(lightness.shape[::-1]) - 1).T
        return bool(lightness[y, x].mean() > inside)
    # The background runs round the word's box.
    rim = [MARGIN - 2, MARGIN - 1, -MARGIN, 1 - MARGIN]
    edges, ends = lightness[rim, MARGIN:-MARGIN], lightness[MARGIN:-MARGIN, rim]
    return bool(np.concatenate([edges.ravel(), ends.ravel()]).mean() < inside / 2)


def _blank_outside(grey: np.ndarray, picture: np.ndarray) -> None:
    """Past the picture's edge there is only background, however the letters that touch it would go on."""
    seen = np.zeros(grey.shape, np.uint8)
    cv2.fillConvexPoly(seen, np.rint(16 * (picture - 0.5)).clip(-1e8, 1e8).astype(np.int32), 1, shift=4)
    background = cv2.blur(cv2.dilate(grey, WIDEST_STROKE), (9, 9))
    inside = grey[MARGIN:-MARGIN, MARGIN:-MARGIN]
    # The brightest pixel near by is a little brighter than the background.
    np.maximum(grey, background - 0.6 * inside.std(), out=grey, where=seen == 0)


def _ink(grey: np.ndarray) -> np.ndarray:
    depth = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, WIDEST_STROKE, borderType=cv2.BORDER_REPLICATE)
    inside = (slice(MARGIN, -MARGIN),) * 2
    # Glare and shade change the contrast along a word, so each column is measured against its neighbours.
    deepest = depth[MARGIN + 3 : -MARGIN - 3].max(0, keepdims=True)
    contrast = cv2.blur(cv2.dilate(deepest, _NEIGHBOURHOOD), (9, 1))
    depth = cv2.convertScaleAbs(depth / np.maximum(contrast, max(_FAINTEST * deepest.max(), 1)), alpha=255)
    threshold, _ = cv2.threshold(depth[inside], 0, 255, cv2.THRESH_OTSU)
    dark = depth > threshold
    count, labels = cv2.connectedComponents(dark.view(np.uint8))
    # What lies mostly outside the box belongs to the next line, the next word or the sign's frame.
    own = np.bincount(labels[inside].ravel(), minlength=count) > 0.5 * np.bincount(labels.ravel())
    own[labels[MARGIN + 12 : -MARGIN - 12, MARGIN + 4 : -MARGIN - 4]] = True
    near = (slice(MARGIN - 1, 1 - MARGIN),) * 2
    ink = np.zeros(grey.shape, bool)
    ink[near] = own[labels[near]] & dark[near]
    return ink
