"""Words, drawn on their image."""

from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np
from PIL import Image, ImageDraw

from textspot import geometry
from textspot.geometry import Polygon
from textspot.io.text import one_line
from textspot.io.typeface import dejavu

# Told apart with any colour vision (Okabe and Ito's palette).
CONFIDENT, DOUBTFUL, UNREAD = (86, 180, 233), (230, 159, 0), (204, 121, 167)
CONFIDENT_SCORE = 0.7
_SUBPIXEL_BITS = 4


class Drawable(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def polygon(self) -> Polygon: ...

    @property
    def outline(self) -> Polygon: ...

    @property
    def score(self) -> float: ...


def draw(rgb: np.ndarray, words: Sequence[Drawable]) -> np.ndarray:
    """A copy of the image with each word outlined, a dot at its start, and its text above it."""
    canvas = np.array(rgb)
    unit = max(1.0, float(np.sqrt(canvas.shape[0] * canvas.shape[1])) / 900)
    colours = [UNREAD if not w.text else CONFIDENT if w.score >= CONFIDENT_SCORE else DOUBTFUL for w in words]
    for word, colour in zip(words, colours, strict=True):
        corners = np.rint((np.array(word.outline or word.polygon) - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.polylines(canvas, [corners], True, colour, round(1.6 * unit), cv2.LINE_AA, _SUBPIXEL_BITS)
        radius = round(3 * unit * 2**_SUBPIXEL_BITS)
        cv2.circle(canvas, corners[0].tolist(), radius, colour, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)
    for word, colour in zip(words, colours, strict=True):
        if word.text:
            _stick(
                canvas,
                _label(word.text, _label_size(word.polygon, unit), colour),
                *(word.outline or word.polygon)[0],
            )
    return canvas


def _label_size(polygon: Polygon, unit: float) -> int:
    return round(min(max(0.45 * geometry.size_of(polygon)[1], 10), 24 * unit))


def _label(text: str, size: int, colour: tuple[int, int, int]) -> np.ndarray:
    text, font = one_line(text), dejavu(size)
    label = Image.new("RGB", (round(font.getlength(text)) + 4, round(1.2 * size)), colour)
    ImageDraw.Draw(label).text((2, 0), text, "black", font)
    return np.asarray(label)


def _stick(canvas: np.ndarray, label: np.ndarray, x: float, y: float) -> None:
    label = label[: canvas.shape[0], : canvas.shape[1]]
    height, width = label.shape[:2]
    left = min(max(round(x), 0), canvas.shape[1] - width)
    top = min(max(round(y) - height - 1, 0), canvas.shape[0] - height)
    canvas[top : top + height, left : left + width] = label
