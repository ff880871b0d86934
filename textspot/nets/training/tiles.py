"""The detector's examples: square tiles with their words' corners, rendered or cut from photos."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from textspot import geometry, outlines
from textspot.datasets.labels import Kind, Label, Sample
from textspot.datasets.line_labels import plate_row, split_lines
from textspot.datasets.synthetic import Assets, SceneStyle, camera, render_scene
from textspot.datasets.synthetic.fonts import Font
from textspot.datasets.synthetic.pages import render_page
from textspot.datasets.synthetic.sampling import log_uniform, pick
from textspot.scene import as_polygon
from textspot.stages import Arrays

TILE = 512
# A straight word is one piece, and a curved one several.
MAX_PIECES = 640
# What each of a tile's slots holds. A line is text whose words' ends are not known.
EMPTY, WORD, IGNORED, LINE = 0, 1, 2, 3
DIMENSIONS = {
    "images": ("tile", "y", "x", "channel"),
    "quads": ("tile", "piece", "corner", "xy"),
    # How far a piece's word goes on before it and after it, in lengths of the piece.
    "beyond": ("tile", "piece", "end"),
    "roles": ("tile", "piece"),
}
_BACKGROUND_SIZE = (640, 512)
_SIZE_RANGES = [(14, 130)] * 4 + [(9, 50)] * 3 + [(30, 420), (80, 600)] + [(3.5, 30), (3, 12)]


def blank_photos(samples: Sequence[Sample]) -> Arrays:
    """Photos with their text painted out, as backgrounds for rendered text."""
    photos = np.zeros((len(samples), *_BACKGROUND_SIZE[::-1], 3), np.uint8)
    for photo, sample in zip(photos, samples, strict=True):
        original = sample.pixels()
        photo[:] = cv2.resize(original, _BACKGROUND_SIZE, interpolation=cv2.INTER_AREA)
        inked = np.zeros(photo.shape[:2], np.uint8)
        for label in sample.labels:
            quad = (
                geometry.portion(geometry.as_quad(label.polygon), -0.03, 1.03, -0.15, 1.15)
                * _BACKGROUND_SIZE
                / original.shape[1::-1]
            )
            cv2.fillConvexPoly(inked, quad.round().astype(np.int32), 1)
        inked = cv2.dilate(inked, np.ones((9, 9), np.uint8))
        coarse = cv2.inpaint(photo[::4, ::4].copy(), inked[::4, ::4].copy(), 3, cv2.INPAINT_TELEA)
        np.copyto(photo, cv2.resize(coarse, _BACKGROUND_SIZE), where=inked[..., None] > 0)
    return {"photos": photos}


def all_photos(backgrounds: Sequence[Arrays]) -> list[np.ndarray]:
    return [photo for group in backgrounds for photo in group["photos"]]


def render_tiles(
    seed: Sequence[int],
    count: int,
    fonts: Sequence[Font],
    backgrounds: Sequence[Arrays],
    alphabet: str,
    words: Sequence[str],
) -> Arrays:
    rng = np.random.default_rng(seed)
    assets = Assets(fonts, all_photos(backgrounds), alphabet, words)
    tiles = _empty_tiles(count)
    for index in range(count):
        image, labels, scale = pick(rng, (_page,) * 4 + (_scene,) * 3 + (_displays, _displays, _tricky))(
            rng, assets
        )
        _put(tiles, index, image, labels, (), scale, np.zeros(2))
    return tiles


def _page(rng: Generator, assets: Assets) -> tuple[np.ndarray, Sequence[Label], float]:
    """A page at its own size, or shrunk as a first pass shrinks it."""
    if rng.random() < 0.75:
        return *render_page(rng, assets, TILE, TILE, round(log_uniform(rng, 10, 56))), 1.0
    side = round(TILE * log_uniform(rng, 1.3, 3.4))
    image, labels = render_page(
        rng, assets, side, side, round(log_uniform(rng, 9, 24)), sparseness=side / 300
    )
    return cv2.resize(image, (TILE, TILE), interpolation=cv2.INTER_AREA), labels, TILE / side


def _displays(rng: Generator, assets: Assets) -> tuple[np.ndarray, Sequence[Label], float]:
    """Segments and dots from close by, where they look least like letters."""
    style = SceneStyle(24, 110, 7, turned=0.03, effects=0.05, clutter=0, photographed=False, displays=1.0)
    scene = render_scene(rng, assets, TILE, TILE, style)
    return scene.image, scene.labels, 1.0


def _tricky(rng: Generator, assets: Assets) -> tuple[np.ndarray, Sequence[Label], float]:
    """Underscores and signs, which the labels of real pages often leave out of their words."""
    return *render_page(rng, assets, TILE, TILE, round(log_uniform(rng, 16, 56)), is_tricky=True), 1.0


def _scene(rng: Generator, assets: Assets) -> tuple[np.ndarray, Sequence[Label], float]:
    smallest, largest = pick(rng, _SIZE_RANGES)
    style = SceneStyle(
        smallest,
        largest,
        8,
        turned=0.12,
        max_angle=180,
        effects=0.3,
        foreign=0.1,
        clutter=8,
        photographed=False,
        paragraphs=0.12,
        oddities=0.1,
        curved=0.15,
        captions=0.08,
        displays=0.18,
    )
    scene = render_scene(rng, assets, TILE, TILE, style)
    is_compressed = rng.random() < 0.6
    image = camera.compress(rng, scene.image, log_uniform(rng, 1, 1.5)) if is_compressed else scene.image
    return image, scene.labels, 1.0


def cut_tiles(seed: Sequence[int], samples: Sequence[Sample], kind: Kind, per_photo: int) -> Arrays:
    """Windows of labelled photos, mostly round a word, which is scaled to any height that reading meets."""
    rng = np.random.default_rng(seed)
    tiles = _empty_tiles(len(samples) * per_photo)
    for number, sample in enumerate(samples):
        photo = sample.pixels()
        size = np.array(photo.shape[1::-1])
        words, lines = _words_and_lines(photo, sample.labels, kind)
        anchors = [label for label in (*words, *lines) if not label.ignore]
        for index in range(number * per_photo, (number + 1) * per_photo):
            scale, centre = log_uniform(rng, 380, 1300) / size.max(), rng.random(2) * size
            if anchors and rng.random() < 0.85:
                pieces = _pieces(pick(rng, anchors))
                wanted = log_uniform(rng, 3.5, 9) if rng.random() < 0.15 else log_uniform(rng, 11, 48)
                if rng.random() < 0.75:
                    scale = max(wanted / max(geometry.size_of(pieces[0])[1], 1), 280 / size.max())
                centre = pieces.mean((0, 1))
            scale = max(min(scale, 2.0), 2 / size.min())
            spare = size * scale - TILE
            corner = centre * scale + rng.normal(0, TILE / 8, 2) - TILE / 2
            corner = np.where(spare > 0, np.clip(corner, 0, np.abs(spare)), spare / 2).round()
            _put(tiles, index, _window(photo, scale, corner), words, lines, scale, corner)
    return tiles


def _words_and_lines(
    photo: np.ndarray, labels: Sequence[Label], kind: Kind
) -> tuple[Sequence[Label], Sequence[Label]]:
    if kind == "plates":
        # Nothing is known of the other text in the photo.
        everything = Label(as_polygon(geometry.upright_box(0, 0, *photo.shape[1::-1])), ignore=True)
        return [everything], [replace(label, polygon=as_polygon(plate_row(label))) for label in labels]
    return split_lines(photo, labels) if kind == "lines" else (labels, ())


def _window(photo: np.ndarray, scale: float, corner: np.ndarray) -> np.ndarray:
    if scale < 1:
        photo, scale = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), 1
    move = np.hstack([scale * np.eye(2), (scale - 1) / 2 - corner[:, None]])
    return cv2.warpAffine(photo, move, (TILE, TILE), borderValue=geometry.rim_colour(photo))


def _empty_tiles(count: int) -> dict[str, np.ndarray]:
    return {
        "images": np.zeros((count, TILE, TILE, 3), np.uint8),
        "quads": np.zeros((count, MAX_PIECES, 4, 2), np.float32),
        "beyond": np.zeros((count, MAX_PIECES, 2), np.float32),
        "roles": np.full((count, MAX_PIECES), EMPTY, np.uint8),
    }


def _pieces(label: Label) -> np.ndarray:
    is_outline = outlines.is_outline(label.polygon)
    return outlines.pieces(label.polygon) if is_outline else geometry.as_quad(label.polygon)[None]


def _put(
    tiles: Arrays,
    index: int,
    image: np.ndarray,
    words: Sequence[Label],
    lines: Sequence[Label],
    scale: float,
    corner: np.ndarray,
) -> None:
    tiles["images"][index] = image
    slot = 0
    for label, role in [*((word, WORD) for word in words), *((line, LINE) for line in lines)]:
        quads = _pieces(label) * scale - corner
        if (quads.max((0, 1)) < 0).any() or (quads.min((0, 1)) > TILE).any():
            continue
        if slot + len(quads) > MAX_PIECES:
            # Painted out, since text without a label would be learnt as background.
            grown = [geometry.portion(quad, 0, 1, -0.2, 1.2).round().astype(np.int32) for quad in quads]
            cv2.fillPoly(tiles["images"][index], grown, geometry.rim_colour(image))
            continue
        own = slice(slot, slot := slot + len(quads))
        lengths = np.array([geometry.size_of(quad)[0] for quad in quads]) + 1e-3
        ends = lengths.cumsum()
        tiles["quads"][index, own], tiles["roles"][index, own] = quads, IGNORED if label.ignore else role
        tiles["beyond"][index, own] = np.stack([ends - lengths, ends[-1] - ends], 1) / lengths[:, None]
