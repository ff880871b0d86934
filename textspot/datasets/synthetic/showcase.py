"""The demonstration's scenes: everyday signs on a wall, turned, shadowed, dim and grainy."""

from collections.abc import Iterator

import numpy as np

from textspot import geometry
from textspot.datasets import degrade
from textspot.datasets.synthetic import backgrounds, camera, paint
from textspot.datasets.synthetic.fonts import BUNDLED, Font, find_fonts
from textspot.datasets.synthetic.typeset import Setting, set_line, shift

_WIDTH, _HEIGHT = 960, 480
_GREEN, _RED, _BLUE, _CREAM, _WHITE = (
    (20, 95, 60),
    (170, 30, 35),
    (25, 60, 140),
    (240, 228, 190),
    (245, 245, 245),
)
# A sign's lines, middle, font size, turn in degrees, board and ink.
_WALLS = [
    [
        ("Café du Marché|Open 7:30-18:00", (300, 140), 50, 6, _GREEN, _CREAM),
        ("Croissant €1.80", (300, 380), 46, -9, _CREAM, _RED),
        ("FIRE EXIT", (850, 240), 54, 90, _RED, _WHITE),
        ("Platform 9", (655, 300), 36, 38, _BLUE, _WHITE),
    ],
    [
        ("NO PARKING|Mon-Fri", (280, 170), 60, -12, _WHITE, _RED),
        ("THIS SIDE UP", (680, 390), 48, 180, _CREAM, _BLUE),
        ("Gate B12", (760, 140), 48, 20, _BLUE, _WHITE),
    ],
]
_CONDITIONS = [degrade.Condition(*faults) for faults in (("shadows", 0.22), ("contrast", 0.2), ("noise", 25))]


def showcase_scenes() -> Iterator[np.ndarray]:
    fonts = [font for font in find_fonts(BUNDLED) if font.style == "Bold" and "DejaVu" in font.family]
    for number, condition in enumerate(_CONDITIONS):
        for wall, signs in enumerate(_WALLS):
            rng = np.random.default_rng([number, wall])
            plaster = 7 * backgrounds.smooth_noise(rng, _WIDTH, _HEIGHT, 90) + 4 * backgrounds.smooth_noise(
                rng, _WIDTH, _HEIGHT, 3
            )
            image = (plaster[..., None] + (205, 190, 170)).clip(0, 255).astype(np.uint8)
            for index, sign in enumerate(signs):
                _hang(rng, image, fonts[-1 if index == 0 else 0], *sign)
            yield camera.compress(rng, condition.apply(image, (), seed=3 + wall)[0])


def _hang(
    rng: np.random.Generator,
    image: np.ndarray,
    font: Font,
    text: str,
    middle: tuple[int, int],
    em: int,
    degrees: int,
    board: backgrounds.Colour,
    ink: backgrounds.Colour,
) -> None:
    view = shift(*middle, em)
    view[:2, :2] = em * geometry.text_axes([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))]).T
    lines = [set_line(rng, words.split(), font, em, Setting(word_gap=0.35)) for words in text.split("|")]
    widths = [np.ptp(line.corners(np.eye(3))[..., 0]) for line in lines]
    half_width, half_height = max(widths) / 2 + 0.45, 0.7 * len(lines) + 0.15
    outline = (
        geometry.upright_box(-half_width, -half_height, half_width, half_height) @ view[:2, :2].T + middle
    )
    paint.blend(image, board, paint.polygon_cover(outline, image))
    for number, (line, width) in enumerate(zip(lines, widths, strict=True)):
        baseline = 1.4 * (number - (len(lines) - 1) / 2) + 0.35
        paint.paint_line(
            rng, image, line, view @ shift(-width / 2 - 0.05, baseline), em, paint.Finish(ink, ink)
        )
