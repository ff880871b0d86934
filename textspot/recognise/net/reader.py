"""Read each line the right way up, and read again where it is doubtful."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from textspot import geometry
from textspot.effort import Effort
from textspot.protocols import LocatedWord, with_settings
from textspot.recognise.net.accents import in_one_language
from textspot.recognise.net.ctc import Symbol, confidence
from textspot.recognise.net.marks import with_leading_mark, with_underscores
from textspot.recognise.net.scripts import Scripts
from textspot.recognise.net.stacks import with_stacks
from textspot.recognise.net.strips import Reading, StripReader, fit_of
from textspot.recognise.net.text_lines import TextLine, text_lines
from textspot.recognise.net.word_forms import in_usual_form
from textspot.recognise.net.word_splitting import WordRules, words_of
from textspot.scene import Word
from textspot.stages import Arrays

_CONFIDENT_CHARACTER: dict[Effort, float] = {"fast": 0.0, "normal": 0.8, "thorough": 0.95}


@dataclass(frozen=True)
class ReaderSettings:
    # A line less certain than this is tried upside down too, which must be `turn_margin` better to win.
    confident_way_up: float = 0.8
    turn_margin: float = 0.15
    # A sloping line less certain than this is tried with plumb sides.
    confident_slant: float = 0.95
    # A word less certain than this is tried alone, which must be `word_margin` better to win.
    confident_word: float = 0.85
    word_margin: float = 0.05
    # Heights added at each end of a line, where a detector's box may stop short of a full stop or bracket.
    # Prose ends in such marks far more often than a word on a sign does.
    spare: float = 0.05
    spare_in_prose: float = 0.18
    # A character less likely than this gets the other views.
    confident_character: float = _CONFIDENT_CHARACTER["normal"]
    # Against a word of mixed capitals, small letters and digits, as a natural logarithm.
    oddity: float = 1.5
    words: WordRules = field(default_factory=WordRules)


class NetReader:
    marks_foreign = True

    def __init__(self, weights: Arrays, settings: ReaderSettings | None = None) -> None:
        self._strips = StripReader(weights)
        self.classes = self._strips.classes
        self.settings = settings or ReaderSettings()
        self._scripts = Scripts(self.classes)

    def with_effort(self, effort: Effort) -> Self:
        return with_settings(self, replace(self.settings, confident_character=_CONFIDENT_CHARACTER[effort]))

    def high_recall(self) -> Self:
        """The same network, guessing at whatever it is shown, for a caller that checks each reading."""
        words = replace(self.settings.words, min_confidence=0)
        return with_settings(self, replace(self.settings, oddity=0, words=words))

    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        lines = list(map(in_one_language, words_of(self._symbols(image, words), self.settings.words)))
        return [in_usual_form(word, self.settings.oddity) for word in self._scripts.settle(lines)]

    def _symbols(
        self, image: np.ndarray, words: Sequence[LocatedWord]
    ) -> list[tuple[TextLine, list[Symbol]]]:
        readings = self._with_the_majority(
            image, [self._best_reading(image, line) for line in text_lines(words)]
        )
        marked = (
            with_underscores(self._strips, image, with_leading_mark(self._strips, image, reading))
            for reading in with_stacks(self._strips, image, readings)
        )
        return [(reading.line, self._with_words_alone(image, reading)) for reading in marked]

    def _reading(self, image: np.ndarray, line: TextLine, *, is_plumb: bool = False) -> Reading:
        length, height = geometry.size_of(line.quad)
        spare = self.settings.spare_in_prose if len(line.words) > 3 else self.settings.spare
        spare *= height / max(length, height, 1e-6)
        quad = geometry.portion(line.quad, -spare, 1 + spare)
        quad = geometry.with_plumb_sides(quad) if is_plumb else quad
        return self._strips.read(image, line, quad)

    def _voted(self, image: np.ndarray, reading: Reading) -> list[Symbol]:
        return self._strips.voted(image, reading, self.settings.confident_character)

    def _with_words_alone(self, image: np.ndarray, reading: Reading) -> list[Symbol]:
        """A word may fit its line's strip badly, on a curve or in perspective, and its own box well."""
        line, symbols = reading.line, self._voted(image, reading)
        if len(line.words) == 1:
            return symbols
        by_word: list[list[Symbol]] = [[] for _ in line.words]
        for symbol, owner in zip(symbols, line.words_at([each.place for each in symbols]), strict=True):
            by_word[owner].append(symbol)
        for word, own in zip(line.words, by_word, strict=True):
            alone = TextLine((word,))
            fit = fit_of(alone, own)
            if fit < self.settings.confident_word and word.score > 0.5:
                again = self._voted(image, self._upright_reading(image, alone))
                if fit_of(alone, again) > fit + self.settings.word_margin:
                    cosine = alone.along @ line.along
                    offset = word.polygon.mean(0) @ (line.along - cosine * alone.along)
                    again[-1] = replace(again[-1], space=own[-1].space if own else 1.0)
                    own[:] = [replace(each, place=cosine * each.place + offset) for each in again]
        return [symbol for own in by_word for symbol in own]

    def _upright_reading(self, image: np.ndarray, line: TextLine) -> Reading:
        """A sign seen from the side slopes, but its letters stay plumb."""
        reading = self._reading(image, line)
        if reading.fit < self.settings.confident_slant and 4 < abs(geometry.angle_of(line.quad)) < 55:
            return max(reading, self._reading(image, line, is_plumb=True), key=lambda each: each.fit)
        return reading

    def _best_reading(self, image: np.ndarray, line: TextLine) -> Reading:
        reading = self._upright_reading(image, line)
        if (fit := reading.fit) >= self.settings.confident_way_up or max(
            word.score for word in line.words
        ) < 0.5:
            return reading
        turned = self._reading(image, line.turned_over())
        return turned if turned.fit > max(fit + self.settings.turn_margin, 0.7) else reading

    def _with_the_majority(self, image: np.ndarray, readings: list[Reading]) -> list[Reading]:
        """Words such as NO and 96 read well both ways up: they follow the rest of the text."""
        votes = [len(each.symbols) * confidence(each.symbols) * each.line.along for each in readings]
        # With nothing else to go by, text is upright.
        majority = sum(votes, np.array([3.0, 0.0]))
        settled = []
        for reading, vote in zip(readings, votes, strict=True):
            others = majority - vote
            if reading.line.along @ others < -0.7 * math.hypot(*others):
                turned = self._reading(image, reading.line.turned_over())
                is_marks = not any(symbol.text.isalnum() for symbol in reading.symbols)
                reading = turned if turned.fit >= reading.fit - (0.5 if is_marks else 0.1) else reading
            settled.append(reading)
        return settled
