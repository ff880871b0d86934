"""One line of text as ink on a clear sheet, with the box of each character."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from textspot.datasets.synthetic.fonts import Font, Shape, has_characters, shape
from textspot.datasets.synthetic.sampling import log_uniform, pick

# Shapes are drawn at these sizes only, so that they can be cached.
_SIZES = (14, 20, 28, 40, 56, 90, 150)
_TYPOGRAPHIC = {"'": "’", '"': "”", "-": "–"}


@dataclass(frozen=True)
class Setting:
    """How letters are spaced and varied. Lengths are in ems."""

    tracking: float = 0.0
    word_gap: float = 0.3
    stretch: float = 1.0
    slant: float = 0.0
    weight: float = 0.0
    bounce: float = 0.0
    arch: float = 0.0
    small_capitals: bool = False
    curly: bool = False
    # Upright letters one above another, once the line is turned a quarter clockwise.
    stacked: bool = False


@dataclass(frozen=True)
class Lettering:
    """`boxes` holds left, top, right and bottom for each character of `tokens`. `owners` numbers them from 1.

    `to_ems` maps the sheet's pixels to ems, with the line's start on the baseline at the origin.
    """

    tokens: list[str]
    ink: np.ndarray
    owners: np.ndarray
    boxes: np.ndarray
    to_ems: np.ndarray

    def corners(self, transform: np.ndarray) -> np.ndarray:
        """Each character's four corners (n×4×2) after a transform from ems."""
        points = self.boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(1, -1, 2)
        return cv2.perspectiveTransform(points, transform @ self.to_ems).reshape(-1, 4, 2)


def random_setting(rng: Generator) -> Setting:
    spacing = rng.random()
    tracking = rng.uniform(-0.03, 0.06) if spacing < 0.8 else log_uniform(rng, 0.04, 0.45)
    if spacing < 0.08:
        tracking = rng.uniform(-0.09, -0.03)
    return Setting(
        tracking=tracking,
        word_gap=log_uniform(rng, 0.2, 0.45 if rng.random() < 0.8 else 1) + 1.3 * max(tracking, 0),
        stretch=log_uniform(rng, 0.6, 1.5) if rng.random() < 0.35 else 1.0,
        slant=rng.uniform(-0.12, 0.3) if rng.random() < 0.1 else 0.0,
        weight=rng.uniform(0.02, 0.06) if rng.random() < 0.15 else 0.0,
        bounce=rng.uniform(0, 0.06) if rng.random() < 0.05 else 0.0,
        arch=rng.uniform(-0.4, 0.4) if rng.random() < 0.05 else 0.0,
        small_capitals=rng.random() < 0.07,
        curly=pick(rng, (False, True)),
    )


def plate_setting(rng: Generator) -> Setting:
    return Setting(
        rng.uniform(0, 0.14), rng.uniform(0.2, 0.8), rng.uniform(0.5, 1.05), weight=pick(rng, (0, 0.03))
    )


def stacked_setting(rng: Generator) -> Setting:
    return Setting(tracking=log_uniform(rng, 0.08, 0.7), word_gap=0.8, stacked=True)


def set_line(rng: Generator, tokens: list[str], font: Font, em: float, setting: Setting) -> Lettering:
    """Set `tokens` finely enough to be shown at `em` pixels."""
    size = next((size for size in _SIZES if size >= em), _SIZES[-1])
    thicken = round(setting.weight * size)
    count = sum(map(len, tokens))
    pen, corners = 0.0, []
    inks: list[np.ndarray] = []
    for text in tokens:
        for place, char in enumerate(text):
            small = setting.small_capitals and place > 0 and text.isupper() and char.isalpha()
            variant = _TYPOGRAPHIC.get(char, char) if setting.curly else char
            glyph = shape(
                font, variant if has_characters(font, variant) else char, round(size * (1 - 0.22 * small))
            )
            if setting.stacked:
                glyph = Shape(
                    np.rot90(glyph.ink).copy(), 0, -glyph.ink.shape[1] // 2, max(len(glyph.ink), 0.7 * size)
                )
            elif place and _tucks_under(text[place - 1], char):
                pen -= 0.06 * size
            rise = setting.arch * (2 * len(inks) / max(count - 1, 1) - 1) ** 2 * min(count / 8, 1)
            if setting.bounce:
                rise += rng.normal(0, setting.bounce)
            ink = glyph.ink
            if thicken:
                ink = cv2.copyMakeBorder(ink, 0, thicken, 0, thicken, cv2.BORDER_CONSTANT)
                ink = cv2.dilate(ink, np.ones((thicken + 1,) * 2, np.uint8), anchor=(thicken, thicken))
            left, top = round(pen) + glyph.left, glyph.top + round(rise * size)
            inks.append(ink)
            corners.append((left, top, left + ink.shape[1], top + ink.shape[0]))
            pen += glyph.advance + setting.tracking * size + thicken
        pen += setting.word_gap * size

    boxes = np.array(corners)
    origin = boxes[:, :2].min(0) - 1
    boxes -= np.tile(origin, 2)
    width, height = boxes[:, 2:].max(0) + 1
    sheet, owners = np.zeros((height, width), np.uint8), np.zeros((height, width), np.uint8)
    for number, (ink, (left, top, right, bottom)) in enumerate(zip(inks, boxes.tolist(), strict=True), 1):
        window = sheet[top:bottom, left:right]
        owners[top:bottom, left:right][ink > window] = number
        np.maximum(window, ink, out=window)
    styled = np.array([[setting.stretch / size, -setting.slant / size, 0], [0, 1 / size, 0], [0, 0, 1]])
    return Lettering(tokens, sheet, owners, boxes.astype(np.float32), styled @ shift(*origin))


def shift(x: float, y: float, scale: float = 1.0) -> np.ndarray:
    """The transform that scales, then moves."""
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]], float)


def _tucks_under(before: str, char: str) -> bool:
    return (before in "TVWYPF" and char in "Aaceo.,") or (before in "AL" and char in "TVWY")
