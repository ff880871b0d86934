"""Locator `sift` (Rojas and Aracena 2013): match characters, cluster the matches, grow a region."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

from textspot.io.typeface import dejavu
from textspot.plates.clustering import CLUSTERINGS
from textspot.plates.growing import grow

RATIO = 0.8
# Only the best matches are clustered, as leaves and grilles give many weak ones.
MATCHES = 20
LONGEST_SIDE = 1280
_PAPER_PIXELS = 640 * 480
_CHARACTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ01234567890123456789"


class _Features(NamedTuple):
    points: np.ndarray
    sizes: np.ndarray
    descriptors: np.ndarray


class _Reference(NamedTuple):
    """`heights` is a character's height over the size of each of its features."""

    characters: np.ndarray
    heights: np.ndarray
    clutter: np.ndarray


def locate(rgb: np.ndarray, clustering: str = "mean-shift") -> np.ndarray | None:
    """The corners of the region grown from the largest cluster."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    scale = min(1.0, LONGEST_SIDE / max(grey.shape))
    if min(grey.shape) * scale < 16:
        return None
    grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    points, heights = _matches(grey)
    if not len(points):
        return None
    labels = CLUSTERINGS[clustering](points * math.sqrt(_PAPER_PIXELS / grey.size))
    largest = labels == np.bincount(labels).argmax()
    return grow(grey, points[largest], float(np.median(heights[largest]))) / scale


def _matches(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features that are much nearer to a character than to clutter, and the height that each implies.

    The paper compares with the second nearest character, which on a sheet of several fonts is the same one.
    """
    reference, found = _reference(), _features(grey)
    ratios, nearest = np.zeros(len(found.sizes)), np.zeros(len(found.sizes), int)
    for start in range(0, len(ratios), 1024):
        part = slice(start, start + 1024)
        likeness = found.descriptors[part] @ reference.characters.T
        clutter_likeness = (found.descriptors[part] @ reference.clutter.T).max(1)
        nearest[part] = likeness.argmax(1)
        ratios[part] = np.sqrt((1.0001 - likeness.max(1)) / (1.0001 - clutter_likeness))
    best = np.argsort(ratios, kind="stable")[:MATCHES]
    best = best[ratios[best] < RATIO]
    return found.points[best], found.sizes[best] * reference.heights[nearest[best]]


def _features(grey: np.ndarray) -> _Features:
    """Upright, since plates are; and square-rooted, so that a dot product compares two."""
    sift = cv2.SIFT_create(contrastThreshold=0.02)
    places = sorted({(*point.pt, point.size, point.octave) for point in sift.detect(grey)})
    if not places:
        return _Features(np.zeros((0, 2)), np.zeros(0), np.zeros((0, 128), np.float32))
    upright = [cv2.KeyPoint(x, y, size, 0, 0, octave) for x, y, size, octave in places]
    _, descriptors = sift.compute(grey, upright)
    table = np.array(places)
    return _Features(
        table[:, :2], table[:, 2], np.sqrt(descriptors / (descriptors.sum(1, keepdims=True) + 1e-6))
    )


@cache
def _reference() -> _Reference:
    rng = np.random.default_rng(0)
    descriptors, heights = [], []
    for face in ("SansMono", "Sans", "SansMono-Bold"):
        for squeeze in (0.65, 0.9):
            for height in (16, 24):
                found = _features(_character_sheet(rng, face, squeeze, height))
                is_character_sized = (found.sizes > 0.15 * height) & (found.sizes < 0.6 * height)
                descriptors.append(found.descriptors[is_character_sized])
                heights.append(height / found.sizes[is_character_sized])
    return _Reference(
        np.vstack(descriptors), np.concatenate(heights), _features(_clutter_sheet(rng)).descriptors
    )


def _character_sheet(rng: np.random.Generator, face: str, squeeze: float, height: int) -> np.ndarray:
    """Two rows of shuffled characters; the second lies between dark edges, as on a long plate."""
    font, cap_height = dejavu(66, face), 48
    sheet = Image.new("L", (2400, 220), 220)
    pen = ImageDraw.Draw(sheet)
    for baseline in (80, 190):
        left = 20.0
        for char in rng.permutation(list(_CHARACTERS)):
            pen.text((left, baseline), char, 40, font, anchor="ls")
            left += font.getlength(char) + 4
    for top in (110, 201):
        pen.rectangle((0, top, sheet.width, top + 19), 70)
    scale = height / cap_height
    small = cv2.resize(np.asarray(sheet), None, fx=scale * squeeze, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (0, 0), 0.6)


def _clutter_sheet(rng: np.random.Generator) -> np.ndarray:
    sheet = np.full((900, 900), 128, np.uint8)
    for _ in range(2500):
        x, y, shade, kind = rng.integers([900, 900, 256, 3]).tolist()
        width, height = np.exp(rng.uniform(1, 4.2, 2)).astype(int).tolist()
        if kind == 0:
            cv2.rectangle(
                sheet, (x - width, y - height // 2), (x + width, y + height // 2), shade, cv2.FILLED
            )
        elif kind == 1:
            cv2.ellipse(sheet, (x, y), (width, height // 2), rng.uniform(0, 180), 0, 360, shade, cv2.FILLED)
        else:
            cv2.line(sheet, (x, y), (x + 2 * width - 40, y + height - 20), shade, int(rng.integers(1, 4)))
    return cv2.GaussianBlur(sheet, (0, 0), 0.8)
