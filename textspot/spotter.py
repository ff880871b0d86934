"""The whole reading of one image: detect, read, correct, arrange."""

import os
import uuid
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import Any, get_args

import numpy as np

from textspot import layout, pixels
from textspot.base import ImageReader
from textspot.effort import Effort
from textspot.errors import UsageError
from textspot.io.lists import Lexicon, lexicon_words
from textspot.models import Model
from textspot.parts import DETECTORS, READERS, Part
from textspot.protocols import Detector, HasSettings, Reader, SupportsEffort, is_versioned
from textspot.recognise.correction import Corrector
from textspot.recognise.cropped import read_crop
from textspot.recognise.curved import read_words
from textspot.scene import Line, Scene

# Raise it when decoding, correction or layout give other results, so that stores read again.
_VERSION = 2


class Spotter(ImageReader):
    """Text detection and recognition with a model that is loaded once.

    It can be shared by threads and sent to a process.

    Parameters
    ----------
    detector : str or Detector, optional
        A name in `parts.DETECTORS`, or your own object. The model names the default.
    reader : str or Reader, optional
        The recogniser: a name in `parts.READERS`, or your own object.
    model : path or Model, optional
        A model folder, in place of the shipped model.
    lexicon : path or iterable of str, optional
        Words that replace the built-in dictionary.
    correct : bool
        Whether doubtful words are corrected by the dictionary.
    effort : {"fast", "normal", "thorough"}
        How much time `net` spends on small and faint text.

    Raises
    ------
    UsageError
        If a part, the model or the lexicon cannot be used.

    Examples
    --------
    >>> spotter = Spotter(lexicon=["market", "garden"])
    >>> spotter.read("shop.jpg").text
    'MARKET'
    """

    def __init__(
        self,
        detector: str | Detector | None = None,
        reader: str | Reader | None = None,
        model: str | os.PathLike[str] | Model | None = None,
        *,
        lexicon: Lexicon | None = None,
        correct: bool = True,
        effort: Effort = "normal",
    ) -> None:
        if effort not in get_args(Effort):
            raise UsageError(f"there is no effort {effort!r}; choose from {', '.join(get_args(Effort))}")
        self.effort = effort
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.detector_choice = self.model.detector if detector is None else detector
        self.reader_choice = self.model.reader if reader is None else reader
        self.lexicon = None if lexicon is None else lexicon_words(lexicon)
        self.correct = correct
        self._nonce = uuid.uuid4().hex
        self.reads_text = self.reader_choice != "none"
        self.detector: Detector = self._build("detector", self.detector_choice, DETECTORS)
        self.reader: Reader = self._build("reader", self.reader_choice, READERS)
        # The other parts would only take up memory, here and in every worker.
        used = {part.weights for part in self._parts() if isinstance(part, Part)}
        files = {name: content for name, content in self.model.files.items() if name in used}
        self.model = replace(self.model, files=files)
        self._corrector = Corrector(self.lexicon) if correct else None

    def read_lines(self, rgb: np.ndarray, *, cropped: bool = False) -> tuple[Line, ...]:
        if cropped:
            words = read_crop(self.detector, self.reader, rgb)
        else:
            words = read_words(self.reader, rgb, self.detector.detect(rgb))
        words = [replace(word, raw=word.raw or word.text) for word in words]
        if self._corrector:
            words = [corrected for word in words for corrected in self._corrector.correct(word)]
        return layout.arrange(words)

    def identity(self) -> tuple[object, ...]:
        """All that decides a result apart from the image, for a store to hash."""
        detector, reader = map(self._part_identity, self._parts(), (self.detector, self.reader))
        return _VERSION, detector, reader, self._corrector and self._corrector.settings, self.lexicon

    def __reduce__(self) -> tuple[Any, ...]:
        # Loaded networks do not pickle; the other side builds them again.
        return _rebuild, (
            self.detector_choice,
            self.reader_choice,
            self.model,
            self.lexicon,
            self.correct,
            self.effort,
        )

    def _build(self, role: str, choice: object, table: Mapping[str, Part]) -> Any:
        if not isinstance(choice, str):
            return choice
        if choice not in table:
            raise UsageError(f"there is no {role} {choice!r}; choose from {', '.join(table)}")
        part = table[choice]
        if part.weights is None:
            return resolve_name(part.factory)()
        if part.weights not in self.model.files:
            raise UsageError(
                f"the model has no {role} {choice!r}; `textspot train --{role} {choice}` makes one"
            )
        built = resolve_name(part.factory)(self.model.weights(part.weights))
        return built.with_effort(self.effort) if isinstance(built, SupportsEffort) else built

    def _part_identity(self, part: object, built: object) -> object:
        if not isinstance(part, Part):
            # Code can depend on anything, so without a version it is taken to be new each time.
            return (part, part.version) if is_versioned(part) else self._nonce
        # Not the factory's module, so that moving a file costs no result.
        settings = built.settings if isinstance(built, HasSettings) else None
        return type(built).__name__, part.version, settings, part.weights and self.model.digest(part.weights)

    def _parts(self) -> list[object]:
        """The detector's and the reader's rows in the table, or the user's own objects."""
        choices = (self.detector_choice, DETECTORS), (self.reader_choice, READERS)
        return [table[choice] if isinstance(choice, str) else choice for choice, table in choices]


def read(image: pixels.Source, *, cropped: bool = False, **options: Any) -> Scene:
    """Detect and recognise the text in one image.

    Parameters
    ----------
    image : path, bytes, binary file, PIL image or ndarray
        An array is height × width, with 1 to 4 channels in RGB order.
    cropped : bool
        The whole image is one word, so no detector runs.
    **options
        Those of `Spotter`. Keep a `Spotter` to use them on many images.

    Returns
    -------
    Scene
        The lines, in reading order.

    Examples
    --------
    >>> read("shop.jpg").text
    'MARKET'
    """
    return (Spotter(**options) if options else _default_spotter()).read(image, cropped=cropped)


@cache
def _default_spotter() -> Spotter:
    return Spotter()


def _rebuild(
    detector: Any, reader: Any, model: Model, lexicon: Any, correct: bool, effort: Effort
) -> Spotter:
    return Spotter(detector, reader, model, lexicon=lexicon, correct=correct, effort=effort)
