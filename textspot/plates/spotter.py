"""Finding and reading the plates of one image."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import compress
from statistics import median
from typing import Any, TypeVar

import numpy as np

from textspot import geometry, pixels
from textspot.base import ImageReader
from textspot.effort import Effort
from textspot.errors import UsageError
from textspot.models import Model
from textspot.plates import patterns as forms
from textspot.plates import rows, sift
from textspot.plates.clustering import CLUSTERINGS
from textspot.plates.locating import likely_places, zoom_in
from textspot.plates.outline import outline
from textspot.plates.registration import confidence, read_registration, without_badges
from textspot.plates.rows import Candidate
from textspot.protocols import Detector, Reader, SupportsHighRecall
from textspot.scene import Char, Line, Scene, Word, as_polygon
from textspot.spotter import Spotter

LOCATORS = ("text", "sift")
# Raise it whenever results change, so that stores redo them.
VERSION = 3
# A place gets a zoom pass if its likeness is this share of the best plate's score.
MIN_ZOOM_LIKENESS = 0.1
# A pass has a vote if its likeness is this share of the best pass's.
AGREEMENT = 0.45
LEAST_SCORE, LEAST_OTHER_SCORE = 0.03, 0.4

_Part = TypeVar("_Part")


class PlateSpotter(ImageReader):
    """Licence plate recognition (ALPR), used as a `Spotter` is.

    Each line of its scenes is a plate, best first, with one word.

    Parameters
    ----------
    detector : str or Detector, optional
        A name in `parts.DETECTORS`, or your own object. The model names the default.
    reader : str or Reader, optional
        The recogniser: a name in `parts.READERS`, or your own object.
    model : path or Model, optional
        A model folder, in place of the shipped model.
    locator : {"text", "sift"}
        What finds the plates.
    patterns : str or iterable of str
        Forms such as "AA99AAA": A is a letter, 9 a digit and ? either.
    clustering : {"mean-shift", "k-means", "fuzzy-c-means"}
        How the locator `sift` groups its matches.
    effort : {"fast", "normal", "thorough"}
        How much time `net` spends on small and faint text.

    Examples
    --------
    >>> PlateSpotter(patterns=["AA99AAA"]).read("car.jpg").lines[0].text
    'AB12CDE'
    """

    def __init__(
        self,
        detector: str | Detector | None = None,
        reader: str | Reader | None = None,
        model: str | os.PathLike[str] | Model | None = None,
        *,
        locator: str = "text",
        patterns: str | Iterable[str] = (),
        clustering: str = "mean-shift",
        effort: Effort = "normal",
    ) -> None:
        for role, choice, choices in (
            ("locator", locator, LOCATORS),
            ("clustering", clustering, CLUSTERINGS),
        ):
            if choice not in choices:
                raise UsageError(f"there is no {role} {choice!r}; choose from {', '.join(choices)}")
        self.locator, self.clustering, self.patterns = locator, clustering, forms.parse(patterns)
        self.spotter = Spotter(detector, reader, model, correct=False, effort=effort)

    def identity(self) -> tuple[object, ...]:
        return "plates", VERSION, self.locator, self.clustering, self.patterns, self.spotter.identity()

    def read_lines(self, rgb: np.ndarray, *, cropped: bool = False) -> tuple[Line, ...]:
        """With `cropped`, the whole image is one plate."""
        detector, reader = _with_high_recall(self.spotter.detector), _with_high_recall(self.spotter.reader)
        if cropped or self.locator == "sift":
            whole = geometry.upright_box(0, 0, *rgb.shape[1::-1])
            region = whole if cropped else sift.locate(rgb, self.clustering)
            if region is None:
                return ()
            passes = zoom_in(detector, reader, rgb, region, 0.55 * geometry.size_of(region)[1])
            # A grown region often leaks into the car, and the edges round its text do not.
            return (self._plate(rgb, passes, region if cropped or not passes else None),)
        plates: list[Line] = []
        for place in likely_places(detector, reader, rgb):
            if plates and place.likeness < MIN_ZOOM_LIKENESS * plates[0].score:
                break
            passes = [place, *zoom_in(detector, reader, rgb, place.quad, place.height)]
            to_beat = min(plates[0].score, LEAST_OTHER_SCORE) if plates else LEAST_SCORE
            if self.patterns or max(found.likeness for found in passes) >= to_beat:
                plates = sorted([*plates, self._plate(rgb, passes)], key=lambda plate: -plate.score)
        return tuple(_suppress(plates))

    def _plate(self, rgb: np.ndarray, passes: list[Candidate], region: np.ndarray | None = None) -> Line:
        """`region` is the plate's outline, if that is known."""
        passes = sorted(passes, key=lambda found: -found.likeness)
        passes = [found for found in passes if found.likeness >= AGREEMENT * passes[0].likeness]
        read = read_registration(_with_high_recall(self.spotter.reader), rgb, passes)
        fit, chars = forms.conform(read, self.patterns)
        if not fit:
            chars = without_badges(read)
        text, raw = ("".join(char.text for char in each) for each in (chars, read))
        score = self._score(passes, chars, fit)
        if region is None:
            alike = [found for found in passes if len(found.rows) == len(passes[0].rows)]
            quad, height = (
                np.median([found.quad for found in alike], 0),
                median(found.height for found in alike),
            )
            region, edges = outline(rgb, quad, height)
            score *= 0.4 + 0.6 * edges
        word = Word(text=text, raw=raw, polygon=as_polygon(region), score=score, chars=chars)
        angle = round(geometry.angle_of(region), 1) + 0.0
        return Line(text=text, polygon=word.polygon, score=score, angle=angle, words=(word,))

    def _score(self, passes: list[Candidate], chars: Sequence[Char], fit: float) -> float:
        # The passes saw the marks and small letters that give away a date or a name.
        likeness = float(np.mean([found.likeness for found in passes])) if passes else 0.0
        if not chars:
            return min(likeness, 0.1)
        likeness = max(likeness, 0.9 * fit) * (0.3 if self.patterns and not fit else 1)
        return likeness * float(np.mean([confidence(char) for char in chars]))


def _with_high_recall(part: _Part) -> _Part:
    return part.high_recall() if isinstance(part, SupportsHighRecall) else part


def _suppress(plates: list[Line]) -> Iterator[Line]:
    """`plates` are best first. The best needs less evidence, as the photo is taken to show a plate."""
    likely = [
        plate
        for rank, plate in enumerate(plates)
        if plate.score >= (LEAST_OTHER_SCORE if rank else LEAST_SCORE)
    ]
    return compress(
        likely, geometry.non_maximum_suppression([each.polygon for each in likely], rows.SAME_PLACE)
    )


def read(image: pixels.Source, *, cropped: bool = False, **options: Any) -> Scene:
    """Read the licence plates in one image.

    Parameters
    ----------
    image : path, bytes, binary file, PIL image or ndarray
        An array is height × width, with 1 to 4 channels in RGB order.
    cropped : bool
        The whole image is one plate.
    **options
        Those of `PlateSpotter`.

    Returns
    -------
    Scene
        A line for each plate, best first.

    Examples
    --------
    >>> read("car.jpg").lines[0].text
    'AB12CDE'
    """
    return (PlateSpotter(**options) if options else _default_spotter()).read(image, cropped=cropped)


@cache
def _default_spotter() -> PlateSpotter:
    return PlateSpotter()
