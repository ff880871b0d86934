"""One line of text as ink on a clear sheet, with the box of each character."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from textspot import outlines
from textspot.datasets.synthetic.displays import Glyphs
from textspot.datasets.synthetic.fonts import Font, Shape, has_characters, is_monospaced, shape
from textspot.datasets.synthetic.sampling import log_uniform, pick

# Shapes are drawn at these sizes only, so that they can be cached.
_SIZES = (14, 20, 28, 40, 56, 90, 150)
# At this size a letter's step is as designed, near enough.
_DESIGN = 56
# In ems. A mark alone takes up a small letter's room, or it would be too small to find and to tell.
_MARK_HEIGHT = 0.62
_CURSIVE = str.maketrans("иптдгклвшйз", "unmgƨkʌϐɯŭʒ")
_LIGATURES = {"fi": "\N{LATIN SMALL LIGATURE FI}", "fl": "\N{LATIN SMALL LIGATURE FL}"}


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
    # Whether ligatures, apostrophes and minus signs are a typographer's.
    curly: bool = False
    # Whether small Cyrillic letters have their handwritten forms, as in Bulgarian print.
    cursive: bool = False
    # Upright letters one above another, once the line is turned a quarter clockwise.
    stacked: bool = False
    # Whether the letters are fitted to the pixels of the size that they are shown at.
    is_hinted: bool = False
    # Whether the pen's steps are fitted to pixels too. Browsers and PDF viewers keep the design's.
    has_whole_steps: bool = True
    # Draws the characters in place of the font.
    glyphs: Glyphs | None = None


@dataclass(frozen=True)
class Lettering:
    """`boxes` holds left, top, right and bottom for each character of `tokens`. `owners` numbers them from 1.

    `to_ems` maps the sheet's pixels to ems, with the line's start on the baseline at the origin.
    `cells` are the boxes that words are made of. A curved line has `outlines`, one for each token.
    """

    tokens: list[str]
    ink: np.ndarray
    owners: np.ndarray
    boxes: np.ndarray
    cells: np.ndarray
    to_ems: np.ndarray
    outlines: tuple[np.ndarray, ...] = ()

    def corners(self, transform: np.ndarray, *, of_cells: bool = False) -> np.ndarray:
        """Each character's four corners (n×4×2) after a transform from ems."""
        points = (self.cells if of_cells else self.boxes)[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(1, -1, 2)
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
        cursive=rng.random() < 0.15,
    )


def plate_setting(rng: Generator) -> Setting:
    return Setting(
        rng.uniform(0, 0.14), rng.uniform(0.2, 0.8), rng.uniform(0.5, 1.05), weight=pick(rng, (0, 0.03))
    )


def plain_setting(rng: Generator) -> Setting:
    return Setting(word_gap=rng.uniform(0.21, 0.36), curly=rng.random() < 0.5, cursive=rng.random() < 0.2)


def caption_setting(rng: Generator) -> Setting:
    """Heavy, narrow and close."""
    return Setting(
        rng.uniform(-0.03, 0.05),
        rng.uniform(0.17, 0.33),
        rng.uniform(0.5, 0.95),
        weight=rng.uniform(0.02, 0.08),
    )


def display_setting(rng: Generator, glyphs: Glyphs) -> Setting:
    return Setting(
        word_gap=0.6, stretch=log_uniform(rng, 0.75, 1.2), slant=pick(rng, (0, 0, 0.1)), glyphs=glyphs
    )


def stacked_setting(rng: Generator) -> Setting:
    return Setting(tracking=log_uniform(rng, 0.1, 0.7), word_gap=0.8, stacked=True)


