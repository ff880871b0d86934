"""Whole scenes: signs and loose lines of text on a background, with the exact ink of each character."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from textspot import geometry
from textspot.datasets.labels import Label
from textspot.datasets.synthetic import backgrounds, camera, paint
from textspot.datasets.synthetic.assets import Assets
from textspot.datasets.synthetic.sampling import integer, log_uniform, pick
from textspot.datasets.synthetic.scene_content import SceneStyle, block_lines
from textspot.datasets.synthetic.typeset import (
    Lettering,
    bent,
    set_line,
    shift,
)
from textspot.scene import Char, as_polygon

# Alone, these mean something. Other marks may be found or not.
_LONE_MARKS = "&@#%$£€¥?-–—+=/"


@dataclass(frozen=True)
class RenderedScene:
    """`char_map` is 0 off the ink and n on the nth character, counted through all labels."""

    image: np.ndarray
    labels: tuple[Label, ...]
    char_map: np.ndarray


@dataclass(frozen=True)
class _Block:
    """Lines, each with its transform into the block's ems, and the rectangle round them."""

    lines: list[tuple[Lettering, np.ndarray]]
    outline: np.ndarray
    stacked: bool
    is_caption: bool


def render_scene(
    rng: Generator, assets: Assets, width: int = 640, height: int = 480, style: SceneStyle | None = None
) -> RenderedScene:
    style = style or SceneStyle()
    image = backgrounds.background(rng, assets.photos, width, height)
    for _ in range(integer(rng, 0, style.clutter)):
        backgrounds.draw_clutter(rng, image, log_uniform(rng, 10, 90))
        if rng.random() < 0.3:
            paint.paint_pictogram(
                rng, image, assets, rng.uniform(0, width), rng.uniform(0, height), log_uniform(rng, 16, 150)
            )
    char_map = np.zeros((height, width), np.int16)
    labels: list[Label] = []
    taken: list[np.ndarray] = []
    sizes = [log_uniform(rng, style.smallest, style.largest) for _ in range(integer(rng, 1, style.blocks))]
    for em in sorted(sizes, reverse=True):
        block = _compose(rng, assets, style, em, max(width, height) / em, min(width, height) / em)
        if placed := _place(rng, block, style, em, (width, height), taken):
            _paint_block(rng, image, char_map, labels, block, style, assets, *placed)
    return RenderedScene(
        camera.photograph(rng, image) if style.photographed else image, tuple(labels), char_map
    )


def _compose(
    rng: Generator, assets: Assets, style: SceneStyle, em: float, length: float, depth: float
) -> _Block:
    align, leading = pick(rng, (0, 0, 0.5, 0.5, 1)), log_uniform(rng, 0.06, 0.7)
    lines: list[tuple[Lettering, np.ndarray]] = []
    bottom = 0.0
    is_caption = style.captions > 0 and rng.random() < style.captions
    is_curved = style.curved > 0 and rng.random() < style.curved
    for (tokens, font), setting, scale in block_lines(rng, assets, style, em, length, depth, is_caption):
        tokens[0] = tokens[0][: max(round(2 * length), 1)]
        line = set_line(rng, tokens, font, em * scale, setting)
        if is_curved and len(lines) < 2 and len(line.boxes) > 3 and not (setting.stacked or setting.arch):
            line = bent(line, pick(rng, (1, 1, -1)) * rng.uniform(0.6, 3.6))
        corners = line.corners(shift(0, 0, scale)).reshape(-1, 2)
        (left, top), (right, end) = corners.min(0), corners.max(0)
        lines.append((line, shift(-left - align * (right - left), bottom - top, scale)))
        bottom += end - top + leading * scale
    points = np.concatenate([line.corners(transform) for line, transform in lines]).reshape(-1, 2)
    margin = np.array([log_uniform(rng, 0.1, 1.2), log_uniform(rng, 0.1, 0.9)]) * min(depth / 4, 1)
    return _Block(
        lines,
        geometry.upright_box(*(points.min(0) - margin), *(points.max(0) + margin)),
        setting.stacked,
        is_caption,
    )


