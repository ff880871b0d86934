"""Run the network along one line: once, or in several views where it is in doubt."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from textspot import geometry
from textspot.nets import encoding
from textspot.nets.encoding import SIDE_MARGIN, STRIDE
from textspot.nets.runtime import Network
from textspot.recognise.net.ctc import Symbol, confidence, decode
from textspot.recognise.net.text_lines import TextLine
from textspot.stages import Arrays

# Wider patches are run in overlapping windows, which bounds the memory. This is about six hundred characters.
_WINDOW, _WINDOW_OVERLAP = 8192, 256
# A box too thin to hold text is not enlarged by more than this.
_MAX_ENLARGEMENT = 6

# Other views of doubtful text: its top and bottom in heights of the line, and whether as a negative.
_TEST_TIME_AUGMENTATIONS = ((-0.1, 1.02, True), (-0.02, 1.1, False), (0.05, 0.95, True))
# Columns each side of a doubtful character that those views vote on, and that they see.
_VOTED, _SEEN = 12, 24
# A line less certain than this is clutter or upside down, and other views do not save it.
_HOPELESS = 0.5


class Reading(NamedTuple):
    """`probabilities` has a row for each column of the strip `quad`, and `places` says where each lies."""

    line: TextLine
    quad: np.ndarray
    places: np.ndarray
    probabilities: np.ndarray
    symbols: list[Symbol]

    @property
    def fit(self) -> float:
        return fit_of(self.line, self.symbols)


def fit_of(line: TextLine, symbols: list[Symbol]) -> float:
    """A reading's confidence, discounted if it has far too few characters for its length."""
    inked = sum(
        length / max(height, 1e-6)
        for length, height in (geometry.size_of(word.polygon) for word in line.words)
    )
    return confidence(symbols) * min(2.2 * len(symbols) / max(inked, 1e-6), 1)


def in_windows(
    run: Callable[[np.ndarray], np.ndarray], patch: np.ndarray, stride: int, widest: int
) -> np.ndarray:
    """`run` gives a row for each `stride` columns of a patch, and sees at most `widest` at once."""
    if patch.shape[1] <= widest:
        return run(patch)
    middle, overlap = patch.shape[1] // (2 * stride), _WINDOW_OVERLAP // stride
    left = in_windows(run, patch[:, : stride * (middle + overlap)], stride, widest)
    right = in_windows(run, patch[:, stride * (middle - overlap) :], stride, widest)
    return np.concatenate([left[:middle], right[overlap:]])


class StripReader:
    def __init__(self, weights: Arrays) -> None:
        self.network = Network(weights["graph"])
        self.classes = encoding.SPECIAL_CLASSES + "".join(map(chr, weights["alphabet"]))

    def read(self, image: np.ndarray, line: TextLine, quad: np.ndarray) -> Reading:
        """`quad` is the strip that holds the line."""
        most = max(_WINDOW, _MAX_ENLARGEMENT * geometry.size_of(quad)[0])
        width = STRIDE * round(min(encoding.patch_width(quad), most) / STRIDE)
        probabilities = self._probabilities(encoding.word_patch(image, quad, width))
        start, end = quad[[0, 3]].mean(0) @ line.along, quad[[1, 2]].mean(0) @ line.along
        shares = (np.arange(0.5, width, STRIDE) - SIDE_MARGIN) / (width - 2 * SIDE_MARGIN)
        places = start + shares * (end - start)
        return Reading(line, quad, places, probabilities, decode(probabilities, self.classes, places))

    def voted(self, image: np.ndarray, reading: Reading, confident: float) -> list[Symbol]:
        """Test-time augmentation: the mean of several views, whose columns lie alike, errs less than one."""
        _, quad, places, probabilities, symbols = reading
        doubtful = [each.place for each in symbols if each.probability * each.completeness < confident]
        if not doubtful or confidence(symbols) < _HOPELESS:
            return symbols
        is_doubtful = np.zeros((len(places), 1), np.uint8)
        is_doubtful[np.searchsorted(places, doubtful).clip(max=len(places) - 1)] = 1
        voted, seen = (
            cv2.dilate(is_doubtful, np.ones((2 * reach + 1, 1), np.uint8)).ravel() > 0
            for reach in (_VOTED, _SEEN)
        )
        views, mean = [probabilities[voted]], probabilities.copy()
        for top, bottom, is_negative in _TEST_TIME_AUGMENTATIONS:
            strip = geometry.portion(quad, 0, 1, top, bottom)
            patch = encoding.word_patch(image, strip, STRIDE * len(places)).compress(seen.repeat(STRIDE), 1)
            views.append(self._probabilities(255 - patch if is_negative else patch)[voted[seen]])
        mean[voted] = np.mean(views, 0)
        return decode(mean, self.classes, places)

    def _probabilities(self, patch: np.ndarray) -> np.ndarray:
        return in_windows(self._window_probabilities, patch, STRIDE, _WINDOW)

    def _window_probabilities(self, patch: np.ndarray) -> np.ndarray:
        intensity = encoding.standardised(cv2.LUT(patch, encoding.LOG_INTENSITY))
        scores = self.network(intensity[None])[:, 0].T
        odds = np.exp(scores - scores.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)
