"""The whole reading of one image: detect, read, correct, arrange."""

import os
import uuid
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import Any, get_args

import numpy as np

from textspot import languages, layout, pixels
from textspot.base import ImageReader
from textspot.effort import Effort
from textspot.errors import UsageError
from textspot.io.lists import Lexicon, lexicon_words
from textspot.models import Model, pack
from textspot.parts import DETECTORS, READERS, Part
from textspot.pretrained import hub
from textspot.protocols import Detector, HasAlphabet, HasSettings, Reader, SupportsEffort, is_versioned
from textspot.recognise.correction import Corrector
from textspot.recognise.cropped import read_crop
from textspot.recognise.curved import read_words
from textspot.scene import Line, Scene
from textspot.stages import Arrays

# Raise it when decoding, correction or layout give other results, so that stores read again.
_VERSION = 5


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
    lang : str or iterable of str, optional
        ISO 639-1 codes, such as "zh,ja". Lines in their scripts go to a pretrained model.

    Raises
    ------
    UsageError
        If a part, a model, a language or the lexicon cannot be used.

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
        lang: languages.Codes | None = None,
    ) -> None:
        if effort not in get_args(Effort):
            raise UsageError(f"there is no effort {effort!r}; choose from {', '.join(get_args(Effort))}")
        self.effort = effort
        self.lang = languages.parse(lang)
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.detector_choice = self.model.detector if detector is None else detector
        self.reader_choice = self.model.reader if reader is None else reader
        self.lexicon = None if lexicon is None else lexicon_words(lexicon)
        self.correct = correct
        self._nonce = uuid.uuid4().hex
        self.reads_text = self.reader_choice != "none"
        self.detector: Detector = self._build("detector", self.detector_choice, DETECTORS)
        self.reader: Reader = self._build("reader", self.reader_choice, READERS)
        self._built = self.detector, self.reader
        self._language_models = self._models_for_languages() if self.reads_text else []
        if self._language_models:
            self.reader = self._multilingual(self.reader)
        # The other parts would only take up memory, here and in every worker.
        used = {name for part in self._parts() if isinstance(part, Part) for name in part.files}
        used.update(self._language_models)
        files = {name: content for name, content in self.model.files.items() if name in used}
        self.model = replace(self.model, files=files)
        has_dictionary = self.lexicon is not None or languages.may_be_english(self.lang)
        self._corrector = Corrector(self.lexicon) if correct and has_dictionary else None

    def read_lines(self, rgb: np.ndarray, *, cropped: bool = False) -> tuple[Line, ...]:
        if cropped:
            words = read_crop(self.detector, self.reader, rgb)
        else:
            words = read_words(self.reader, rgb, self.detector.detect(rgb))
        words = [replace(word, raw=word.raw or word.text) for word in words]
        if self._corrector:
            words = self._corrector.correct_all(words)
        return layout.arrange(words)

    def identity(self) -> tuple[object, ...]:
        """All that decides a result apart from the image, for a store to hash."""
        detector, reader = map(self._part_identity, self._parts(), self._built)
        if self._language_models:
            assert isinstance(self.reader, HasSettings)
            digests = [self.model.digest(name) for name in self._language_models]
            reader = reader, READERS["ppocr"].version, self.reader.settings, digests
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
            self.lang,
        )

    def _build(self, role: str, choice: object, table: Mapping[str, Part]) -> Any:
        if not isinstance(choice, str):
            return choice
        if choice not in table:
            raise UsageError(f"there is no {role} {choice!r}; choose from {', '.join(table)}")
        part = table[choice]
        if part.weights and part.weights not in self.model.files:
            raise UsageError(
                f"the model has no {role} {choice!r}; `textspot train --{role} {choice}` makes one"
            )
        built = resolve_name(part.factory)(*map(self._weights, part.files))
        return built.with_effort(self.effort) if isinstance(built, SupportsEffort) else built

    def _weights(self, name: str) -> Arrays:
        """A pretrained model joins ours, so that a worker is sent it and need not fetch it."""
        if name not in self.model.files:
            from textspot.pretrained import ppocr

            packed = pack(ppocr.load(hub.fetch(name)))
            self.model = replace(self.model, files={**self.model.files, name: packed})
        return self.model.weights(name)

    def _models_for_languages(self) -> list[str]:
        known = self.reader.classes if isinstance(self.reader, HasAlphabet) else None
        models = set()
        for code in self.lang:
            _, letter, model = languages.LANGUAGES[code]
            if model and letter not in (known or ""):
                models.add(model)
            elif known is not None and letter not in known and not letter.isascii():
                raise UsageError(f"the reader lacks the letters of {code!r}; the shipped `net` has them")
        return sorted(models)

    def _multilingual(self, first: Reader) -> Reader:
        from textspot.recognise.multilingual import MultilingualReader

        return MultilingualReader(first, [self._weights(name) for name in self._language_models])

    def _part_identity(self, part: object, built: object) -> object:
        if not isinstance(part, Part):
            # Code can depend on anything, so without a version it is taken to be new each time.
            return (part, part.version) if is_versioned(part) else self._nonce
        # Not the factory's module, so that moving a file costs no result.
        settings = built.settings if isinstance(built, HasSettings) else None
        return type(built).__name__, part.version, settings, [*map(self.model.digest, part.files)]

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
    detector: Any, reader: Any, model: Model, lexicon: Any, correct: bool, effort: Effort, lang: Any
) -> Spotter:
    return Spotter(detector, reader, model, lexicon=lexicon, correct=correct, effort=effort, lang=lang)
