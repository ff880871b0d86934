"""The reader's examples: grey patches with their texts, grouped by width."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
from numpy.random import Generator

from textspot import geometry, layout, outlines
from textspot.alphabet import shapes_of
from textspot.datasets.habits import Habits, as_labelled
from textspot.datasets.labels import Kind, Label, Sample
from textspot.datasets.line_labels import plate_row, split_lines
from textspot.datasets.synthetic import Assets
from textspot.datasets.synthetic.fonts import Font
from textspot.datasets.synthetic.pages import render_page
from textspot.datasets.synthetic.sampling import integer, log_uniform, pick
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
MAX_LENGTH = 40
_PAGE_SHARE = 0.34
DIMENSIONS = {
    **{f"patches_{width}": (f"word_{width}", "y", f"x_{width}") for width in WIDTHS},
    **{f"texts_{width}": (f"word_{width}", "character") for width in WIDTHS},
    **{f"habits_{width}": (f"word_{width}",) for width in WIDTHS},
}
# These still look like text when upside down.
_REVERSIBLE = set("25–—×ипшщфФЖжИθΘΞ0O8oxXsSzZHIlN1i69unpdbqMWwm-.,':/\\()[]<>!¡?¿%+=# ")

Example = tuple[np.ndarray, np.ndarray, str]


@cache
def labelled_class(char: str, habits: Habits, classes: str) -> int:
    """The class that labels with these habits give a character: 0, CTC's blank, if they leave it out."""
    if char in (classes[0], UNREADABLE):
        return classes.index(char)
    written = shapes_of(as_labelled(char, habits), classes) if char != " " else as_labelled(char, habits)
    return classes.index(written if written in classes else char)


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
    return _by_width(rng, _rendered_examples(rng, assets, count), alphabet, Habits(0))


def cut_patches(
    seed: Sequence[int], samples: Sequence[Sample], kind: Kind, habits: int, alphabet: str
) -> Arrays:
    """The labelled words of photos or crops."""
    rng = np.random.default_rng(seed)
    examples = (example for sample in samples for example in _labelled_examples(rng, sample, kind))
    return _by_width(rng, examples, alphabet, Habits(habits))


def _rendered_examples(rng: Generator, assets: Assets, count: int) -> Iterator[Example]:
    from_pages = int(_PAGE_SHARE * count)
    for _ in range(count - from_pages):
        yield _rendered_example(rng, assets)
    while from_pages > 0:
        em = round(log_uniform(rng, 9, 36)) if rng.random() < 0.7 else 8
        image, labels = render_page(rng, assets, 24 * em, 12 * em, em)
        for quad, text in list(_runs(rng, labels, 2.4))[:from_pages]:
            from_pages -= 1
            yield image, quad, text


def _rendered_example(rng: Generator, assets: Assets) -> Example:
    kind = rng.random()
    if kind < 0.05:
        word = render_non_word(rng, assets)
    else:
        word = render_word(rng, assets, foreign=kind < 0.095, plate=kind > 0.92)
    text = word.text if word.readable else UNREADABLE * len(word.text)
    if rng.random() < 0.15:
        word = _cut_out(rng, word)
    # Upside-down words read as nothing, which tells the reader to turn them over.
    if rng.random() < (0.08 if text.replace(".", "").isdigit() else 0.03) and not _REVERSIBLE.issuperset(
        shapes_of(text)
    ):
        return word.image, geometry.turned_over(word.box), "" if word.readable else text
    return word.image, word.box, text


