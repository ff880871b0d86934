"""Put lettering onto an image, the way signs, print and displays show it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from textspot.datasets.synthetic.assets import Assets
from textspot.datasets.synthetic.backgrounds import Colour, random_colour, smooth_noise
from textspot.datasets.synthetic.sampling import log_uniform, pick
from textspot.datasets.synthetic.typeset import Lettering, Setting, set_line, shift

_LUMA = (0.299, 0.587, 0.114)
_EFFECTS = ["shadow", "outline", "relief", "metal", "two-tone"] * 2 + [
    "solid",
    "hollow",
    "worn",
    "dots",
    "glow",
    "stencil",
]

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Finish:
    colour: Colour
    trim: Colour
    effect: str | None = None


def random_finish(rng: Generator, behind: np.ndarray, effects: float = 0.3) -> Finish:
    """A colour that stands out from the pixels `behind`, and with probability `effects` a special look."""
    mean, spread = cv2.meanStdDev(behind[::2, ::2])
    level, busy = float(mean[:, 0] @ _LUMA), float(spread.mean())
    needed = min((25 if rng.random() < 0.5 * effects else 70) + 1.6 * busy, 125)
    colour: Colour = (0, 0, 0) if level > 127 else (255, 255, 255)
    for _ in range(12):
        if abs(np.dot(candidate := random_colour(rng), _LUMA) - level) > needed:
            colour = candidate
            break
    dark = np.dot(colour, _LUMA) < 110
    tone = rng.uniform(170, 255) if dark else rng.uniform(0, 50)
    return Finish(colour, (tone, tone, tone), pick(rng, _EFFECTS) if rng.random() < effects else None)


def caption_finish(rng: Generator) -> Finish:
    """Light letters with a heavy dark edge, which need no sign behind them."""
    return Finish(pick(rng, ((255, 255, 255), (255, 255, 255), (255, 230, 40))), (0, 0, 0), "caption")


def project(sheet: np.ndarray, transform: np.ndarray, window: Window, interpolation: int) -> np.ndarray:
    """Warp a sheet into a window of the image."""
    rows, columns = window
    # OpenCV puts whole numbers at pixel centres.
    to_window = shift(-columns.start - 0.5, -rows.start - 0.5) @ transform @ shift(0.5, 0.5)
    size = columns.stop - columns.start, rows.stop - rows.start
    return cv2.warpPerspective(sheet, to_window, size, flags=interpolation)


def window_round(points: np.ndarray, margin: float, image: np.ndarray) -> Window | None:
    points = points.reshape(-1, 2)
    left, top = np.maximum(points.min(0) - margin, 0).astype(int).tolist()
    right, bottom = np.minimum(points.max(0) + margin + 1, image.shape[1::-1]).astype(int).tolist()
    return (slice(top, bottom), slice(left, right)) if right > left and bottom > top else None


def paint_line(
    rng: Generator, image: np.ndarray, line: Lettering, transform: np.ndarray, em: float, finish: Finish
) -> tuple[Window, np.ndarray] | None:
    """Paint in place; `transform` maps ems to pixels. Gives the window touched and the ink's cover in it."""
    window = window_round(line.corners(transform), 0.2 * em + 2, image)
    if window is None:
        return None
    placed = transform @ line.to_ems
    sheet = line.ink
    shrink = 1 / (em * line.to_ems[1, 1])
    if shrink > 1.5:
        sheet = cv2.GaussianBlur(sheet, (0, 0), 0.4 * shrink)
    cover = project(sheet, placed, window, cv2.INTER_LINEAR).astype(np.float32) / 255
    _apply(rng, image[window], cover, em, finish)
    return window, cover


def paint_pictogram(rng: Generator, image: np.ndarray, assets: Assets, x: float, y: float, em: float) -> None:
    """A symbol with its middle at `x`, `y`, if a font has one."""
    if phrase := assets.pictogram_phrase(rng):
        symbol = set_line(rng, *phrase, em, Setting())
        middle = symbol.corners(shift(0, 0, em)).mean((0, 1))
        paint_line(rng, image, symbol, shift(x - middle[0], y - middle[1], em), em, random_finish(rng, image))


