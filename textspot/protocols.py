"""What a detector and a reader are, and what else one may offer. Any detector works with any reader."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol, Self, TypeGuard, TypeVar, runtime_checkable

import numpy as np

from textspot.effort import Effort
from textspot.scene import Glyph, Word

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_Part = TypeVar("_Part")


@dataclass(frozen=True, eq=False)
class LocatedWord:
    """A detection: where a word is, before it is recognised.

    Parameters
    ----------
    polygon : (4, 2) ndarray
        Corners as x and y, clockwise from the text's top left. A detector that cannot tell up from down
        gives the more upright choice; a reader may turn it over.
    score : float
        The confidence that it is text, from 0 to 1.
    glyphs : tuple of Glyph
        In reading order, and empty if the detector does not segment characters.
    outline : (2n, 2) ndarray, optional
        For a curved word: n points along its top from its start, then n back along its bottom.

    Examples
    --------
    >>> word = LocatedWord(np.array([[40, 58], [250, 58], [250, 96], [40, 96]]))
    >>> textspot.Spotter().reader.read(textspot.pixels.load("shop.jpg"), [word])[0].text
    'MARKET'
    """

    polygon: np.ndarray
    score: float = 1.0
    glyphs: tuple[Glyph, ...] = ()
    outline: np.ndarray | None = None


@runtime_checkable
class Detector(Protocol):
    """Text detection: any object with this `detect` method.

    Examples
    --------
    >>> class CaptionBar:
    ...     def detect(self, image):
    ...         return [LocatedWord(np.array([[40, 58], [250, 58], [250, 96], [40, 96]]))]
    >>> textspot.read("shop.jpg", detector=CaptionBar()).text
    'MARKET'
    """

    def detect(self, image: np.ndarray) -> Sequence[LocatedWord]:
        """Locate the words in an RGB uint8 image."""


@runtime_checkable
class Reader(Protocol):
    """Text recognition: any object with this `read` method.

    Examples
    --------
    >>> class Redactor:
    ...     def read(self, image, words):
    ...         return [Word(text="***", polygon=word.polygon) for word in words]
    >>> textspot.read("shop.jpg", reader=Redactor()).text
    '***'
    """

    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> Sequence[Word]:
        """Read located words. A reader may split a word, turn it over, or drop what is not text."""


@runtime_checkable
class SupportsHighRecall(Protocol):
    def high_recall(self) -> Self:
        """A copy that finds fainter text and more false text. Plates use it, and check each find."""


@runtime_checkable
class SupportsEffort(Protocol):
    def with_effort(self, effort: Effort) -> Self:
        """A copy that trades time for recall."""


@runtime_checkable
class SupportsCrops(Protocol):
    def locate_in_crop(self, image: np.ndarray) -> Iterable[LocatedWord]:
        """Guesses at how the one word of a crop lies in it, each made only when it is asked for."""


@runtime_checkable
class SupportsCandidates(Protocol):
    def candidates(self, image: np.ndarray) -> np.ndarray:
        """The bounding box of each proposed character, as rows of left, top, right and bottom."""


@runtime_checkable
class SupportsFigures(Protocol):
    def figures(self) -> Mapping[str, "Figure"]:
        """Pictures of what the detector has learnt, by title, for the evaluation report."""


@runtime_checkable
class SupportsForeign(Protocol):
    @property
    def marks_foreign(self) -> Literal[True]:
        """The reader sets `Word.foreign` where it sees another script, so `lang` need not ask about all."""


@runtime_checkable
class HasAlphabet(Protocol):
    @property
    def classes(self) -> str:
        """Every character that a reader can give."""


@runtime_checkable
class HasSettings(Protocol):
    @property
    def settings(self) -> object:
        """The dataclasses and numbers that decide a built-in part's results, apart from its weights."""


@runtime_checkable
class Versioned(Protocol):
    @property
    def version(self) -> object:
        """A user's own part vouches by this that its code, and whatever that reads, is unchanged."""


def with_settings(part: _Part, settings: object) -> _Part:
    """A copy of a built-in part that shares its loaded network."""
    clone = copy.copy(part)
    vars(clone)["settings"] = settings
    return clone


def is_versioned(part: object) -> TypeGuard[Versioned]:
    return isinstance(part, Versioned) and part.version is not None
