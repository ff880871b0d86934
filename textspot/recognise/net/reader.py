"""Read each run the right way up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from textspot import geometry
from textspot.nets import conventions
from textspot.nets.conventions import SIDE_MARGIN, STRIDE
from textspot.nets.runtime import Network
from textspot.protocols import LocatedWord
from textspot.recognise.net.ctc import Symbol, certainty, decode
from textspot.recognise.net.runs import Run, straight_runs
from textspot.recognise.net.words import WordRules, words_of
from textspot.scene import Word
from textspot.stages import Arrays

# Wider patches are squeezed, which bounds the memory. This is a line of about six hundred characters.
_MAX_PATCH_WIDTH = 8192

_Reading = tuple[Run, list[Symbol]]


@dataclass(frozen=True)
class ReaderSettings:
    # A run less certain than this is tried upside down too, which must be `turn_margin` better to win.
    sure_way_up: float = 0.8
    turn_margin: float = 0.15
    # Heights added at each end of a run, where a detector's box may stop short of a full stop or bracket.
    # Prose ends in such marks far more often than a word on a sign does.
    spare: float = 0.05
    spare_in_prose: float = 0.18
    words: WordRules = field(default_factory=WordRules)


class NetReader:
    def __init__(self, weights: Arrays, settings: ReaderSettings | None = None) -> None:
        self._network = Network(weights["graph"])
        self.classes = conventions.SPECIAL_CLASSES + "".join(map(chr, weights["alphabet"]))
        self.settings = settings or ReaderSettings()

    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        readings = [self._either_way_up(image, run) for run in straight_runs(words)]
        return [
            word
            for run, symbols in self._with_the_majority(image, readings)
            for word in words_of(run, symbols, self.settings.words)
        ]

    def _reading(self, image: np.ndarray, run: Run) -> _Reading:
        length, height = geometry.size_of(run.quad)
        spare = self.settings.spare_in_prose if len(run.words) > 3 else self.settings.spare
        spare *= height / max(length, height, 1e-6)
        quad = geometry.portion(run.quad, -spare, 1 + spare)
        width = STRIDE * round(min(conventions.patch_width(quad), _MAX_PATCH_WIDTH) / STRIDE)
        light = cv2.LUT(conventions.word_patch(image, quad, width), conventions.LOG_LIGHT)
        scores = self._network(conventions.standardised(light)[None])[:, 0].T
        odds = np.exp(scores - scores.max(1, keepdims=True))
        start, end = quad[[0, 3]].mean(0) @ run.along, quad[[1, 2]].mean(0) @ run.along
        shares = (np.arange(0.5, width, STRIDE) - SIDE_MARGIN) / (width - 2 * SIDE_MARGIN)
        return run, decode(odds / odds.sum(1, keepdims=True), self.classes, start + shares * (end - start))

    def _either_way_up(self, image: np.ndarray, run: Run) -> _Reading:
        reading = self._reading(image, run)
        if (fit := _fit(reading)) >= self.settings.sure_way_up or max(word.score for word in run.words) < 0.5:
            return reading
        turned = self._reading(image, run.turned_over())
        return turned if _fit(turned) > max(fit + self.settings.turn_margin, 0.7) else reading

    def _with_the_majority(self, image: np.ndarray, readings: list[_Reading]) -> list[_Reading]:
        """Words such as NO and 96 read well both ways up: they follow the rest of the text."""
        votes = [len(symbols) * certainty(symbols) * run.along for run, symbols in readings]
        # With nothing else to go by, text is upright.
        majority = sum(votes, np.array([3.0, 0.0]))
        settled = []
        for reading, vote in zip(readings, votes, strict=True):
            others = majority - vote
            if reading[0].along @ others < -0.7 * math.hypot(*others):
                turned = self._reading(image, reading[0].turned_over())
                reading = turned if _fit(turned) >= _fit(reading) - 0.1 else reading
            settled.append(reading)
        return settled


def _fit(reading: _Reading) -> float:
    """A reading's certainty, discounted if it has far too few characters for its length."""
    run, symbols = reading
    inked = sum(
        length / max(height, 1e-6)
        for length, height in (geometry.size_of(word.polygon) for word in run.words)
    )
    return certainty(symbols) * min(2.2 * len(symbols) / max(inked, 1e-6), 1)
