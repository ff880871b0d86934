"""The reader's examples: grey patches with their texts, grouped by width."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.random import Generator

from textspot import geometry
from textspot.datasets.labels import Sample
from textspot.datasets.synthetic import Assets
from textspot.datasets.synthetic.fonts import Font
from textspot.datasets.synthetic.sampling import integer
from textspot.datasets.synthetic.word_images import RenderedWord, render_non_word, render_word
from textspot.nets.encoding import (
    PATCH_HEIGHT,
    SPECIAL_CLASSES,
    STRIDE,
    UNREADABLE,
    patch_width,
    word_patch,
)
from textspot.nets.training.tiles import all_photos
from textspot.stages import Arrays

# Each patch is stretched to the nearest of these, so a batch needs no padding.
WIDTHS = (32, 48, 64, 88, 120, 160, 216, 304)
# Pixels kept round each patch, for training to misplace the box as a detector does.
SLACK = 6
MAX_LENGTH = 32
DIMENSIONS = {
    **{f"patches_{width}": (f"word_{width}", "y", f"x_{width}") for width in WIDTHS},
    **{f"texts_{width}": (f"word_{width}", "character") for width in WIDTHS},
}
# These still look like text when upside down.
_REVERSIBLE = set("0O8oxXsSzZHIlN1i69unpdbqMWwm-.,':/\\()[]<>!¡?¿%+=# ")

Example = tuple[np.ndarray, np.ndarray, str]


def plain_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("’", "'").replace("´", "'").split())


def render_patches(
    seed: Sequence[int],
    count: int,
    fonts: Sequence[Font],
    backgrounds: Sequence[Arrays],
    alphabet: str,
    words: Sequence[str],
) -> Arrays:
    rng = np.random.default_rng(seed)
    assets = Assets(fonts, all_photos(backgrounds), alphabet, words)
    return _by_width(rng, (_rendered_example(rng, assets) for _ in range(count)), alphabet)


def cut_patches(seed: Sequence[int], samples: Sequence[Sample], alphabet: str) -> Arrays:
    """The labelled words of photos or crops."""
    return _by_width(np.random.default_rng(seed), _labelled_examples(samples), alphabet)


def _rendered_example(rng: Generator, assets: Assets) -> Example:
    kind = rng.random()
    if kind < 0.045:
        word = render_non_word(rng, assets)
    else:
        word = render_word(rng, assets, foreign=kind < 0.085, plate=kind > 0.94)
    text = word.text if word.readable else UNREADABLE * len(word.text)
    if rng.random() < 0.15:
        word = _cut_out(rng, word)
    # Upside-down words read as nothing, which tells the reader to turn them over.
    if rng.random() < 0.03 and not _REVERSIBLE.issuperset(text):
        return word.image, geometry.turned_over(word.box), "" if word.readable else text
    return word.image, word.box, text


def _cut_out(rng: Generator, word: RenderedWord) -> RenderedWord:
    """As a user crops a word: tightly or loosely, with nothing known beyond the edge."""
    (left, top), (right, bottom) = word.box[0].astype(int), np.ceil(word.box[2]).astype(int)
    most = integer(rng, 0, min(left, top))
    a, b, c, d = (integer(rng, most // 2, most) for _ in range(4))
    image = np.ascontiguousarray(word.image[top - a : bottom + b, left - c : right + d])
    return RenderedWord(image, geometry.upright_box(0, 0, *image.shape[1::-1]), word.text, word.readable)


def _labelled_examples(samples: Sequence[Sample]) -> Iterator[Example]:
    for sample in samples:
        photo = sample.pixels()
        for label in sample.labels:
            quad = (
                geometry.as_quad(label.polygon)
                if label.polygon
                else geometry.upright_box(0, 0, *photo.shape[1::-1])
            )
            length, height = geometry.size_of(quad)
            upended = len(label.text) > 2 and length < 0.8 * height
            if label.text and not label.ignore and not upended:
                yield photo, quad, plain_text(label.text)


def _by_width(rng: Generator, examples: Iterable[Example], alphabet: str) -> Arrays:
    classes = {char: number for number, char in enumerate(SPECIAL_CLASSES + alphabet)}
    patches: dict[int, list[np.ndarray]] = {width: [] for width in WIDTHS}
    texts: dict[int, list[list[int]]] = {width: [] for width in WIDTHS}
    for image, quad, text in examples:
        wanted = max(patch_width(quad) * rng.uniform(0.92, 1.08), 1.6 * STRIDE * len(text))
        if wanted > 1.25 * WIDTHS[-1] or len(text) > MAX_LENGTH or not classes.keys() >= set(text):
            continue
        width = min(WIDTHS, key=lambda width: max(width / wanted, wanted / width))
        patches[width].append(word_patch(image, quad, width, SLACK))
        texts[width].append([classes[char] for char in text] + [0] * (MAX_LENGTH - len(text)))
    arrays: dict[str, np.ndarray] = {}
    for width in WIDTHS:
        shape = -1, PATCH_HEIGHT + 2 * SLACK, width + 2 * SLACK
        arrays[f"patches_{width}"] = np.array(patches[width], np.uint8).reshape(shape)
        arrays[f"texts_{width}"] = np.array(texts[width], np.int16).reshape(-1, MAX_LENGTH)
    return arrays
