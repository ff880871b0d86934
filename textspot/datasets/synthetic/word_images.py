"""Small pictures of one word or a few, among their neighbours, for training a reader."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from textspot import geometry
from textspot.datasets.synthetic import backgrounds, camera, paint
from textspot.datasets.synthetic.assets import Assets
from textspot.datasets.synthetic.fonts import Font
from textspot.datasets.synthetic.sampling import integer, log_uniform, pick
from textspot.datasets.synthetic.scene_content import on_display
from textspot.datasets.synthetic.typeset import (
    Lettering,
    Setting,
    caption_setting,
    plain_setting,
    plate_setting,
    random_setting,
    set_line,
    shift,
    stacked_setting,
)

_INK_HEIGHT = 26
_MARGIN = 10
_SHEET_EM = 40
_LONGEST = 21


@dataclass(frozen=True)
class RenderedWord:
    """`box` hugs the ink of `text`. If `readable` is false, the text is in a script outside the alphabet."""

    image: np.ndarray
    box: np.ndarray
    text: str
    readable: bool = True


def render_word(
    rng: Generator, assets: Assets, *, foreign: bool = False, plate: bool = False
) -> RenderedWord:
    if plate and (registration := assets.plate_phrase(rng)):
        return _render_plate(rng, assets, *registration)
    phrase = (
        assets.foreign_phrase(rng) if foreign else assets.lone_phrase(rng) if rng.random() < 0.04 else None
    )
    readable = not (foreign and phrase)
    count = 1 if phrase else pick(rng, (1,) * 7 + (2, 2, 3, 3, 4, 4))
    before, after = (0, 0) if phrase else (int(rng.random() < 0.15), int(rng.random() < 0.15))
    look, setting = rng.random() if not phrase else 1.0, random_setting(rng)
    is_caption, is_abroad = look < 0.04, False
    if is_caption:
        count, setting = integer(rng, 1, 4), caption_setting(rng)
    elif look < 0.15:
        phrase, setting = on_display(rng, assets)
        before, count = 0, len(phrase[0])
    elif look < 0.175 and (phrase := assets.stacked_phrase(rng)):
        before, setting = 0, stacked_setting(rng)
    elif look < 0.32 and (phrase := assets.tricky_phrase(rng)):
        before, count, setting = 0, len(phrase[0]), plain_setting(rng)
    elif is_abroad := look < 0.57:
        # The letters of other languages are many, and no real word shows most of them.
        language, case = (
            assets.language(rng, abroad=True),
            pick(rng, ("title", "title", "lower", "lower", "upper")),
        )
        phrase = assets.phrase(
            rng, integer(rng, 1, 4), None, language, case, pick(rng, ("text", "text", "any"))
        )
        before, count, setting = 0, len(phrase[0]), plain_setting(rng)
    tokens, font = phrase or assets.phrase(rng, before + count + after, case="upper" if look < 0.03 else None)
    before = min(before, len(tokens) - 1)
    chosen = tokens[before : before + count]
    while len(chosen) > 1 and len(" ".join(chosen)) > _LONGEST:
        chosen.pop()
    if not readable and len(tokens[0]) > 2 and rng.random() < 0.2:
        setting = stacked_setting(rng)
    elif not readable:
        setting = replace(setting, tracking=log_uniform(rng, 0.02, 0.7))
    line = set_line(rng, tokens, font, _SHEET_EM, setting)
    first = sum(map(len, tokens[:before]))
    own = slice(first, first + sum(map(len, chosen)))

    transform, em, box = _frame(rng, line, own)
    # A detector's box may take in empty space, or a bullet or arrow beside the word.
    spare = rng.uniform(2, 24) if len(chosen) == len(tokens) and rng.random() < 0.1 else 0
    box[1:3, 0] += spare
    image = _background(rng, assets, box)
    if is_abroad and rng.random() < 0.35:
        image = backgrounds.background(rng, assets.photos, *image.shape[1::-1])
    if leading := rng.random() < 0.5:
        transform = shift(spare, 0) @ transform
    if spare > 12 and rng.random() < 0.6:
        x = _MARGIN + spare / 2 - 3 if leading else box[1, 0] - spare / 2 + 3
        paint.paint_pictogram(rng, image, assets, x, len(image) / 2, spare)
    finish = paint.random_finish(rng, image[_MARGIN:-_MARGIN], 0.05 if 0.04 < look < 0.57 else 0.35)
    if is_caption:
        image, finish = (
            backgrounds.background(rng, assets.photos, *image.shape[1::-1]),
            paint.caption_finish(rng),
        )
    paint.paint_line(rng, image, line, transform, em, finish)
    if rng.random() < 0.25:
        # The line itself, slid along, stands in for the lines above and below.
        for side in pick(rng, ((-1,), (1,), (-1, 1))):
            step = side * (np.ptp(line.boxes[:, 1::2]) * line.to_ems[1, 1] + rng.uniform(0.03, 0.3))
            paint.paint_line(rng, image, line, transform @ shift(rng.uniform(-2, 2), step), em, finish)
    if rng.random() < 0.12:
        _rule(rng, image, finish.colour)
    if rng.random() < 0.55:
        image = camera.compress(rng, image, log_uniform(rng, 1, 3) if rng.random() < 0.45 else 1)
    return RenderedWord(image, box, " ".join(chosen), readable)


def _render_plate(rng: Generator, assets: Assets, groups: list[str], font: Font) -> RenderedWord:
    """Narrow and far off, with emblems between the groups and small print above and below."""
    line = set_line(rng, groups, font, _SHEET_EM, plate_setting(rng))
    transform, em, box = _frame(rng, line, slice(None))
    band = integer(rng, 8, 16) if rng.random() < 0.35 else 0
    # The country's band lies inside the box, outside it, or across its edge.
    taken_in = rng.uniform(0, band + 5) if band else 0
    box[1:3, 0] += taken_in
    transform = shift(taken_in, 0) @ transform
    image = _background(rng, assets, box)
    finish = paint.random_finish(rng, image, 0.12)
    if band:
        _paint_band(rng, image, round(_MARGIN + taken_in) - integer(rng, 2, 5), band)
    corners = line.corners(transform)
    for end in np.cumsum([len(group) for group in groups[:-1]], dtype=int):
        left, right = corners[end - 1, :, 0].max(), corners[end, :, 0].min()
        for drop in pick(rng, ((), (0,), (-6, 6))):
            centre = int((left + right) / 2), len(image) // 2 + drop
            axes = max(int((right - left) * rng.uniform(0.15, 0.42)), 1), integer(rng, 2, 5 if drop else 9)
            cv2.ellipse(image, centre, axes, 0, 0, 360, backgrounds.random_colour(rng), -1, cv2.LINE_AA)
    paint.paint_line(rng, image, line, transform, em, finish)
    for baseline in (_MARGIN - rng.uniform(1, 4), _MARGIN + _INK_HEIGHT + rng.uniform(9, 12)):
        if rng.random() < 0.4:
            tokens, small_font = assets.phrase(rng, 2)
            small_print = set_line(rng, tokens, small_font, 11, Setting())
            paint.paint_line(rng, image, small_print, shift(rng.uniform(0, 40), baseline, 11), 11, finish)
    if rng.random() < 0.6:
        _rule(rng, image, finish.colour)
    return RenderedWord(camera.compress(rng, image, log_uniform(rng, 1, 2.8)), box, " ".join(groups))


def _paint_band(rng: Generator, image: np.ndarray, right: int, width: int) -> None:
    """Europe's blue band, with its ring of stars above the country's letters."""
    top, bottom, middle = (
        _MARGIN - integer(rng, 2, 6),
        _MARGIN + _INK_HEIGHT + integer(rng, 2, 6),
        right - width // 2,
    )
    blue = np.array([20, 60, 170]) * rng.uniform(0.3, 1.3) + rng.uniform(0, 30)
    cv2.rectangle(image, (right - width, top), (right, bottom), blue.tolist(), -1)
    cv2.circle(image, (middle, top + 9), width // 3, (blue / 2 + (110, 100, 10)).tolist(), 1, cv2.LINE_AA)
    country = pick(rng, ("D", "F", "E", "I", "B", "GB", "PL", "NL", "CZ", "SK"))
    corner = middle - 3 * len(country), bottom - 4
    cv2.putText(image, country, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.3, (230, 230, 230), 1, cv2.LINE_AA)


def render_non_word(rng: Generator, assets: Assets) -> RenderedWord:
    """What a detector may mistake for a word."""
    width, height = round(_INK_HEIGHT * log_uniform(rng, 0.6, 7)) + 2 * _MARGIN, _INK_HEIGHT + 2 * _MARGIN
    image = backgrounds.background(rng, assets.photos, width, height)
    for _ in range(pick(rng, (0, 0, 1, 2))):
        backgrounds.draw_clutter(rng, image, rng.uniform(15, 30))
    if width < 90 and rng.random() < 0.4:
        paint.paint_pictogram(rng, image, assets, width / 2, height / 2, rng.uniform(26, 40))
    return RenderedWord(image, geometry.upright_box(_MARGIN, _MARGIN, width - _MARGIN, height - _MARGIN), "")


def _frame(rng: Generator, line: Lettering, own: slice) -> tuple[np.ndarray, float, np.ndarray]:
    """A slightly oblique view that brings some characters to the standard height; their size and box."""
    view = np.eye(3)
    corners = line.corners(view, of_cells=True)[own].reshape(-1, 2)
    if rng.random() < 0.35:
        length = max(np.ptp(corners[:, 0]), 1.5)
        view[0, 1], view[1, 0] = rng.normal(0, 0.12), rng.normal(0, 0.15) / length
        view[2, 0] = rng.uniform(-0.35, 0.35) / max(length, np.ptp(line.boxes[:, ::2]) * line.to_ems[0, 0])
        view = view @ shift(*-corners.mean(0))
        corners = line.corners(view, of_cells=True)[own].reshape(-1, 2)
    low, high = corners.min(0), corners.max(0)
    # A dash or a full stop is not blown up to the full height.
    em = _INK_HEIGHT / max(high[1] - low[1], 0.45)
    top = _MARGIN + (_INK_HEIGHT - em * (high[1] + low[1])) / 2
    box = geometry.upright_box(0, 0, em * (high[0] - low[0]), _INK_HEIGHT) + _MARGIN
    return shift(_MARGIN - em * low[0], top, em) @ view, em, box


def _background(rng: Generator, assets: Assets, box: np.ndarray) -> np.ndarray:
    width, height = (round(float(side)) + _MARGIN for side in box[2])
    surface = backgrounds.plain_surface(rng, width, height)
    if rng.random() < 0.35:
        busy = backgrounds.background(rng, assets.photos, width, height)
        paint.blend(surface, busy, np.full((height, width), rng.uniform(0.15, 0.9), np.float32))
    return surface


def _rule(rng: Generator, image: np.ndarray, colour: backgrounds.Colour) -> None:
    """An underline, or the edge of a sign or plate close to the word."""
    for _ in range(integer(rng, 1, 3)):
        view = pick(rng, (image, image[::-1], image.swapaxes(0, 1), image.swapaxes(0, 1)[::-1]))
        end = integer(rng, 4, _MARGIN - 2)
        view[pick(rng, (0, end - 1, end - 3)) : end] = pick(rng, (colour, backgrounds.random_colour(rng)))
