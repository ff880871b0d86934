"""What a detector and a reader are, and what else one may offer. Any detector works with any reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from textspot.scene import Glyph, Word

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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


@runtime_checkable
class SupportsHighRecall(Protocol):
    def high_recall(self) -> Detector:
        """A copy that finds fainter text and more false text. Plates use it, and check each find."""


@runtime_checkable
class SupportsCandidates(Protocol):
    def candidates(self, image: np.ndarray) -> np.ndarray:
        """The bounding box of each proposed character, as rows of left, top, right and bottom."""


@runtime_checkable
class SupportsFigures(Protocol):
    def figures(self) -> Mapping[str, "Figure"]:
        """Pictures of what the detector has learnt, by title, for the evaluation report."""


@runtime_checkable
class HasSettings(Protocol):
    @property
    def settings(self) -> object:
        """The dataclasses and numbers that decide a built-in part's results, apart from its weights."""
