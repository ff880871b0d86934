"""Reader `net`: a small convolutional network that reads whole words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from textspot import geometry
from textspot.nets import conventions
from textspot.nets.conventions import SIDE_MARGIN, STRIDE, UNREADABLE
from textspot.nets.runtime import Network
from textspot.protocols import LocatedWord
from textspot.recognise.ctc import Symbol, decode
from textspot.scene import Char, Word, as_polygon
from textspot.stages import Arrays

# Wider patches are squeezed: no word is three hundred heights long.
_MAX_PATCH_WIDTH = 8192


@dataclass(frozen=True)
class ReaderSettings:
    # A reading less sure than this is tried upside down too, and that must be `turn_margin` better to win.
    sure: float = 0.8
    turn_margin: float = 0.15
    # A word is kept if the detector's score plus the reader's mean certainty per character reaches this.
    min_evidence: float = 1.4
    # Text that cannot be read is kept, with no text, if the detector's score reaches this.
    clearly_text: float = 0.93


@dataclass(frozen=True)
class _Reading:
    quad: np.ndarray
    width: int
    symbols: list[Symbol]

    @property
    def certainty(self) -> float:
        """The geometric mean over the characters, which does not hold a word's length against it."""
        return _probability(self.symbols) ** (1 / len(self.symbols)) if self.symbols else 0.0

    def fraction(self, column: float) -> float:
        return min(max((column * STRIDE - SIDE_MARGIN) / (self.width - 2 * SIDE_MARGIN), 0.0), 1.0)


class NetReader:
    def __init__(self, weights: Arrays, settings: ReaderSettings | None = None) -> None:
        self._network = Network(weights["graph"])
        self.classes = conventions.SPECIAL_CLASSES + "".join(map(chr, weights["alphabet"]))
        self.settings = settings or ReaderSettings()

    def probabilities(self, image: np.ndarray, quad: np.ndarray) -> np.ndarray:
        """For every fourth column of the word, the probability of each of `classes`, the blank first."""
        width = STRIDE * round(min(conventions.patch_width(quad), _MAX_PATCH_WIDTH) / STRIDE)
        scores = self._network(conventions.word_patch(image, quad, width)[None])[:, 0].T
        odds = np.exp(scores - scores.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)

    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        readings = [self._either_way_up(image, word.polygon) for word in words]
        readings = self._with_the_majority(image, readings)
        return [
            result
            for word, reading in zip(words, readings, strict=True)
            for result in self._words(word, reading)
        ]

    def _reading(self, image: np.ndarray, quad: np.ndarray) -> _Reading:
        probabilities = self.probabilities(image, quad)
        return _Reading(quad, STRIDE * len(probabilities), decode(probabilities, self.classes))

    def _either_way_up(self, image: np.ndarray, quad: np.ndarray) -> _Reading:
        reading = self._reading(image, quad)
        if reading.certainty >= self.settings.sure:
            return reading
        turned = self._reading(image, geometry.turned_over(quad))
        return (
            turned if turned.certainty > max(reading.certainty + self.settings.turn_margin, 0.7) else reading
        )

    def _with_the_majority(self, image: np.ndarray, readings: list[_Reading]) -> list[_Reading]:
        """Words such as NO and 96 read well both ways up: they follow the rest of the text."""
        headings = np.array([geometry.direction(reading.quad) for reading in readings]).reshape(-1, 2)
        votes = np.array([len(reading.symbols) * reading.certainty for reading in readings])
        # With nothing else to go by, text is upright.
        majority = votes @ headings + [3.0, 0.0]
        settled = []
        for reading, heading, vote in zip(readings, headings, votes, strict=True):
            if heading @ majority - vote < -0.7 * math.hypot(*(majority - vote * heading)):
                turned = self._reading(image, geometry.turned_over(reading.quad))
                reading = turned if turned.certainty >= reading.certainty - 0.1 else reading
            settled.append(reading)
        return settled

    def _words(self, located: LocatedWord, reading: _Reading) -> list[Word]:
        settings = self.settings
        evidence = located.score + reading.certainty >= settings.min_evidence
        foreign = 2 * sum(symbol.text == UNREADABLE for symbol in reading.symbols) > len(reading.symbols)
        if foreign or not evidence:
            kept = evidence or located.score >= settings.clearly_text
            return [
                Word(
                    text="",
                    polygon=as_polygon(reading.quad),
                    score=0.5 * located.score,
                    glyphs=located.glyphs,
                )
            ] * kept

        middles = [(before.column + after.column) / 2 for before, after in pairwise(reading.symbols)]
        edges = [0.0, *map(reading.fraction, middles), 1.0]
        spans = zip(reading.symbols, pairwise(edges), strict=True)
        runs = [
            list(run)
            for is_gap, run in groupby(spans, lambda span: span[0].text in " " + UNREADABLE)
            if not is_gap
        ]
        return [
            Word(
                text="".join(symbol.text for symbol, _ in run),
                polygon=as_polygon(geometry.portion(reading.quad, run[0][1][0], run[-1][1][1])),
                score=located.score * _probability([symbol for symbol, _ in run]),
                chars=tuple(_char(reading.quad, symbol, span) for symbol, span in run),
                glyphs=located.glyphs if len(runs) == 1 else (),
            )
            for run in runs
        ]


def _probability(symbols: Sequence[Symbol]) -> float:
    return math.prod(symbol.probability * symbol.completeness for symbol in symbols)


def _char(quad: np.ndarray, symbol: Symbol, span: tuple[float, float]) -> Char:
    rivals = tuple(rival for rival in symbol.rivals if rival[0] not in conventions.SPECIAL_CLASSES)
    return Char(
        text=symbol.text,
        polygon=as_polygon(geometry.portion(quad, *span)),
        score=symbol.probability,
        rivals=rivals,
    )
