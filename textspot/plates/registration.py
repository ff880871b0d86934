"""Reading a plate's rows several ways, and voting."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from textspot import geometry
from textspot.plates.closeup import CloseUp
from textspot.plates.rows import Candidate
from textspot.protocols import LocatedWord, Reader
from textspot.recognise.homoglyphs import homoglyphs
from textspot.scene import Char

# Each view's widening, and how much of the row's height it leaves out at the top and at the bottom.
VIEWS = ((1.0, 0.04), (1.0, 0.1), (1.3, 0.0), (1.6, 0.04))
# A first or last character that is less confident than this, over the others, is none.
BADGE_AT_START, BADGE_AT_END = 0.65, 0.5
# Screws pass for accents, so an accent stays only if it is this confident.
MIN_ACCENT_CONFIDENCE = 0.97


def read_registration(reader: Reader, rgb: np.ndarray, passes: Sequence[Candidate]) -> tuple[Char, ...]:
    """The capitals and digits of a plate that was found in each of `passes`."""
    readings = []
    for found in passes:
        for view in VIEWS:
            rows = [_read_row(reader, rgb, quad, *view) for quad in found.quads]
            if all(rows):
                readings.append([char for row in rows for char in row])
    return tuple(map(_without_doubtful_accent, _vote(readings))) if readings else ()


def _read_row(reader: Reader, rgb: np.ndarray, quad: np.ndarray, stretch: float, trim: float) -> list[Char]:
    row = geometry.portion(quad, 0, 1, trim, 1 - trim)
    view = CloseUp(rgb, row, geometry.size_of(row)[1], 32, (0.5, 0.4), stretch)
    words = reader.read(view.rgb, [LocatedWord(view.quad)])
    upright = [word for word in words if abs(geometry.angle_of(word.polygon)) < 90]
    chars = [view.char_in_photo(char) for word in upright for char in word.each_char() if char.text.isalnum()]
    return [_likeliest(char, [(char.text, char.score), *char.alternatives]) for char in chars]


def without_badges(chars: Sequence[Char]) -> tuple[Char, ...]:
    """Drop what the views could not agree on at either end: a coat of arms, a band or the plate's edge."""
    if len(chars) < 5:
        return tuple(chars)
    usual = float(np.median([confidence(char) for char in chars[1:-1]]))
    start = int(confidence(chars[0]) < BADGE_AT_START * usual)
    end = len(chars) - int(confidence(chars[-1]) < BADGE_AT_END * usual)
    return tuple(chars[start:end])


def confidence(char: Char) -> float:
    """Doubt between O and 0, or I and 1, is no doubt that there is a character."""
    return char.score + sum(
        probability for text, probability in char.alternatives if text in homoglyphs(char.text)
    )


def _likeliest(char: Char, guesses: Iterable[tuple[str, float]]) -> Char:
    probabilities: dict[str, float] = defaultdict(float)
    for text, probability in guesses:
        if text.isalnum():
            probabilities["I" if text == "l" else text.upper()[0]] += probability
    (text, score), *alternatives = sorted(probabilities.items(), key=lambda guess: -guess[1])
    return replace(char, text=text, score=min(score, 1.0), alternatives=tuple(alternatives))


def _vote(readings: list[list[Char]]) -> list[Char]:
    """First on the number of characters, then on each."""
    lengths: dict[int, float] = defaultdict(float)
    for reading in readings:
        lengths[len(reading)] += math.prod(char.score for char in reading)
    length = max(lengths, key=lengths.__getitem__)
    voters = [reading for reading in readings if len(reading) == length]
    voted = []
    for column in zip(*voters, strict=True):
        guesses = [guess for char in column for guess in ((char.text, char.score), *char.alternatives)]
        voted.append(
            _likeliest(column[0], [(text, probability / len(voters)) for text, probability in guesses])
        )
    return voted


def _without_doubtful_accent(char: Char) -> Char:
    if char.score >= MIN_ACCENT_CONFIDENCE:
        return char
    guesses = ((char.text, char.score), *char.alternatives)
    return _likeliest(
        char, [(unicodedata.normalize("NFD", text)[0], probability) for text, probability in guesses]
    )
