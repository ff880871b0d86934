"""Binary masks of the text's pixels, on their own or beside any other labels."""

import re
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from textspot import geometry, pixels
from textspot.datasets.formats import text
from textspot.datasets.formats.tree import MASK_AFFIX, Entry, Tree, is_mask_path, stem_of
from textspot.datasets.labels import Label
from textspot.errors import InputError
from textspot.io.files import File
from textspot.io.inputs import IMAGE_SUFFIXES
from textspot.scene import Char

# Two characters are in one word if the gap between them is under this share of their mean height.
WORD_GAP = 0.4
MAX_COMPONENTS = 5000


def with_masks(tree: Tree, entries: list[Entry]) -> list[Entry]:
    """Give each entry its mask. If there are only masks, their components stand in for word labels."""
    if any(entry.kind in ("words", "characters") for entry in entries):
        return entries
    masks = {image: mask for mask, image in _pairs(tree)}
    if entries:
        return [replace(entry, mask=masks.get(entry.image)) if entry.image else entry for entry in entries]
    return [
        Entry(tree.name_of(image), mask, "scenes", _words(mask), image, mask) for image, mask in masks.items()
    ]


def load_mask(file: File) -> np.ndarray:
    """True on text. The background is the border's usual colour, so text may be white, black or coloured."""
    rgb = pixels.load(file.read(), file.location)
    difference = cv2.absdiff(rgb, (*geometry.rim_colour(rgb), 0)).max(2)
    return difference > difference.max() // 3


def image_stem(mask_name: str) -> str:
    return re.sub(MASK_AFFIX, "", stem_of(mask_name))


def _pairs(tree: Tree) -> Iterator[tuple[File, File]]:
    for name, file in tree.named(*IMAGE_SUFFIXES):
        if is_mask_path(name) and not tree.as_results:
            image = tree.find_image(file, image_stem(name))
            if image and not is_mask_path(tree.name_of(image)):
                yield file, image


def _words(file: File) -> tuple[Label, ...]:
    from scipy.sparse.csgraph import connected_components

    stats = cv2.connectedComponentsWithStats(load_mask(file).astype(np.uint8))[2][1:].astype(np.float32)
    if len(stats) > MAX_COMPONENTS:
        raise InputError(file.location, f"{len(stats)} separate pieces are too many for a mask of text")
    stats = stats[np.argsort(stats[:, 0], kind="stable")]
    low, high = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    reach = stats[:, 3:4] * np.array([WORD_GAP / 2, 0.1], np.float32)
    before = ((low - reach)[:, None] < high + reach).all(2)
    count, word_of = connected_components(before & before.T)
    labels = []
    for members in (word_of == word for word in range(count)):
        boxes = np.hstack([low[members], high[members]])
        chars = tuple(Char(text="", polygon=text.box(*box)) for box in boxes)
        labels.append(replace(text.label(text.box(*boxes.min(0)[:2], *boxes.max(0)[2:]), ""), chars=chars))
    return tuple(labels)