def _place(
    rng: Generator,
    block: _Block,
    style: SceneStyle,
    em: float,
    size: tuple[int, int],
    taken: list[np.ndarray],
) -> tuple[np.ndarray, float] | None:
    """A transform from the block's ems to a free place, and the font size there."""
    turned = rng.random() < style.turned
    angle = np.radians(rng.uniform(-style.max_angle, style.max_angle) if turned else rng.normal(0, 2))
    angle -= block.stacked * np.pi / 2
    view = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    if rng.random() < 0.4:
        lean = np.eye(3)
        lean[0, 1] = rng.normal(0, 0.1)
        lean[2, :2] = rng.uniform(-0.35, 0.35, 2) * [1, 0.5] / np.ptp(block.outline, axis=0)
        view = view @ lean
    view = view @ shift(*-block.outline.mean(0))
    outline = cv2.perspectiveTransform(block.outline[None], view)[0]
    em = min(em, *(0.98 * np.array(size) / np.ptp(outline, axis=0)))
    for _ in range(12):
        if em < 0.8 * style.smallest:
            break
        corner = rng.random(2) * (size - np.ptp(outline, axis=0) * em) - outline.min(0) * em
        spot = (outline * em + corner).astype(np.float32)
        if not any(cv2.intersectConvexConvex(spot, other)[0] > 0 for other in taken):
            taken.append(spot)
            return shift(corner[0], corner[1], em) @ view, em
        em *= 0.95
    return None


def _paint_block(
    rng: Generator,
    image: np.ndarray,
    char_map: np.ndarray,
    labels: list[Label],
    block: _Block,
    style: SceneStyle,
    assets: Assets,
    transform: np.ndarray,
    em: float,
) -> None:
    outline = cv2.perspectiveTransform(block.outline[None], transform)[0]
    window = paint.window_round(outline, 0, image)
    assert window, "a placed block lies inside the image"
    behind = image[window]
    if not block.is_caption and rng.random() < (0.85 if cv2.meanStdDev(behind)[1].mean() > 30 else 0.3):
        behind = _paint_panel(rng, behind, outline - [window[1].start, window[0].start], em)
    finish = (
        paint.caption_finish(rng) if block.is_caption else paint.random_finish(rng, behind, style.effects)
    )
    count = sum(len(label.chars) for label in labels)
    for line, to_block in block.lines:
        if rng.random() < 0.15 and not block.is_caption:
            finish = paint.random_finish(rng, behind, style.effects)
        to_image = transform @ to_block
        if painted := paint.paint_line(rng, image, line, to_image, em * to_block[0, 0], finish):
            touched, cover = painted
            owners = paint.project(line.owners, to_image @ line.to_ems, touched, cv2.INTER_NEAREST)
            np.copyto(char_map[touched], owners.astype(np.int16) + count, where=(cover > 0.5) & (owners > 0))
            labels += _word_labels(line, to_image, assets)
            count += len(line.boxes)


def _paint_panel(rng: Generator, image: np.ndarray, outline: np.ndarray, em: float) -> np.ndarray:
    """Put up a signboard, and give its surface."""
    height, width = image.shape[:2]
    surface = backgrounds.plain_surface(rng, width, height)
    paint.blend(image, surface, paint.polygon_cover(outline, image))
    if rng.random() < 0.45:
        corners = [outline.round().astype(np.int32)]
        cv2.polylines(
            image,
            corners,
            True,
            backgrounds.random_colour(rng),
            int(em * rng.uniform(0.02, 0.1)) + 1,
            cv2.LINE_AA,
        )
    return surface


def _word_labels(line: Lettering, transform: np.ndarray, assets: Assets) -> list[Label]:
    corners, cells = line.corners(transform), line.corners(transform, of_cells=True)
    labels, start = [], 0
    for number, text in enumerate(line.tokens):
        own = slice(start, start := start + len(text))
        chars = tuple(
            Char(text=char, polygon=as_polygon(quad)) for char, quad in zip(text, corners[own], strict=True)
        )
        if line.outlines:
            polygon = cv2.perspectiveTransform(line.outlines[number][None], transform @ line.to_ems)[0]
        else:
            polygon = geometry.enclose(cells[own], geometry.direction(cells[own].sum(0)))
        stray = not any(char.isalnum() or (char in _LONE_MARKS and len(line.tokens) > 1) for char in text)
        labels.append(Label(as_polygon(polygon), text if assets.can_spell(text) else "", stray, chars))
    return labels
