"""Training scenes at the working size, each with a map of which word every pixel of ink belongs to."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from textspot import geometry, layout
from textspot.datasets import degrade
from textspot.datasets.examples import pack
from textspot.datasets.labels import Label, Sample
from textspot.datasets.synthetic import camera
from textspot.datasets.synthetic.assets import Assets
from textspot.datasets.synthetic.fonts import Font
from textspot.datasets.synthetic.sampling import log_uniform
from textspot.datasets.synthetic.scenes import SceneStyle, render_scene
from textspot.detect.regions.candidates import working_image
from textspot.recognise.normalising import cut_strip
from textspot.scene import Word, as_polygon
from textspot.stages import Arrays

_STYLE = SceneStyle(smallest=14, largest=170, blocks=7, turned=0.4, max_angle=70, foreign=0.15, clutter=8)
_RENDERED_SIZE = 800, 600
# The share of rendered scenes that are put under bad light.
_SHADED = 0.4
# In the map of ink: a pixel that is neither text nor background for certain.
IGNORED = -1


def rendered(
    fonts: Sequence[Font],
    backgrounds: Sequence[Sample],
    count: int,
    seed: Sequence[int],
    words: Sequence[str] = (),
) -> Arrays:
    rng = np.random.default_rng(seed)
    assets = Assets(fonts, [working_image(sample.pixels()) for sample in backgrounds], words=words)
    scenes = []
    for _ in range(count):
        scene = render_scene(rng, assets, *_RENDERED_SIZE, _STYLE)
        word_of_char = [0] + [word + 1 for word, label in enumerate(scene.labels) for _ in label.chars]
        ink = np.array(word_of_char, np.int16)[scene.char_map]
        image = _shade(rng, scene.image) if rng.random() < _SHADED else scene.image
        scenes.append(_scene(image, scene.labels, ink, spaced=True))
    return pack(scenes)


def photographed(
    samples: Sequence[Sample], spaced: bool, varied: bool, seed: Sequence[int], shaded: bool = False
) -> Arrays:
    """`spaced` says that the labels are words, not lines. `varied` turns and shrinks each photo, and
    `shaded` puts it under bad light.
    """
    rng = np.random.default_rng(seed)
    scenes = []
    for sample in samples:
        photo = sample.pixels()
        image = working_image(photo)
        zoom = np.divide(image.shape[1::-1], photo.shape[1::-1])
        labels = [
            replace(label, polygon=as_polygon(geometry.as_quad(label.polygon) * zoom))
            for label in sample.labels
        ]
        ink = _estimated_ink(image, labels)
        if varied:
            image, labels, ink = _vary(rng, image, labels, ink)
        scenes.append(_scene(_shade(rng, image) if shaded else image, labels, ink, spaced))
    return pack(scenes)


def _estimated_ink(image: np.ndarray, labels: Sequence[Label]) -> np.ndarray:
    """Photos come with boxes and no masks, so each box is binarised as the reader would."""
    ink = np.zeros(image.shape[:2], np.int16)
    for word, label in enumerate(labels):
        if not label.ignore:
            strip = cut_strip(image, np.array(label.polygon, np.float32))
            centred = strip.to_image @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
            centred = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]]) @ centred
            ink[cv2.warpPerspective(strip.ink * np.uint8(255), centred, image.shape[1::-1]) > 127] = word + 1
    return ink


def _vary(
    rng: Generator, image: np.ndarray, labels: Sequence[Label], ink: np.ndarray
) -> tuple[np.ndarray, list[Label], np.ndarray]:
    angle = rng.choice([rng.uniform(-8, 8), rng.uniform(-50, 50), rng.uniform(-90, 90)], p=[0.3, 0.55, 0.15])
    scale = rng.uniform(0.45, 0.9)
    turn = cv2.getRotationMatrix2D((0, 0), float(angle), scale)
    corners = geometry.upright_box(0, 0, *image.shape[1::-1]) @ turn[:, :2].T
    size = np.minimum(np.ptp(corners, axis=0), max(image.shape)).astype(int) + 1
    turn[:, 2] = size / 2 - corners.mean(0)
    softened = cv2.GaussianBlur(image, (0, 0), 0.4 / scale)
    image = cv2.warpAffine(softened, turn, size, borderValue=image.mean((0, 1)).tolist())
    ink = cv2.warpAffine(ink, turn, size, flags=cv2.INTER_NEAREST)
    moved = [
        replace(label, polygon=as_polygon(label.polygon @ turn[:, :2].T + turn[:, 2])) for label in labels
    ]
    return camera.photograph(rng, image) if rng.random() < 0.4 else image, moved, ink


def _shade(rng: Generator, image: np.ndarray) -> np.ndarray:
    seed, kind = int(rng.integers(2**31)), rng.random()
    if kind < 0.8:
        light = degrade.shadows(np.full_like(image, 255), (), log_uniform(rng, 0.06, 0.5), seed)[0]
        # Half of the shadows have a penumbra.
        light = cv2.GaussianBlur(light, (0, 0), log_uniform(rng, 0.5, 4)) if kind < 0.4 else light
        return cv2.multiply(image, light, scale=1 / 255)
    if kind < 0.9:
        return degrade.uneven_light(image, (), rng.uniform(8, 25), seed)[0]
    return degrade.contrast(image, (), log_uniform(rng, 0.08, 0.3))[0]


def _scene(image: np.ndarray, labels: Sequence[Label], ink: np.ndarray, spaced: bool) -> Arrays:
    polygons = np.array([label.polygon for label in labels], np.float32).reshape(-1, 4, 2)
    for label, polygon in zip(labels, polygons, strict=True):
        if label.ignore:
            cv2.fillConvexPoly(ink, polygon.round().astype(np.int32), IGNORED)
    line_of_word = np.zeros(len(labels), np.int32)
    words = [Word(text=str(number), polygon=label.polygon) for number, label in enumerate(labels)]
    for number, line in enumerate(layout.arrange(words)):
        line_of_word[[int(word.text) for word in line.words]] = number
    # A label that holds a space, or a whole line, cannot teach where words end.
    single = np.array([spaced and " " not in label.text for label in labels], bool)
    return {"image": image, "ink": ink, "polygon": polygons, "line_of_word": line_of_word, "single": single}
