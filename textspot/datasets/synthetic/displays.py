"""Characters as displays and pin printers make them: of seven segments, or of dots."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from textspot.datasets.synthetic.fonts import Font, Shape, bitmap, shape
from textspot.datasets.synthetic.sampling import integer, pick

Glyphs = Callable[[str, int], Shape]

# Segments a to g run clockwise from the top, and g is the bar. Makers differ on 6, 7 and 9.
_SEGMENTS = {"0": "abcdef", "1": "bc", "2": "abdeg", "3": "abcdg", "4": "bcfg", "5": "acdfg", "8": "abcdefg"}
_VARIANTS = {"6": ("acdefg", "acdefg", "cdefg"), "7": ("abc", "abcf"), "9": ("abcdfg", "abcdfg", "abcfg")}
_ENDS = {"a": (0, 0, 1, 0), "b": (1, 0, 1, 1), "c": (1, 1, 1, 2), "d": (0, 2, 1, 2), "e": (0, 1, 0, 2)}
_ENDS |= {"f": (0, 0, 0, 1), "g": (0, 1, 1, 1)}
# Seven rows of five dots, each row a digit in base 32.
_FIVE_BY_SEVEN = (
    "0EHJLPHE 14C4444E 2EH1248V 3V2421HE 426AIV22 5VGU11HE 668GUHHE 7V124888 8EHHEHHE 9EHHF12C "
    "AEHHVHHH BUHHUHHU CEHGGGHE DSIHHHIS EVGGUGGV FVGGUGGG GEHGNHHF HHHHVHHH IE44444E J72222IC "
    "KHIKOKIH LGGGGGGV MHRLLHHH NHHPLJHH OEHHHHHE PUHHUGGG QEHHHLID RUHHUKIH SFGGE11U TV444444 "
    "UHHHHHHE VHHHHHA4 WHHHLLLA XHHA4AHH YHHHA444 ZV1248GV .00000CC :0CC0CC0 -000V000 /01248G0 ,0000C48"
)
_DOTS = {
    entry[0]: np.array([[int(row, 32) >> column & 1 for column in range(4, -1, -1)] for row in entry[1:]])
    for entry in _FIVE_BY_SEVEN.split()
}


def seven_segment(rng: Generator) -> Glyphs:
    """Draws digits, and `-`, `.` and `:`."""
    lit = {**_SEGMENTS, "-": "g", **{digit: pick(rng, forms) for digit, forms in _VARIANTS.items()}}
    wide, thick, gap, space = rng.uniform((0.28, 0.035, 0, 0.06), (0.46, 0.13, 0.03, 0.26))
    unlit, is_point_between = pick(rng, (0, 0, 0, integer(rng, 8, 35))), rng.random() < 0.7
    # Corners are bevelled, round or square, and the cuts between segments are mitred or askew.
    norm = pick(rng, (1, 1, 2, np.inf))
    setbacks = rng.uniform(0.1, 2.2, (7, 2)) if rng.random() < 0.6 else np.ones((7, 2))

    @cache
    def segments(em: int) -> np.ndarray:
        """How much of each pixel each segment covers."""
        half = thick * em / 2
        pixels = np.indices((round((0.7 + thick) * em) + 1, round((wide + thick) * em) + 1))[::-1] + 0.5
        starts, ends = (np.reshape(list(_ENDS.values()), (7, 2, 2)) * (wide * em, 0.35 * em) + half).swapaxes(
            0, 1
        )
        inwards = half * np.sign(ends - starts)

        def distances(starts: np.ndarray, ends: np.ndarray, norm: float) -> np.ndarray:
            nearest = pixels.clip(starts[..., None, None], ends[..., None, None])
            return np.linalg.norm(pixels - nearest, norm, axis=1)

        eight = (half + 0.5 - distances(starts, ends, norm).min(0)).clip(0, 1)
        away = distances(starts + setbacks[:, :1] * inwards, ends - setbacks[:, 1:] * inwards, 2)
        first, second = np.sort(away, 0)[:2]
        return eight * (np.where(away == first, second, first) - away - gap * em + 0.5).clip(0, 1)

    def draw(char: str, em: int) -> Shape:
        half = thick * em / 2
        if char not in ".:":
            levels = [255 if name in lit[char] else unlit for name in _ENDS]
            sheet = np.tensordot(levels, segments(em), 1).clip(0, 255).astype(np.uint8)
            return _trimmed(sheet, 0, (wide + thick + space) * em)
        sheet = np.zeros(segments(em).shape[1:], np.uint8)
        for y in (0.7,) if char == "." else (0.2, 0.5):
            centre = round(8 * half), round(8 * (y * em + half))
            cv2.circle(sheet, centre, round(8.8 * half), 255, -1, cv2.LINE_AA, 3)
        if char == "." and is_point_between:
            return _trimmed(sheet, -space * em / 2 - half, 0.3 * thick * em)
        return _trimmed(sheet, 0, (thick + space) * em)

    return draw


def dot_matrix(rng: Generator, font: Font, text: str) -> Glyphs:
    """The common five by seven dots if they can spell `text`, or else `font` on a coarse grid."""
    is_common = _DOTS.keys() >= set(text) and rng.random() < 0.3
    grid = 10 if is_common else pick(rng, (9, 10, 10, 11, 11, 12, 13, 15))
    fill, is_round, pitch_in_dots = rng.uniform(0.55, 1.1), rng.random() < 0.7, pick(rng, (6, 6, 6, 7))
    # Bold print strikes each dot again, one place to the right.
    is_bold, threshold = rng.random() < 0.5 and "bold" not in font.style.lower(), rng.uniform(0.35, 0.55)
    # On so coarse a grid, wide letters run into each other, and capitals may be lower than digits.
    may_touch, has_low_letters = rng.random() < 0.4 and not is_common, rng.random() < 0.3 and grid > 9
    dotted = pick(rng, (bitmap, bitmap, shape))

    def draw(char: str, em: int) -> Shape:
        if is_common:
            dots, left, top, advance = _DOTS[char], 0, -7, float(pitch_in_dots)
        else:
            ink, left, top, advance = dotted(font, char, grid - (char.isalpha() and has_low_letters))
            dots = ink > threshold * ink.max()
        if is_bold:
            dots = np.pad(dots, ((0, 0), (0, 1))) | np.pad(dots, ((0, 0), (1, 0)))
            advance = max(advance, dots.shape[1] + pitch_in_dots - 6 - may_touch)
        pitch = max(round(em / grid), 3)
        x = np.abs(np.arange(pitch) + 0.5 - pitch / 2)
        reach = np.hypot(x, x[:, None]) if is_round else np.maximum(x, x[:, None])
        sheet = np.kron(dots, 255 * (fill * pitch / 2 + 0.5 - reach).clip(0, 1)).astype(np.uint8)
        return _trimmed(sheet, left * pitch, round(advance) * pitch, top * pitch)

    return draw


def _trimmed(sheet: np.ndarray, left: float, advance: float, top: int | None = None) -> Shape:
    """Without `top`, the sheet stands on the baseline."""
    x, y, width, height = cv2.boundingRect(sheet)
    ink = sheet[y : y + max(height, 1), x : x + max(width, 1)]
    return Shape(ink, round(left) + x, y + (-len(sheet) if top is None else top), advance)
