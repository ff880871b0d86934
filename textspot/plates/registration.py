"""Reading one row of a plate several ways, and voting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from textspot import geometry
from textspot.protocols import LocatedWord, Reader
from textspot.scene import Char, Word

# How each view's box differs from the row's, in its heights: at the ends, at the top and at the bottom.
VIEWS = (
    (0, 0, 0),
    (0.12, 0, 0),
    (0.05, 0.08, 0.08),
    (0.05, -0.06, -0.06),
    (0.05, 0.06, -0.06),
    (0.05, -0.06, 0.06),
)


def read_row(reader: Reader, rgb: np.ndarray, quad: np.ndarray, words: Sequence[Word]) -> tuple[Char, ...]:
    """The row's capitals and digits. `words` is how it has been read already."""
    length, height = geometry.size_of(quad)
    readings = [_capitals(words)]
    for ends, top, bottom in VIEWS:
        margin = ends * height / max(length, 1)
        view = geometry.portion(quad, -margin, 1 + margin, -top, 1 + bottom)
        readings.append(_capitals(reader.read(rgb, [LocatedWord(view)])))
    return _vote([reading for reading in readings if reading])


def _capitals(words: Iterable[Word]) -> list[Char]:
    chars = [char for word in words for char in word.each_char() if char.text.isalnum()]
    return [_likeliest(char, [(char.text, char.score), *char.rivals]) for char in chars]


def _likeliest(char: Char, guesses: Iterable[tuple[str, float]]) -> Char:
    chances: dict[str, float] = defaultdict(float)
    for text, chance in guesses:
        if text.isalnum():
            chances["I" if text == "l" else text.upper()[0]] += chance
    (text, score), *rivals = sorted(chances.items(), key=lambda guess: -guess[1])
    return replace(char, text=text, score=min(score, 1.0), rivals=tuple(rivals))


def _vote(readings: list[list[Char]]) -> tuple[Char, ...]:
    """First on the number of characters, then on each."""
    if not readings:
        return ()
    lengths: dict[int, float] = Counter()  # type: ignore[assignment]
    for reading in readings:
        lengths[len(reading)] += float(np.mean([char.score for char in reading])) ** 4
    length = max(lengths, key=lengths.__getitem__)
    voters = [reading for reading in readings if len(reading) == length]
    return tuple(
        _likeliest(
            column[0],
            [
                (text, chance / len(voters))
                for char in column
                for text, chance in ((char.text, char.score), *char.rivals)
            ],
        )
        for column in zip(*voters, strict=True)
    )
