"""The probability of each character in a patch."""

import string

import numpy as np

from textspot.recognise.bof import bag
from textspot.recognise.bof.svm import Svm
from textspot.stages import Arrays

ALPHABET = string.digits + string.ascii_uppercase + string.ascii_lowercase + ".,-'&!?:/()£$%"
# The class of clutter, of part of a character and of two together.
NOT_A_CHARACTER = len(ALPHABET)
_SAME_IN_BOTH_CASES = "cikopsuvwxyz"
_SHAPE_WEIGHT = 0.45
# Features are whole numbers, this many to the unit, so that support vectors take a byte each.
UNIT = 160
_CHUNK = 256


def class_table(classes: int) -> np.ndarray:
    """The class that stands for each character. With 49, look-alike cases share one, and 0 joins O."""
    merged = {char: char.upper() for char in _SAME_IN_BOTH_CASES} | {"0": "O"} if classes == 49 else {}
    return np.array(
        [*(ALPHABET.index(merged.get(char, char)) for char in ALPHABET), NOT_A_CHARACTER], np.int16
    )


def project(histograms: np.ndarray, shapes: np.ndarray, projection: Arrays) -> np.ndarray:
    """The SVM's input: the histograms' principal components, and the window's shape."""
    components = (
        histograms.astype(np.float32) @ projection["axes"] * projection["scales"] - projection["centre"]
    )
    return np.clip(np.rint(UNIT * np.column_stack([components, _SHAPE_WEIGHT * shapes])), -127, 127).astype(
        np.int8
    )


class CharacterClassifier:
    def __init__(self, weights: Arrays) -> None:
        self._vocabulary = weights["vocabulary"].astype(np.float32)
        self._projection = {name: weights[name].astype(np.float32) for name in ("axes", "scales", "centre")}
        self._svm, self._sharpness = Svm(weights), float(weights["sharpness"][0])
        self._spread = (self._svm.classes[:, None] == weights["class_table"]).astype(np.float32)

    def probabilities(self, described: Arrays, shapes: np.ndarray) -> np.ndarray:
        """A column for each character and one for none. The characters of a class share its value."""
        probabilities = []
        for start in range(0, len(shapes), _CHUNK):
            rows = slice(start, start + _CHUNK)
            histograms = bag.histograms({name: described[name][rows] for name in described}, self._vocabulary)
            features = project(histograms, shapes[rows], self._projection)
            probabilities.append(self._svm.coupled(self._svm.decision_function(features), self._sharpness))
        return np.concatenate(probabilities) @ self._spread
