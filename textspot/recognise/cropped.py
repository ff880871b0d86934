"""Read an image that is one word, however the word lies in it."""

import numpy as np

from textspot import ink
from textspot.protocols import Detector, LocatedWord, Reader, SupportsCrops
from textspot.recognise.curved import read_words
from textspot.scene import Word

# A level reading as likely as this needs no second look.
_SURE = 0.95


def read_crop(detector: Detector, reader: Reader, image: np.ndarray) -> list[Word]:
    readings = [list(reader.read(image, [LocatedWord(ink.ink_box(image))]))]
    if isinstance(detector, SupportsCrops):
        for located in detector.locate_in_crop(image) if _merit(readings[0]) < _SURE else ():
            words = read_words(reader, image, [located])
            readings.append(words)
            if _merit(words) >= _SURE:
                break
    longest = max(map(_length, readings))
    # A box that misses half of the word reads the rest very surely.
    return max(readings, key=lambda words: _merit(words) * (_length(words) / max(longest, 1)) ** 2)


def _length(words: list[Word]) -> int:
    return sum(len(word.text) for word in words)


def _merit(words: list[Word]) -> float:
    """The geometric mean of the characters' probabilities, near enough."""
    return (
        float(np.prod([word.score for word in words]) ** (3 / max(_length(words), 3)))
        if _length(words)
        else 0.0
    )
