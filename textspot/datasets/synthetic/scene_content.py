"""What a scene holds, and what each of its blocks of text says."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from textspot.datasets.synthetic.assets import Assets, Phrase
from textspot.datasets.synthetic.displays import dot_matrix, seven_segment
from textspot.datasets.synthetic.fonts import can_draw
from textspot.datasets.synthetic.sampling import integer, log_uniform, pick
from textspot.datasets.synthetic.text_sampler import filled, with_other_digits
from textspot.datasets.synthetic.typeset import (
    Setting,
    caption_setting,
    display_setting,
    plain_setting,
    plate_setting,
    random_setting,
    stacked_setting,
)

_DATES = ("99.99.99", "99/99/99", "99.99.9999", "99:99", "99-99-99", "A99999")


@dataclass(frozen=True)
class SceneStyle:
    # The font size's range, in pixels. Capitals are about 0.7 of it tall.
    smallest: float = 20.0
    largest: float = 160.0
    # At most this many blocks of text; fewer if they do not fit.
    blocks: int = 5
    # The share of blocks that are turned by up to `max_angle` degrees; the others are nearly upright.
    turned: float = 0.25
    max_angle: float = 45.0
    # The shares of lines with an outline, relief or the like, and of blocks in a script outside the alphabet.
    effects: float = 0.15
    foreign: float = 0.0
    # At most this many shapes that are not text.
    clutter: int = 5
    # Whether to add light, blur, noise and JPEG.
    photographed: bool = True
    # The shares of blocks that are paragraphs, and each of a lone character, a plate and the like.
    paragraphs: float = 0.12
    oddities: float = 0.0
    # The shares of blocks that follow an arc, that are captions, and that are on a display.
    curved: float = 0.0
    captions: float = 0.0
    displays: float = 0.0


def on_display(rng: Generator, assets: Assets) -> tuple[Phrase, Setting]:
    if rng.random() < 0.42 and (phrase := assets.meter_phrase(rng)):
        return phrase, display_setting(rng, seven_segment(rng))
    tokens, font = assets.phrase(
        rng,
        integer(rng, 1, 3),
        None,
        "english",
        pick(rng, ("upper", "upper", None)),
        pick(rng, ("mono", "mono", "text")),
    )
    if (
        rng.random() < 0.4
        and assets.can_spell(date := filled(rng, pick(rng, _DATES)))
        and can_draw(font, date)
    ):
        tokens = [tokens[0][: integer(rng, 2, 4)], date]
    return (tokens, font), display_setting(rng, dot_matrix(rng, font, "".join(tokens)))


def block_lines(
    rng: Generator,
    assets: Assets,
    style: SceneStyle,
    em: float,
    length: float,
    depth: float,
    is_caption: bool,
) -> Iterator[tuple[Phrase, Setting, float]]:
    """Each line's text, setting and relative size, to suit a space of `length` by `depth` ems."""
    last_font = None
    if is_caption:
        setting = caption_setting(rng)
        for _ in range(min(integer(rng, 1, 3), int(depth / 1.3) or 1)):
            count = min(integer(rng, 2, 5), int(length / 2.5) or 1)
            tokens, last_font = assets.phrase(
                rng, count, last_font, "english", pick(rng, ("upper", "upper", "lower"))
            )
            yield (tokens, last_font), setting, 1.0
        return
    if style.displays and rng.random() < style.displays:
        yield *on_display(rng, assets), 1.0
        return
    oddity = rng.random() / style.oddities if style.oddities else np.inf
    if oddity < 1 and (phrase := assets.lone_phrase(rng)):
        yield phrase, random_setting(rng), 1.0
        return
    if oddity < 2 and em < 60 and (phrase := assets.plate_phrase(rng)):
        yield phrase, plate_setting(rng), 1.0
        if rng.random() < 0.5:
            yield assets.phrase(rng, 1), Setting(), rng.uniform(0.2, 0.35)
        return
    paragraph = rng.random() < style.paragraphs
    line_count = min(
        integer(rng, 4, 10) if paragraph else pick(rng, (1, 1, 1, 2, 2, 3, 4)), int(depth / 1.3) or 1
    )
    token_limit = min(7 if paragraph else 4, int(length / 3.5) or 1)
    foreign = rng.random() < style.foreign and assets.foreign_phrase(rng)
    if 2 < oddity < (5 if foreign else 3.5) and (phrase := foreign or assets.stacked_phrase(rng)):
        yield phrase, stacked_setting(rng), 1.0
        return
    if 3.5 < oddity < 5 and (phrase := assets.tricky_phrase(rng)):
        yield phrase, plain_setting(rng), 1.0
        return
    setting, scale = random_setting(rng), 1.0
    if paragraph and rng.random() < 0.35:
        # A table: like characters stand in columns, which must not be taken for lines.
        tokens, font = assets.phrase(rng, integer(rng, 1, min(token_limit, 4)))
        for _ in range(line_count):
            row = with_other_digits(rng, tokens)
            yield (
                (
                    row if can_draw(font, "".join(row)) and assets.can_spell("".join(row)) else tokens,
                    font,
                ),
                setting,
                1.0,
            )
        return
    for number in range(line_count):
        if number and not paragraph and rng.random() < 0.35:
            setting, last_font = random_setting(rng), None
            scale = max(log_uniform(rng, 0.4, 1), style.smallest / em)
        if foreign and rng.random() < 0.7 and (phrase := assets.foreign_phrase(rng)):
            yield phrase, replace(setting, tracking=log_uniform(rng, 0.02, 0.9), arch=0), scale
        else:
            tokens, last_font = assets.phrase(
                rng, token_limit if paragraph else integer(rng, 1, token_limit), last_font
            )
            yield (tokens, last_font), setting, scale
