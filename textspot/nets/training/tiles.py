"""The detector's examples: square tiles with their words' corners, rendered or cut from photos."""

from collections.abc import Sequence

import cv2
import numpy as np

from textspot import geometry
from textspot.datasets.labels import Label, Sample
from textspot.datasets.synthetic import Assets, SceneStyle, camera, render_scene
from textspot.datasets.synthetic.fonts import Font
from textspot.datasets.synthetic.sampling import log_uniform, pick
from textspot.stages import Arrays

TILE = 512
MAX_WORDS = 72
# What each of a tile's word slots holds.
EMPTY, WORD, IGNORED = 0, 1, 2
DIMENSIONS = {
    "images": ("tile", "y", "x", "channel"),
    "quads": ("tile", "word", "corner", "xy"),
    "roles": ("tile", "word"),
}
_BACKGROUND_SIZE = (640, 512)
_SIZE_RANGES = [(14, 130)] * 4 + [(9, 50)] * 3 + [(30, 420), (80, 600)] + [(3.5, 30)]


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
        smallest, largest = pick(rng, _SIZE_RANGES)
        style = SceneStyle(
            smallest,
            largest,
            8,
            turned=0.12,
            max_angle=180,
            effects=0.3,
            foreign=0.14,
            clutter=8,
            photographed=False,
            paragraphs=0.2,
            oddities=0.08,
        )
        scene = render_scene(rng, assets, TILE, TILE, style)
        image = (
            camera.compress(rng, scene.image, log_uniform(rng, 1, 1.5)) if rng.random() < 0.6 else scene.image
        )
        _put(tiles, index, image, scene.labels, 1.0, np.zeros(2))
    return tiles


def cut_tiles(seed: Sequence[int], samples: Sequence[Sample], per_photo: int) -> Arrays:
    """Windows of labelled photos at many sizes, mostly round a word."""
    rng = np.random.default_rng(seed)
    tiles = _empty_tiles(len(samples) * per_photo)
    for number, sample in enumerate(samples):
        photo = sample.pixels()
        size = np.array(photo.shape[1::-1])
        for index in range(number * per_photo, (number + 1) * per_photo):
            scale = min(log_uniform(rng, 380, 1300) / size.max(), 2.0)
            scaled = cv2.resize(
                photo,
                None,
                fx=scale,
                fy=scale,
                interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR,
            )
            centre = rng.random(2) * size * scale
            if sample.labels and rng.random() < 0.7:
                centre = np.mean(pick(rng, sample.labels).polygon, 0) * scale + rng.normal(0, TILE / 6, 2)
            spare = np.array(scaled.shape[1::-1]) - TILE
            corner = np.where(spare > 0, np.clip(centre - TILE / 2, 0, np.abs(spare)), spare / 2).round()
            move = np.hstack([np.eye(2), -corner[:, None]])
            image = cv2.warpAffine(
                scaled, move, (TILE, TILE), flags=cv2.INTER_NEAREST, borderValue=cv2.mean(scaled)
            )
            _put(tiles, index, image, sample.labels, scale, corner)
    return tiles


def _empty_tiles(count: int) -> dict[str, np.ndarray]:
    return {
        "images": np.zeros((count, TILE, TILE, 3), np.uint8),
        "quads": np.zeros((count, MAX_WORDS, 4, 2), np.float32),
        "roles": np.full((count, MAX_WORDS), EMPTY, np.uint8),
    }


def _put(
    tiles: Arrays, index: int, image: np.ndarray, labels: Sequence[Label], scale: float, corner: np.ndarray
) -> None:
    tiles["images"][index] = image
    slot = 0
    for label in labels:
        quad = geometry.as_quad(label.polygon) * scale - corner
        if (quad.max(0) < 0).any() or (quad.min(0) > TILE).any():
            continue
        if slot == MAX_WORDS:
            # Painted out, since text without a label would be learnt as background.
            cv2.fillConvexPoly(tiles["images"][index], quad.round().astype(np.int32), cv2.mean(image))
            continue
        tiles["quads"][index, slot], tiles["roles"][index, slot] = quad, IGNORED if label.ignore else WORD
        slot += 1
