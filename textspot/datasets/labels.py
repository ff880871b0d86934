"""Labelled images, whatever format they came in."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from textspot import pixels
from textspot.geometry import Polygon
from textspot.io.files import File
from textspot.scene import Char

# What one label covers.
# In `pages`, `words` and `characters` each image is one label; `no-text` has none.
Kind = Literal["scenes", "lines", "plates", "pages", "words", "characters", "no-text"]


@dataclass(frozen=True, slots=True)
class Label:
    """One piece of text. `text` is empty if only its place is known; `ignore` marks "do not care"."""

    polygon: Polygon
    text: str = ""
    ignore: bool = False
    chars: tuple[Char, ...] = ()


@dataclass(frozen=True, slots=True)
class Sample:
    """One image, named by its path within the data set. A crop's one label has an empty polygon.

    `mask` is an image of the same size whose text pixels are marked, where the data set has one.
    """

    name: str
    file: File
    labels: tuple[Label, ...]
    mask: File | None = None
    is_model_labelled: bool = False

    def pixels(self) -> np.ndarray:
        return pixels.load(self.file.read(), self.file.location)


@dataclass(frozen=True)
class Dataset:
    name: str
    kind: Kind
    samples: tuple[Sample, ...]
