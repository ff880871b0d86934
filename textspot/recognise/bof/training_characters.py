"""Training characters: `patches`, their `shapes` and each one's `label`, cut as the reader will cut them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from textspot import geometry
from textspot.datasets.labels import Sample
from textspot.datasets.synthetic.assets import Assets
from textspot.datasets.synthetic.fonts import Font
from textspot.datasets.synthetic.scenes import SceneStyle, render_scene
from textspot.recognise.bof import bag, decoding
from textspot.recognise.bof.classifier import ALPHABET, NOT_A_CHARACTER, CharacterClassifier
from textspot.recognise.bof.windows import PATCH, SHAPE_FEATURES, Slices, cut_patches, slice_strip
from textspot.recognise.normalising import MARGIN, TEXT_HEIGHT, cut_strip, deshear
from textspot.scene import Char
from textspot.stages import Arrays

_STYLE = SceneStyle(smallest=13, largest=60, blocks=10, turned=0.1, clutter=2)
_SCENE_SIZE = 512, 384
# A window is a character if their spans overlap this much, and is none if under the second figure.
_MATCH, _MISMATCH = 0.7, 0.62
# The reader tries both colours as ink, so it must know the spaces between letters for what they are.
_INVERTED_SHARE = 0.15
_WRONG_WINDOWS_PER_CHARACTER = 0.5
_COMMON = "acdehilmnorstu"
# In heights of the character.
_MAX_CROP_MARGIN = 0.22
# Words that the first classifier finds less likely than this, per character, are taken as misaligned.
_MIN_ALIGNED_PROBABILITY = 0.12

_Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def rendered(
    fonts: Sequence[Font],
    backgrounds: Sequence[Sample],
    count: int,
    seed: Sequence[int],
    words: Sequence[str] = (),
) -> Arrays:
    """The characters of `count` rendered scenes, and windows on their bare background."""
    rng = np.random.default_rng(seed)
    assets = Assets(fonts, [sample.pixels() for sample in backgrounds], words=words)
    rows, texts = [], []
    for _ in range(count):
        scene = render_scene(rng, assets, *_SCENE_SIZE, _STYLE)
        for label in scene.labels:
            slices = _slices(scene.image, _jittered(rng, np.array(label.polygon)))
            corners = slices.strip.from_image(np.array([char.polygon for char in label.chars]))
            rows.append(_matched(rng, slices, corners, [char.text for char in label.chars]))
            texts.append(label.text)
            rows += [_alone(rng, scene.image, char) for char in label.chars if _is_also_alone(rng, char)]
            if rng.random() < _INVERTED_SHARE:
                inverted = slice_strip(cut_strip(scene.image, np.array(label.polygon), inverted=True))
                rows.append(_not_characters(rng, inverted))
        rows += _clutter(rng, scene.image, scene.char_map > 0)
    return _arrays(rows, texts)


def _is_also_alone(rng: Generator, char: Char) -> bool:
    """Rare characters more often, since a class takes only so many rows."""
    return char.text in ALPHABET[:62] and rng.random() < (0.2 if char.text.lower() in _COMMON else 0.6)


def _alone(rng: Generator, image: np.ndarray, char: Char) -> _Rows:
    """A crop of one character has no line to show its size, and may hold slivers of its neighbours."""
    quad = np.array(char.polygon)
    size = np.maximum(geometry.size_of(quad), 1)
    before, after = rng.uniform(0, _MAX_CROP_MARGIN, (2, 2)) * size[1] / size
    view = geometry.portion(quad, -before[0], 1 + after[0], -before[1], 1 + after[1])
    crop = geometry.rectify(image, view, *np.ceil(size * (1 + before + after)).astype(int).tolist())
    slices = _slices(crop, _whole(crop))
    corners = (geometry.upright_box(0, 0, 1, 1) + before) / (1 + before + after) * crop.shape[1::-1]
    return _matched(rng, slices, slices.strip.from_image(corners[None]), [char.text])


def isolated(samples: Sequence[Sample], copies: int, seed: Sequence[int]) -> Arrays:
    """Crops of single characters, each with distorted copies."""
    rng = np.random.default_rng(seed)
    rows = []
    for sample in samples:
        text = sample.labels[0].text
        if len(text) != 1 or text not in ALPHABET:
            continue
        image = sample.pixels()
        slices = _slices(image, _whole(image))
        boxes = np.repeat([_central_box(slices)], copies, axis=0)
        boxes[1:] += rng.normal(0, 0.05, (copies - 1, 4)) * np.tile(boxes[0, 2:] - boxes[0, :2], 2)
        warps = np.eye(2) + rng.normal(0, 1, (copies, 2, 2)) * [[0, 0.17], [0.11, 0]]
        warps[0] = np.eye(2)
        rows.append(
            (
                cut_patches(slices.strip, boxes, warps),
                slices.shapes(boxes),
                np.full(copies, ALPHABET.index(text)),
            )
        )
    return _arrays(rows, [])


def _central_box(slices: Slices) -> np.ndarray:
    """The crop's own character, without what shows of its neighbours."""
    width = slices.strip.grey.shape[1] - 2 * MARGIN
    middle = MARGIN + np.array([0.1 * width, 0.08 * TEXT_HEIGHT, 0.9 * width, 0.92 * TEXT_HEIGHT], np.float32)
    runs = slices.pieces()
    boxes = slices.boxes_of([(first, last) for first, _ in runs for _, last in runs if first <= last])
    fit = _overlaps(boxes, middle[None])[:, 0] * np.minimum(
        (boxes[:, 3] - boxes[:, 1]) / (0.7 * TEXT_HEIGHT), 1
    )
    return boxes[fit.argmax()] if fit.max() > 0.4 else middle


