"""Finding and reading the plates of one image."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from textspot import geometry, pixels
from textspot.errors import UsageError
from textspot.lists import Lexicon
from textspot.models import Model
from textspot.plates import patterns as forms
from textspot.plates import rows
from textspot.plates.clustering import CLUSTERINGS
from textspot.plates.outline import outline
from textspot.plates.registration import read_row
from textspot.plates.rows import Candidate
from textspot.protocols import Detector, Reader
from textspot.reading import ImageReader
from textspot.scene import Line, Scene, Word, as_polygon
from textspot.spotter import Spotter

LOCATORS = ("text", "sift")
# Raise it whenever results change, so that stores redo them.
VERSION = 1


class PlateSpotter(ImageReader):
    """Used as a `Spotter` is. Each line of its scenes is a plate, best first, with one word.

    `patterns` are forms such as "AA99AAA". `clustering` is for the locator `sift`.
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
    ) -> None:
        for role, choice, choices in (
            ("locator", locator, LOCATORS),
            ("clustering", clustering, CLUSTERINGS),
        ):
            if choice not in choices:
                raise UsageError(f"there is no {role} {choice!r}; choose from {', '.join(choices)}")
        self.locator, self.clustering, self.patterns = locator, clustering, forms.parse(patterns)
        self.spotter = Spotter(detector, reader, model, correct=False)

    def identity(self) -> tuple[object, ...]:
        return "plates", VERSION, self.locator, self.clustering, self.patterns, self.spotter.identity()

    def read_lines(self, rgb: np.ndarray, *, cropped: bool = False) -> tuple[Line, ...]:
        found = rows.candidates(self._words(rgb))[:3]
        return tuple(sorted((self._plate(rgb, each) for each in found), key=lambda line: -line.score))

    def _words(self, rgb: np.ndarray) -> Sequence[Word]:
        return self.spotter.reader.read(rgb, self.spotter.detector.detect(rgb))

    def _plate(self, rgb: np.ndarray, candidate: Candidate) -> Line:
        reader = self.spotter.reader
        read = [
            char
            for quad, row in zip(candidate.quads, candidate.rows, strict=True)
            for char in read_row(reader, rgb, quad, row)
        ]
        _, chars = forms.conform(read, self.patterns)
        corners, _ = outline(rgb, candidate.quad, candidate.height)
        text, polygon = "".join(char.text for char in chars), as_polygon(corners)
        word = Word(
            text=text,
            raw="".join(char.text for char in read),
            polygon=polygon,
            score=candidate.likeness,
            chars=chars,
        )
        return Line(
            text=text,
            polygon=polygon,
            score=word.score,
            angle=round(geometry.angle_of(corners), 1),
            words=(word,),
        )


def read(image: pixels.Source, *, cropped: bool = False, **options: Any) -> Scene:
    """Read one image's plates. `options` are those of `PlateSpotter`."""
    return (PlateSpotter(**options) if options else _default_spotter()).read(image, cropped=cropped)


def spotter_for(
    detector: str | Detector | None = None,
    reader: str | Reader | None = None,
    model: str | os.PathLike[str] | Model | None = None,
    *,
    lexicon: Lexicon | None = None,
    correct: bool = True,
    plates: bool = False,
    locator: str = "text",
    patterns: Iterable[str] | None = None,
) -> Spotter | PlateSpotter:
    """What the options of a command that has `--plates` ask for."""
    if not plates:
        if patterns or locator != "text":
            raise UsageError("--locator and --pattern need --plates")
        return Spotter(detector, reader, model, lexicon=lexicon, correct=correct)
    if lexicon is not None:
        raise UsageError("--lexicon does not go with --plates, which are never corrected; see --pattern")
    return PlateSpotter(detector, reader, model, locator=locator, patterns=patterns or ())


@cache
def _default_spotter() -> PlateSpotter:
    return PlateSpotter()
