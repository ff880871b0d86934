"""Whether text is dark on light or light on dark, from its stroke widths (Ikica 2013, §4.4.3 and §4.4.4)."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from textspot.detect.swt.transform import StrokeParameters, as_grey, stroke_widths
from textspot.jit import njit

BINS = 40
# α of eq. 4.9: the weight of the thinner polarity's mean in the upper bound.
THINNER_WEIGHT = 0.33
# A profile is cut where it falls below this share of the peaks on both sides.
VALLEY = 0.6
# How far a stroke's vote carries, and how far its surroundings reach, in its own widths.
REACH = 5.0
SURROUNDINGS = 3.0
# The gaps between letters have fewer parallel edges than letters have.
STRICT = StrokeParameters(max_angle=30, contrast=15, smoothing=0.5)
_CELL = 4
_OCTAVES = 7

Block = tuple[slice, slice]


def text_polarity(image: np.ndarray, *, parameters: StrokeParameters = STRICT) -> np.ndarray:
    """Whether the text near each pixel is dark on light, by a vote of its strokes.

    Parameters
    ----------
    image : ndarray
        Grey or RGB uint8.
    parameters : StrokeParameters
        The limits on edges and rays.

    Returns
    -------
    ndarray of bool

    Examples
    --------
    >>> image = np.full((60, 60), 255, np.uint8)
    >>> image[10:50, 27:33] = 0
    >>> bool(text_polarity(image)[30, 30]), bool(text_polarity(255 - image)[30, 30])
    (True, False)
    """
    return polarity_votes(as_grey(image), *stroke_widths(image, parameters=parameters)) >= 0


def polarity_votes(grey: np.ndarray, dark: np.ndarray, light: np.ndarray) -> np.ndarray:
    """From -1 where the nearby strokes are light to 1 where they are dark.

    Letters hold a greater length of stroke than the gaps between them, and differ more from the mean
    of their surroundings. So a stroke's vote is its length times that difference squared, and it
    carries as far as a few of its widths.
    """
    height, width = grey.shape
    size = -(-width // _CELL), -(-height // _CELL)
    coarse = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    surroundings = np.array([_spread(coarse, SURROUNDINGS * 2**octave) for octave in range(_OCTAVES)])
    votes = np.zeros((*surroundings.shape, 2), np.float32)
    _add_votes(grey, dark, light, surroundings, votes)
    spread = sum(_spread(own, REACH * 2**octave) / 2 ** (octave / 2) for octave, own in enumerate(votes))
    for_dark, for_light = np.maximum(spread, 0).transpose(2, 0, 1)
    balance = (for_dark - for_light) / (for_dark + for_light + 1e-3)
    return cv2.resize(balance, None, fx=_CELL, fy=_CELL)[:height, :width]


def _spread(values: np.ndarray, reach: float) -> np.ndarray:
    side = 2 * round(reach / _CELL) + 1
    return cv2.blur(cv2.blur(values, (side, side)), (side, side))


@njit(nogil=True)
def _add_votes(
    grey: np.ndarray, dark: np.ndarray, light: np.ndarray, surroundings: np.ndarray, votes: np.ndarray
) -> None:
    for side, widths in enumerate((dark, light)):
        for y, x in np.ndindex(*grey.shape):
            width, octave = widths[y, x], 0
            if width > 0:
                while octave < _OCTAVES - 1 and width >= 2 << octave:
                    octave += 1
                row, column = y // _CELL, x // _CELL
                difference = (2 * side - 1) * (grey[y, x] - surroundings[octave, row, column])
                # A ray covers the edge pixels at both its ends.
                votes[octave, row, column, side] += max(difference, 0) ** 2 / (width + 1)


def block_polarity(dark: np.ndarray, light: np.ndarray) -> np.ndarray:
    """The paper's method: dark on light in each block whose dark strokes have the steeper histogram.

    Parameters
    ----------
    dark, light : ndarray
        The stroke widths in each polarity, as `stroke_widths` gives them.

    Returns
    -------
    ndarray of bool

    Examples
    --------
    >>> image = np.full((60, 60), 255, np.uint8)
    >>> image[10:50, 27:33] = 0
    >>> bool(block_polarity(*stroke_widths(image))[30, 30])
    True
    """
    is_dark = np.ones(dark.shape, bool)
    for block in profile_blocks((dark > 0) | (light > 0)):
        widths = [strokes[block][strokes[block] > 0] for strokes in (dark, light)]
        if all(map(len, widths)):
            bound = upper_bound(*widths)
            widths = [values[values <= bound] for values in widths]
        top = max(values.max(initial=1) for values in widths)
        is_dark[block] = _steepness(widths[0], top) >= _steepness(widths[1], top)
    return is_dark


def upper_bound(first: np.ndarray, second: np.ndarray) -> float:
    """Eq. 4.9. Wider "strokes" are mostly the space between text and the edge of its sign."""
    thinner, thicker = sorted([first.mean(), second.mean()])
    return THINNER_WEIGHT * thinner + (1 - THINNER_WEIGHT) * thicker


def profile_blocks(strokes: np.ndarray) -> Iterator[Block]:
    """Bands between the valleys of the row profile, each cut at the valleys of its column profile."""
    for top, bottom in pairwise(_cuts(strokes.sum(1), 2)):
        for left, right in pairwise(_cuts(strokes[top:bottom].sum(0), (bottom - top) / 4)):
            yield slice(top, bottom), slice(left, right)


def _cuts(profile: np.ndarray, smoothing: float) -> list[int]:
    values = cv2.GaussianBlur(profile.astype(np.float32)[None], (0, 1), max(smoothing, 1)).ravel().tolist()
    cuts, peak, valley = [0], 0.0, 0
    for index, value in enumerate(values):
        if values[valley] < VALLEY * min(peak, value):
            cuts.append(valley)
            peak = 0.0
        if value > peak:
            peak, valley = value, index
        elif value < values[valley]:
            valley = index
    return [*cuts, len(values)]


def _steepness(widths: np.ndarray, top: float) -> float:
    """The measure f of eq. 4.5."""
    counts = np.histogram(widths, BINS, (0, top))[0]
    return np.ptp(counts) / max(np.count_nonzero(counts), 1)


def text_strokes(image: np.ndarray, *, parameters: StrokeParameters = STRICT) -> np.ndarray:
    """Stroke widths in the polarity that the nearby text has.

    Parameters
    ----------
    image : ndarray
        Grey or RGB uint8.
    parameters : StrokeParameters
        The limits on edges and rays.

    Returns
    -------
    ndarray
        Pixels, and 0 off any stroke.

    Examples
    --------
    >>> image = np.full((60, 60), 255, np.uint8)
    >>> image[10:50, 27:33] = 0
    >>> [round(float(text_strokes(each)[30, 30])) for each in (image, 255 - image)]
    [6, 6]
    """
    dark, light = stroke_widths(image, parameters=parameters)
    return np.where(polarity_votes(as_grey(image), dark, light) >= 0, dark, light)
