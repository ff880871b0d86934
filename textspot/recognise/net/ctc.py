"""From the probabilities of each column to characters (connectionist temporal classification)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textspot.nets.encoding import SPECIAL_CLASSES

_BLANK, _SPACE = 0, 1
_ALTERNATIVES = 4
_LEAST_ALTERNATIVE = 1e-3


@dataclass(frozen=True)
class Symbol:
    """A character, where it is, how likely it is, and the next best guesses."""

    text: str
    place: float
    probability: float
    alternatives: tuple[tuple[str, float], ...]
    # The probabilities that a space follows, and that no other character was missed before the next.
    space: float
    completeness: float


def decode(probabilities: np.ndarray, classes: Sequence[str], places: np.ndarray) -> list[Symbol]:
    """The likeliest class of each column (a row of `probabilities`), less repeats, blanks and spaces."""
    best, columns = probabilities.argmax(1), np.arange(len(probabilities))
    is_inked = best > _SPACE
    is_start = is_inked & (best != np.append(-1, best[:-1]))
    if not len(starts := is_start.nonzero()[0]):
        return []
    # Each column goes with the last character to start, and those before the first go with that.
    owners = np.maximum(is_start.cumsum() - 1, 0)
    own, widths = best[starts], np.bincount(owners, is_inked).astype(int)
    for_own, blank, space = probabilities[columns, own[owners]], *probabilities[:, [_BLANK, _SPACE]].T
    firsts = np.append(0, starts[1:])

    def product(factors: np.ndarray, among: np.ndarray) -> np.ndarray:
        return np.multiply.reduceat(np.where(among, factors, 1), firsts)

    # A blank column that leans to a neighbour only widens it: the text stays the same.
    following = np.append(own[1:], own[-1])
    for_next = probabilities[columns, following[owners]] * (following != own)[owners]
    completeness = product(blank + space + for_own + for_next, ~is_inked)
    # Likewise, a character that is spread over two columns is surer than either column says.
    nowhere = product(1 - for_own, is_inked)
    for beside in (starts - 1, starts + widths):
        inside = beside.clip(0, len(best) - 1)
        nowhere *= 1 - probabilities[inside, own] * (inside == beside)
    peaks = np.lexsort((-for_own * is_inked, owners))[firsts]
    fields = (
        np.bincount(owners, places * is_inked) / widths,
        np.minimum(np.minimum(1 - nowhere, for_own[peaks] + blank[peaks]), 1),
        1 - product(1 - space, ~is_inked & (columns > starts[0])),
        np.minimum(completeness, 1),
    )
    rows = zip(
        own.tolist(), _alternatives(probabilities[peaks], classes), np.transpose(fields).tolist(), strict=True
    )
    return [
        Symbol(classes[number], place, probability, alternatives, space, completeness)
        for number, alternatives, (place, probability, space, completeness) in rows
    ]


def _alternatives(peaks: np.ndarray, classes: Sequence[str]) -> list[tuple[tuple[str, float], ...]]:
    """For each row, the characters that come after its likeliest class."""
    ranked: list[list[tuple[int, float]]] = [[] for _ in peaks]
    rows, numbers = (peaks > _LEAST_ALTERNATIVE).nonzero()
    found = zip(rows.tolist(), numbers.tolist(), peaks[rows, numbers].tolist(), strict=True)
    for row, number, probability in sorted(found, key=lambda each: -each[2]):
        ranked[row].append((number, probability))
    special = len(SPECIAL_CLASSES)
    return [
        tuple([(classes[number], each) for number, each in row[1 : _ALTERNATIVES + 1] if number >= special])
        for row in ranked
    ]


def probability(symbols: Sequence[Symbol]) -> float:
    """That these are the characters, and all of them."""
    return math.prod(symbol.probability * symbol.completeness for symbol in symbols)


def confidence(symbols: Sequence[Symbol]) -> float:
    """The geometric mean for a character, which does not hold a word's length against it."""
    return probability(symbols) ** (1 / len(symbols)) if symbols else 0.0
