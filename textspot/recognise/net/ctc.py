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
    best = probabilities.argmax(1)
    starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
    runs = [
        (start, end)
        for start, end in zip(starts, [*starts[1:], len(best)], strict=True)
        if best[start] > _SPACE
    ]
    symbols = []
    for number, (start, end) in enumerate(runs):
        own = best[start]
        peak = probabilities[start + probabilities[start:end, own].argmax()]
        following = runs[number + 1][0] if number + 1 < len(runs) else len(best)
        # A blank column that leans to a neighbour only widens it: the text stays the same.
        harmless = list({_BLANK, _SPACE, own, best[min(following, len(best) - 1)]})
        blanks = [*range(start if number == 0 else 0), *range(end, following)]
        completeness = probabilities[blanks][:, harmless].sum(1).prod()
        # Likewise, a character that is spread over two columns is surer than either column says.
        anywhere = 1 - np.prod(1 - probabilities[max(start - 1, 0) : end + 1, own])
        others = [
            other
            for other in np.argsort(-peak)[: _ALTERNATIVES + 1]
            if other != own and peak[other] > _LEAST_ALTERNATIVE
        ]
        symbols.append(
            Symbol(
                text=classes[own],
                place=float(places[start:end].mean()),
                probability=float(min(anywhere, peak[own] + peak[_BLANK], 1)),
                alternatives=tuple(
                    (classes[other], float(peak[other])) for other in others if other >= len(SPECIAL_CLASSES)
                ),
                space=float(1 - np.prod(1 - probabilities[end:following, _SPACE])),
                completeness=float(min(completeness, 1)),
            )
        )
    return symbols


def probability(symbols: Sequence[Symbol]) -> float:
    """That these are the characters, and all of them."""
    return math.prod(symbol.probability * symbol.completeness for symbol in symbols)


def confidence(symbols: Sequence[Symbol]) -> float:
    """The geometric mean for a character, which does not hold a word's length against it."""
    return probability(symbols) ** (1 / len(symbols)) if symbols else 0.0