def _cut_out(rng: Generator, word: RenderedWord) -> RenderedWord:
    """As a user crops a word: tightly or loosely, with nothing known beyond the edge."""
    (left, top), (right, bottom) = word.box[0].astype(int), np.ceil(word.box[2]).astype(int)
    most = integer(rng, 0, min(left, top))
    a, b, c, d = (integer(rng, most // 2, most) for _ in range(4))
    image = np.ascontiguousarray(word.image[top - a : bottom + b, left - c : right + d])
    return RenderedWord(image, geometry.upright_box(0, 0, *image.shape[1::-1]), word.text, word.readable)


def _labelled_examples(rng: Generator, sample: Sample, kind: Kind) -> Iterator[Example]:
    photo = sample.pixels()
    words, wholes = split_lines(photo, sample.labels) if kind == "lines" else (sample.labels, [])
    straight = []
    for label in words:
        if kind == "plates":
            yield photo, plate_row(label), label.text
        elif not label.polygon:
            wholes.append(label)
        elif label.ignore or not label.text or not outlines.is_curved(label.polygon):
            straight.append(label)
        else:
            level = outlines.Straightened(photo, label.polygon)
            yield level.image, level.box, label.text
    for label in wholes:
        quad = (
            outlines.quad_of(label.polygon)
            if label.polygon
            else geometry.upright_box(0, 0, *photo.shape[1::-1])
        )
        if label.text and not label.ignore and not _is_upended(quad, label.text):
            yield photo, quad, label.text
    # In a photo, unlabelled marks may lie between words that are further apart.
    yield from ((photo, quad, text) for quad, text in _runs(rng, straight, 0.8))


def _runs(rng: Generator, labels: Sequence[Label], max_gap: float) -> Iterator[tuple[np.ndarray, str]]:
    """Each word once, alone or with its neighbours, as reading takes a line."""
    quads = np.array([outlines.quad_of(label.polygon) for label in labels]).reshape(-1, 4, 2)
    usable = [bool(label.text) and not label.ignore for label in labels]
    for chain in layout.chains(quads, max_gap):
        while chain:
            run = chain[: pick(rng, (1, 1, 2, 2, 3, 4))]
            while len(run) > 1 and not (all(usable[index] for index in run) and _fit_one_patch(quads[run])):
                run.pop()
            chain = chain[len(run) :]
            quad = (
                quads[run[0]]
                if len(run) == 1
                else geometry.enclose(quads[run], layout.line_direction(quads[run]))
            )
            text = " ".join(labels[index].text for index in run)
            if usable[run[0]] and not _is_upended(quad, text):
                yield quad, text


def _fit_one_patch(quads: np.ndarray) -> bool:
    quad = geometry.enclose(quads, layout.line_direction(quads))
    tallest = max(geometry.size_of(each)[1] for each in quads)
    return patch_width(quad) < WIDTHS[-1] and geometry.size_of(quad)[1] < 1.35 * tallest


def _is_upended(quad: np.ndarray, text: str) -> bool:
    """Whether the box does not run along its text."""
    length, height = geometry.size_of(quad)
    return len(text) > 2 and length < 0.8 * height


def _by_width(rng: Generator, examples: Iterable[Example], alphabet: str, habits: Habits) -> Arrays:
    classes = SPECIAL_CLASSES + alphabet
    patches: dict[int, list[np.ndarray]] = {width: [] for width in WIDTHS}
    texts: dict[int, list[list[int]]] = {width: [] for width in WIDTHS}
    for image, quad, written in examples:
        text = shapes_of(written, alphabet)
        wanted = max(patch_width(quad) * rng.uniform(0.92, 1.08), 1.6 * STRIDE * len(text))
        if wanted > 1.25 * WIDTHS[-1] or len(text) > MAX_LENGTH or not all(char in classes for char in text):
            continue
        width = min(WIDTHS, key=lambda width: max(width / wanted, wanted / width))
        patches[width].append(word_patch(image, quad, width, SLACK))
        numbers = [number for char in text if (number := labelled_class(char, habits, classes))]
        texts[width].append(numbers + [0] * (MAX_LENGTH - len(numbers)))
    arrays: dict[str, np.ndarray] = {}
    for width in WIDTHS:
        shape = -1, PATCH_HEIGHT + 2 * SLACK, width + 2 * SLACK
        arrays[f"patches_{width}"] = np.array(patches[width], np.uint8).reshape(shape)
        arrays[f"texts_{width}"] = np.array(texts[width], np.int16).reshape(-1, MAX_LENGTH)
        arrays[f"habits_{width}"] = np.full(len(texts[width]), habits, np.uint8)
    return arrays