def polygon_cover(outline: np.ndarray, image: np.ndarray) -> np.ndarray:
    corners = [outline.round().astype(np.int32)]
    return (
        cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), corners, 255, cv2.LINE_AA).astype(np.float32) / 255
    )


def blend(image: np.ndarray, top: np.ndarray | Colour, cover: np.ndarray) -> None:
    if not isinstance(top, np.ndarray):
        top = cv2.rectangle(np.empty(image.shape, np.uint8), (0, 0), image.shape[1::-1], top, -1)
    image[:] = cv2.blendLinear(top, image, cover, 1 - cover)


def _apply(rng: Generator, image: np.ndarray, cover: np.ndarray, em: float, finish: Finish) -> None:
    height, width = cover.shape
    effect = finish.effect if em >= 14 or finish.effect == "caption" else None
    offset = rng.uniform(-0.07, 0.07, 2) * em
    rim = 2 * max(round(em * rng.uniform(0.02, 0.05)), 1) + 1

    def moved(share: float) -> np.ndarray:
        return cv2.warpAffine(cover, shift(*(offset * share))[:2], (width, height))

    if effect == "shadow":
        blend(image, (0, 0, 0), cv2.blur(moved(1.3), (rim, rim)) * np.float32(rng.uniform(0.4, 0.9)))
    elif effect == "solid":
        blend(image, finish.trim, np.maximum(moved(0.6), moved(1.2)))
    elif effect == "caption":
        edge = cv2.getStructuringElement(
            cv2.MORPH_ELLIPSE, (2 * max(round(em * rng.uniform(0.03, 0.09)), 1) + 1,) * 2
        )
        blend(image, finish.trim, cv2.dilate(cover, edge))
    elif effect in ("outline", "hollow"):
        grown = cv2.dilate(cover, np.ones((rim, rim), np.uint8))
        if effect == "hollow":
            cover = grown - cover
        else:
            blend(image, finish.trim, grown)
    elif effect in ("relief", "metal"):
        edge = moved(0.6) - moved(-0.6)
        blend(image, (0, 0, 0), np.clip(edge, 0, 1) * np.float32(0.8))
        blend(image, (255, 255, 255), np.clip(-edge, 0, 1) * np.float32(0.7))
        sheen = smooth_noise(rng, width, height, em * rng.uniform(0.2, 0.7), 3)
        cover = cover * np.clip(0.3 * sheen + (0.65 if effect == "metal" else 0.3), 0, 1)
    elif effect == "worn":
        cover = cover * np.clip(
            smooth_noise(rng, width, height, max(em * log_uniform(rng, 0.03, 0.2), 1)) + 1.5, 0, 1
        )
    elif effect == "dots":
        pitch = max(em * rng.uniform(0.07, 0.12), 2.2) / (2 * np.pi)
        dots = np.cos(np.arange(height) / pitch)[:, None] + np.cos(np.arange(width) / pitch)
        cover = cover * np.clip(0.6 * dots + 0.75, 0, 1).astype(np.float32)
    elif effect == "glow":
        blend(image, finish.colour, cv2.blur(cover, (3 * rim, 3 * rim)) * np.float32(0.7))
    elif effect == "two-tone":
        other = np.clip(np.add(finish.colour, rng.normal(0, 70, 3)), 0, 255).tolist()
        left = np.arange(width) < rng.uniform(0, width)
        blend(image, (other[0], other[1], other[2]), cover * left)
        cover = cover * ~left
    elif effect == "stencil":
        cover = cover * (np.arange(height)[:, None] % max(em * rng.uniform(0.15, 0.5), 4) > 0.04 * em)
    blend(image, finish.colour, np.clip(cover, 0, 1))
