"""Recognition by a PP-OCR network, which reads a whole line with CTC as our own does."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from textspot import geometry, writing
from textspot.nets.encoding import SPECIAL_CLASSES
from textspot.nets.runtime import Network
from textspot.protocols import LocatedWord
from textspot.recognise.net import ctc
from textspot.recognise.net.ctc import Symbol
from textspot.recognise.net.respelling import respelt
from textspot.recognise.net.strips import fit_of, in_windows
from textspot.recognise.net.text_lines import TextLine, text_lines
from textspot.recognise.net.word_splitting import WordRules, words_of
from textspot.scene import Word
from textspot.stages import Arrays

# Input pixels for each column of the output.
_STRIDE = 8
# The network attends to the whole strip, and was trained on none wider than this.
_WINDOW = 3200
# A box too thin to hold text is not enlarged by more than this.
_MAX_ENLARGEMENT = 10
_LEAST_PROBABILITY = 1e-3
_WORD_RULES = WordRules(space_between=0.2, min_evidence=1.6, min_confidence=0.5)
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


@dataclass(frozen=True)
class PpOcrReaderSettings:
    # Heights added at each end of a line, and above and below it: the network learnt from loose boxes.
    spare: float = 0.3
    margin: float = 0.2
    # A line less certain than this is tried upside down too, which must be `turn_margin` better to win.
    confident_way_up: float = 0.8
    turn_margin: float = 0.15
    words: WordRules = _WORD_RULES


class PpOcrReader:
    def __init__(self, weights: Arrays, settings: PpOcrReaderSettings | None = None) -> None:
        self._graph, self._height, self._alphabet = (
            weights["graph"],
            int(weights["height"]),
            weights["alphabet"],
        )
        self.classes = "".join(self._alphabet)
        self.settings = settings or PpOcrReaderSettings()

    @cached_property
    def _network(self) -> Network:
        """Loaded late, since a second reader may never be asked."""
        return Network(self._graph)

    def high_recall(self) -> Self:
        """The same network, guessing at whatever it is shown, for a caller that checks each reading."""
        clone = copy.copy(self)
        clone._network = self._network
        clone.settings = replace(self.settings, words=replace(self.settings.words, min_confidence=0))
        return clone

    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        readings = [self.best_reading(image, line) for line in text_lines(words)]
        return [word for line in self.words_of(readings) for word in line]

    def words_of(self, readings: Sequence[tuple[TextLine, list[Symbol]]]) -> list[list[Word]]:
        return [list(map(_in_logical_order, line)) for line in words_of(readings, self.settings.words)]

    def best_reading(self, image: np.ndarray, line: TextLine) -> tuple[TextLine, list[Symbol]]:
        symbols = self.symbols(image, line)
        if (fit := fit_of(line, symbols)) < self.settings.confident_way_up:
            turned = line.turned_over()
            others = self.symbols(image, turned)
            if fit_of(turned, others) > max(fit + self.settings.turn_margin, 0.7):
                return turned, others
        return line, symbols

    def symbols(self, image: np.ndarray, line: TextLine) -> list[Symbol]:
        """The line's characters, from its left."""
        length, height = np.maximum(geometry.size_of(line.quad), 1)
        spare, margin = self.settings.spare * height / length, self.settings.margin
        quad = geometry.portion(line.quad, -spare, 1 + spare, -margin, 1 + margin)
        scale = min(self._height / (height * (1 + 2 * margin)), _MAX_ENLARGEMENT)
        columns = max(round(scale * length * (1 + 2 * spare) / _STRIDE), 4)
        strip = geometry.rectify(image, quad, _STRIDE * columns, self._height)
        probabilities = in_windows(self._probabilities, strip, _STRIDE, _WINDOW)
        # Of thousands of characters, a line hints at a few.
        hinted = np.flatnonzero(probabilities[:, 1:-1].max(0) > _LEAST_PROBABILITY)
        special = np.pad(probabilities[:, [0, -1]], ((0, 0), (0, len(SPECIAL_CLASSES) - 2)))
        start, end = quad[[0, 3]].mean(0) @ line.along, quad[[1, 2]].mean(0) @ line.along
        places = start + (np.arange(len(probabilities)) + 0.5) / len(probabilities) * (end - start)
        classes = [*SPECIAL_CLASSES, *self._alphabet[hinted].tolist()]
        symbols = ctc.decode(np.hstack([special, probabilities[:, 1 + hinted]]), classes, places)
        return [symbol for symbol in symbols if not symbol.text.isspace()]

    def _probabilities(self, strip: np.ndarray) -> np.ndarray:
        return self._network(strip.transpose(2, 0, 1)[::-1] / np.float32(127.5) - 1)


def _in_logical_order(word: Word) -> Word:
    order = writing.logical_order([char.text for char in word.chars], within_word=True)
    if order == sorted(order):
        return word
    # In text that runs leftwards, a bracket that opens is drawn like one that closes.
    chars = (word.chars[index] for index in order)
    return respelt(word, [replace(char, text=char.text.translate(_MIRRORED)) for char in chars])
