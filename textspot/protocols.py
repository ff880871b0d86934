"""What a detector and a reader are. Any detector works with any reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from textspot.scene import Word


@dataclass(frozen=True, eq=False)
class Glyph:
    """The ink of one character: a boolean `mask` whose corner lies at (`left`, `top`) in the image.

    `scale` is image pixels per mask pixel, so that large letters keep small masks.
    """

    left: float
    top: float
    mask: np.ndarray
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class LocatedWord:
    """Where a word is: four corners (4×2, x and y) from its top left, clockwise.

    A detector that cannot tell up from down gives the more upright choice; a reader may turn it over.
    `glyphs` are in reading order, and empty if the detector does not segment characters.
    """

    polygon: np.ndarray
    score: float = 1.0
    glyphs: tuple[Glyph, ...] = ()


class Detector(Protocol):
    def detect(self, image: np.ndarray) -> Sequence[LocatedWord]:
        """Locate the words in an RGB uint8 image."""


class Reader(Protocol):
    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> Sequence[Word]:
        """Read located words. A reader may split a word, turn it over, or drop what is not text."""
