"""From a reader's probabilities for each column to characters (connectionist temporal classification)."""

from dataclasses import dataclass

import numpy as np

_RIVALS = 4
_LEAST_RIVAL = 1e-3


@dataclass(frozen=True)
class Symbol:
    """A character, the middle of its columns, its probability, and the next best guesses.

    `completeness` is the probability that no character was missed between it and the next.
    """

    text: str
    column: float
    probability: float
    completeness: float
    rivals: tuple[tuple[str, float], ...]


def decode(probabilities: np.ndarray, classes: str) -> list[Symbol]:
    """The likeliest class of each column (a row of `probabilities`), less repeats and blanks (class 0)."""
    best = probabilities.argmax(1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    runs = [(start, end) for start, end in zip(starts, [*starts[1:], len(best)], strict=True) if best[start]]
    symbols = []
    for number, (start, end) in enumerate(runs):
        own = best[start]
        peak = probabilities[start + probabilities[start:end, own].argmax()]
        following = runs[number + 1][0] if number + 1 < len(runs) else len(best)
        # A blank column that leans to a neighbour only widens it: the text stays the same.
        harmless = sorted({0, own, best[min(following, len(best) - 1)]})
        blanks = [*range(start if number == 0 else 0), *range(end, following)]
        completeness = probabilities[blanks][:, harmless].sum(1).prod()
        # Likewise, a character that is spread over two columns is surer than either column says.
        around = probabilities[max(start - 1, 0) : end + 1, own]
        sure = (
            min(1 - np.prod(1 - around), peak[own] + peak[0])
            if end - start > 1 or peak[0] > 0.01
            else peak[own]
        )
        others = [other for other in np.argsort(-peak)[: _RIVALS + 2] if other not in (0, own)]
        rivals = tuple(
            (classes[other], float(peak[other])) for other in others[:_RIVALS] if peak[other] > _LEAST_RIVAL
        )
        symbols.append(
            Symbol(classes[own], (start + end) / 2, float(sure), float(min(completeness, 1)), rivals)
        )
    return symbols