def set_line(rng: Generator, tokens: list[str], font: Font, em: float, setting: Setting) -> Lettering:
    """Set `tokens` finely enough to be shown at `em` pixels."""
    size = round(em) if setting.is_hinted else next((size for size in _SIZES if size >= em), _SIZES[-1])
    thicken = round(setting.weight * size)
    count = sum(map(len, tokens))
    pen, corners, cells = 0.0, [], []
    is_mono = is_monospaced(font)
    inks: list[np.ndarray] = []
    for text, following in zip(tokens, [*tokens[1:], ""], strict=True):
        for place, char in enumerate(text):
            small = setting.small_capitals and place > 0 and text.isupper() and char.isalpha()
            drawn = _typographic(text, place, following) if setting.curly else char
            drawn = drawn.translate(_CURSIVE) if setting.cursive else drawn
            if setting.glyphs:
                glyph = setting.glyphs(char, size)
            elif setting.curly and not is_mono and (half := _half_of_ligature(font, text, place, size)):
                glyph = half
            else:
                drawn, own_size = drawn if has_characters(font, drawn) else char, size * (1 - 0.22 * small)
                glyph = shape(font, drawn, round(own_size))
                if not setting.has_whole_steps:
                    glyph = glyph._replace(advance=shape(font, drawn, _DESIGN).advance * own_size / _DESIGN)
            if setting.stacked:
                glyph = Shape(
                    np.rot90(glyph.ink).copy(), 0, -glyph.ink.shape[1] // 2, max(len(glyph.ink), 0.7 * size)
                )
            elif place and not (is_mono or setting.glyphs) and _tucks_under(text[place - 1], char):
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
            cells.append(corners[-1])
            if not char.isalnum() and not setting.stacked and not any(map(str.isalnum, text)):
                base = round(rise * size)
                cells[-1] = (
                    left,
                    min(top, base - round(_MARK_HEIGHT * size)),
                    cells[-1][2],
                    max(cells[-1][3], base),
                )
            pen += glyph.advance + setting.tracking * size + thicken
        pen += max(
            setting.word_gap * size,
            shape(font, "0", size).advance if is_mono and not (setting.tracking or setting.glyphs) else 0,
        )

    origin = np.min(cells, 0)[:2] - 1
    boxes, cell_boxes = np.array([corners, cells]) - np.tile(origin, 2)
    width, height = cell_boxes[:, 2:].max(0) + 1
    sheet, owners = np.zeros((height, width), np.uint8), np.zeros((height, width), np.uint16)
    for number, (ink, (left, top, right, bottom)) in enumerate(zip(inks, boxes.tolist(), strict=True), 1):
        window = sheet[top:bottom, left:right]
        owners[top:bottom, left:right][ink > window] = number
        np.maximum(window, ink, out=window)
    styled = np.array([[setting.stretch / size, -setting.slant / size, 0], [0, 1 / size, 0], [0, 0, 1]])
    return Lettering(
        tokens,
        sheet,
        owners,
        boxes.astype(np.float32),
        cell_boxes.astype(np.float32),
        styled @ shift(*origin),
    )


def bent(line: Lettering, angle: float) -> Lettering:
    """The line along an arc of `angle` radians: over a hill if that is positive, or else through a valley."""
    height, width = line.ink.shape
    radius = np.copysign(max(width / abs(angle), 1.3 * height), angle)

    def on_arc(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        turn, reach = (x - width / 2) / radius, radius + height / 2 - y
        return np.stack([reach * np.sin(turn), -reach * np.cos(turn)], -1)

    corners = on_arc(line.cells[:, [0, 2, 2, 0]], line.cells[:, [1, 1, 3, 3]])
    low, high = corners.min((0, 1)) - 3, corners.max((0, 1)) + 3
    x, y = np.sign(radius) * np.array(np.meshgrid(*map(np.arange, low + 0.5, high)), np.float32)
    across = (np.arctan2(x, -y) * radius + width / 2 - 0.5).astype(np.float32)
    down = (radius + height / 2 - np.sign(radius) * np.hypot(x, y) - 0.5).astype(np.float32)
    ribbons = []
    for cells in np.split(line.cells, np.cumsum([len(text) for text in line.tokens[:-1]], dtype=int)):
        places = np.linspace(cells[:, 0].min(), cells[:, 2].max(), min(len(cells) // 2 + 2, 7))
        ribbons.append(
            outlines.joined(on_arc(places, cells[:, 1].min()), on_arc(places, cells[:, 3].max())) - low
        )
    boxes = np.hstack([corners.min(1) - low, corners.max(1) - low]).astype(np.float32)
    ink, owners = (
        cv2.remap(line.ink, across, down, cv2.INTER_LINEAR),
        cv2.remap(line.owners, across, down, cv2.INTER_NEAREST),
    )
    return replace(line, ink=ink, owners=owners, boxes=boxes, cells=boxes, outlines=tuple(ribbons))


def shift(x: float, y: float, scale: float = 1.0) -> np.ndarray:
    """The transform that scales, then moves."""
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]], float)


def _typographic(text: str, place: int, following: str) -> str:
    if text[place] == "'" and 0 < place < len(text) - 1:
        return "’"
    is_sign = text[place] == "-" and not place and (text[1:] or following)[:1].isdigit()
    return "\N{MINUS SIGN}" if is_sign else text[place]


def _half_of_ligature(font: Font, text: str, place: int, size: int) -> Shape | None:
    is_first = text[place] == "f"
    ligature = _LIGATURES.get(text[place : place + 2] if is_first else text[max(place - 1, 0) : place + 1])
    if not ligature or not has_characters(font, ligature):
        return None
    ink, left, top, advance = shape(font, ligature, size)
    cut = max(ink.shape[1] // 2, 1)
    return (
        Shape(ink[:, :cut], left, top, left + cut)
        if is_first
        else Shape(ink[:, -cut:], 0, top, advance - left - cut)
    )


def _tucks_under(before: str, char: str) -> bool:
    return (before in "TVWYPF" and char in "Aaceo.,") or (before in "AL" and char in "TVWY")
