"""Our reader, with PP-OCR's second opinion on the words that it doubts."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from textspot.effort import Effort
from textspot.protocols import LocatedWord
from textspot.recognise.net import NetReader, ctc
from textspot.recognise.net.text_lines import TextLine
from textspot.recognise.ppocr import PpOcrReader
from textspot.scene import Word
from textspot.stages import Arrays
from textspot.writing import is_other_script


@dataclass(frozen=True)
class CascadeSettings:
    # A word with a lower score gets a second opinion.
    doubtful: float = 0.7
    # The confidence that the second opinion needs to replace a reading, and to fill a blank.
    to_replace: float = 0.8
    to_fill: float = 0.9
    # Its probability must also be this many times the word's score.
    advantage: float = 1.1
    # A word with a lower score is left blank if the second reader cannot make it out either.
    guess: float = 0.3
    # No second opinion scores more, since the first reader did not share it.
    best_score: float = 0.85


class CascadeReader:
    marks_foreign = True

    def __init__(self, weights: Arrays, pretrained: Arrays) -> None:
        self._first, self._second = NetReader(weights), PpOcrReader(pretrained)
        self._rules = CascadeSettings()
        self.classes = self._first.classes

    @property
    def settings(self) -> object:
        return self._rules, self._first.settings, self._second.settings

    def with_effort(self, effort: Effort) -> Self:
        return self._with(self._first.with_effort(effort))

    def high_recall(self) -> Self:
        return self._with(self._first.high_recall())

    def _with(self, first: NetReader) -> Self:
        clone = copy.copy(self)
        clone._first = first
        return clone

    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        return [each for word in self._first.read(image, words) for each in self._reconsidered(image, word)]

    def _is_doubtful(self, word: Word) -> bool:
        # PP-OCR has no Cyrillic, and would give Latin look-alikes.
        is_beyond = word.foreign or any(char not in self._second.classes for char in word.text)
        return word.score < self._rules.doubtful and not is_beyond

    def _reconsidered(self, image: np.ndarray, word: Word) -> list[Word]:
        if not self._is_doubtful(word):
            return [word]
        rules = self._rules
        line = TextLine((LocatedWord(np.array(word.polygon, np.float32), rules.best_score, word.glyphs),))
        symbols = self._second.symbols(image, line)
        text = "".join(symbol.text for symbol in symbols)
        if is_other_script(text) or ctc.confidence(symbols) < (
            rules.to_replace if word.text else rules.to_fill
        ):
            is_guess = word.score < rules.guess and text != word.text
            return [replace(word, text="", chars=()) if is_guess else word]
        if word.text and ctc.probability(symbols) < rules.advantage * word.score:
            return [word]
        return self._second.words_of([(line, symbols)])[0] or [word]