def aligned(samples: Sequence[Sample], weights: Arrays, seed: Sequence[int]) -> Arrays:
    """Real words come without their characters' places, so a first classifier finds them."""
    rng, classifier = np.random.default_rng(seed), CharacterClassifier(weights)
    rows, texts = [], []
    for slices, text in _labelled_words(samples):
        texts.append(text)
        windows = slices.windows()
        boxes = slices.boxes_of(windows)
        patches, shapes = cut_patches(slices.strip, boxes), slices.shapes(boxes)
        probabilities = classifier.probabilities(bag.describe(patches), shapes)
        chosen, labels = (
            decoding.align(slices, windows, probabilities, text),
            [ALPHABET.index(char) for char in text],
        )
        if chosen and np.log(probabilities[chosen, labels] + 1e-3).mean() > np.log(_MIN_ALIGNED_PROBABILITY):
            # The wrong windows worth learning from are those that pass for characters.
            wrong = _wrong_windows(
                rng, _overlaps(boxes, boxes[chosen]), 1.05 - probabilities[:, NOT_A_CHARACTER]
            )
            taken = [*chosen, *wrong]
            rows.append((patches[taken], shapes[taken], np.array(labels + [NOT_A_CHARACTER] * len(wrong))))
    return _arrays(rows, texts)


def _labelled_words(samples: Sequence[Sample]) -> Iterator[tuple[Slices, str]]:
    for sample in samples:
        labels = [
            label
            for label in sample.labels
            if label.text
            and not label.ignore
            and set(label.text) <= set(ALPHABET)
            and len(label.polygon) in (0, 4)
        ]
        image = sample.pixels() if labels else np.empty(0)
        for label in labels:
            yield (
                _slices(image, np.array(label.polygon, np.float32) if label.polygon else _whole(image)),
                label.text,
            )


def _matched(rng: Generator, slices: Slices, corners: np.ndarray, chars: list[str]) -> _Rows:
    spans = np.column_stack([corners.min(1), corners.max(1)])
    # A slanted letter's box is wider than the letter once the strip is desheared.
    spans[:, 0], spans[:, 2] = corners[:, [0, 3], 0].mean(1), corners[:, [1, 2], 0].mean(1)
    boxes = slices.boxes_of(slices.windows())
    overlaps = _overlaps(boxes, spans)
    found = [
        (overlaps[:, index].argmax(), ALPHABET.index(char))
        for index, char in enumerate(chars)
        if char in ALPHABET and overlaps[:, index].max() > _MATCH
    ]
    wrong = _wrong_windows(rng, overlaps, np.ones(len(boxes))) if len(found) > len(chars) / 2 else []
    boxes = boxes[[window for window, _ in found] + wrong]
    labels = np.array([label for _, label in found] + [NOT_A_CHARACTER] * len(wrong), int)
    return cut_patches(slices.strip, boxes), slices.shapes(boxes), labels


def _overlaps(boxes: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Shared over joint width, of each box with each span; a pixel of slack helps thin letters."""
    shared = np.minimum(boxes[:, None, 2], spans[:, 2]) - np.maximum(boxes[:, None, 0], spans[:, 0])
    joint = np.maximum(boxes[:, None, 2], spans[:, 2]) - np.minimum(boxes[:, None, 0], spans[:, 0])
    return (shared + 2) / (joint + 2)


def _wrong_windows(rng: Generator, overlaps: np.ndarray, weight: np.ndarray) -> list[int]:
    wrong = np.flatnonzero(overlaps.max(1) < _MISMATCH)
    order = np.argsort(rng.exponential(size=len(wrong)) / weight[wrong] ** 2)
    return wrong[order[: rng.binomial(overlaps.shape[1], _WRONG_WINDOWS_PER_CHARACTER)]].tolist()


def _clutter(rng: Generator, image: np.ndarray, text: np.ndarray) -> Iterator[_Rows]:
    for _ in range(6):
        height = int(rng.integers(12, 70))
        left, top = (int(rng.integers(0, size - 2 * height)) for size in image.shape[1::-1])
        if not text[top : top + height, left : left + 2 * height].any():
            box = geometry.upright_box(left, top, left + 2 * height, top + height)
            yield _not_characters(rng, _slices(image, box))


def _not_characters(rng: Generator, slices: Slices) -> _Rows:
    boxes = rng.permutation(slices.boxes_of(slices.windows()))[:3]
    return cut_patches(slices.strip, boxes), slices.shapes(boxes), np.full(len(boxes), NOT_A_CHARACTER)


def _jittered(rng: Generator, polygon: np.ndarray) -> np.ndarray:
    """A detector's box is never quite the label's."""
    length, height = geometry.size_of(polygon)
    start, end, top, bottom = rng.normal(0.03, 0.04, 4)
    return geometry.portion(polygon, -start * height / length, 1 + end * height / length, -top, 1 + bottom)


def _slices(image: np.ndarray, polygon: np.ndarray) -> Slices:
    return slice_strip(deshear(cut_strip(image, polygon)))


def _whole(image: np.ndarray) -> np.ndarray:
    return geometry.upright_box(0, 0, *image.shape[1::-1])


def _arrays(rows: list[_Rows], texts: list[str]) -> Arrays:
    nothing = (
        np.empty((0, PATCH, PATCH), np.uint8),
        np.empty((0, SHAPE_FEATURES), np.float16),
        np.empty(0, int),
    )
    patches, shapes, labels = (np.concatenate(column) for column in zip(nothing, *rows, strict=True))
    words = np.frombuffer(" ".join(texts).encode(), np.uint8)
    return {"patches": patches, "shapes": shapes, "label": labels.astype(np.int16), "words": words}
