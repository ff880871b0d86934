"""Closer boxes than the labels of whole lines and plates give."""

from collections.abc import Sequence

import cv2
import numpy as np

from textspot import geometry, outlines
from textspot.datasets.labels import Label
from textspot.scene import as_polygon

# The narrowest space must be this many times the widest gap inside a word.
_CLEAR = 1.15


def split_lines(photo: np.ndarray, lines: Sequence[Label]) -> tuple[list[Label], list[Label]]:
    """The words of the lines whose ink bears out their text's spaces, and the other lines."""
    words, others = [], []
    for line in lines:
        found = [line] if line.ignore else _words(photo, line) if line.text else []
        words += found
        others += [] if found else [line]
    return words, others


def _words(photo: np.ndarray, line: Label) -> list[Label]:
    quad, texts = outlines.quad_of(line.polygon), line.text.split()
    length, height = (max(round(side), 2) for side in geometry.size_of(quad))
    ink = _ink(cv2.cvtColor(geometry.rectify(photo, quad, length, height), cv2.COLOR_RGB2GRAY))
    starts, ends = np.flatnonzero(np.diff(ink.any(0), prepend=False, append=False)).reshape(-1, 2).T
    if len(starts) < len(texts):
        return []
    gaps = starts[1:] - ends[:-1]
    spaces, inner = np.split(np.argsort(-gaps), [len(texts) - 1])
    widest, tallness = gaps[inner].max(initial=0), np.ptp(np.flatnonzero(ink.any(1))) + 1
    if widest > 0.8 * tallness or gaps[spaces].min(initial=length) < max(_CLEAR * widest, 0.2 * tallness):
        return []
    spaces.sort()
    lefts, rights = starts[[0, *spaces + 1]], ends[[*spaces, -1]]
    counts = np.array([len(text) for text in texts])
    pitch = (rights - lefts).sum() / counts.sum()
    if (np.abs((rights - lefts) / pitch - counts) > 0.9 + 0.2 * counts).any():
        return []
    words = []
    for text, left, right in zip(texts, lefts, rights, strict=True):
        rows = np.flatnonzero(ink[:, left:right].any(1) if any(map(str.isalnum, text)) else ink.any(1))
        box = geometry.portion(quad, left / length, right / length, rows[0] / height, (rows[-1] + 1) / height)
        words.append(Label(as_polygon(box), text))
    return words


def _ink(grey: np.ndarray) -> np.ndarray:
    """The rarer side of Otsu's threshold, less specks and what reaches in from the lines above and below."""
    _, light = cv2.threshold(cv2.GaussianBlur(grey, (3, 3), 0), 0, 1, cv2.THRESH_OTSU)
    _, numbers, extents, _ = cv2.connectedComponentsWithStats(light if light.mean() < 0.5 else 1 - light)
    _, top, _, tall, area = extents.T
    stray = (area < 3) | (((top == 0) | (top + tall == len(grey))) & (tall < 0.2 * len(grey)))
    stray[0] = True
    return ~stray[numbers]


def plate_row(plate: Label) -> np.ndarray:
    """Where a plate's registration lies. Squat plates have small print above and below it."""
    quad = outlines.quad_of(plate.polygon)
    length, height = geometry.size_of(quad)
    return geometry.portion(quad, 0.03, 0.97, *((0.14, 0.86) if length > 3 * height else (0.26, 0.8)))
