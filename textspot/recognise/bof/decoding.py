"""The best way through a word's windows: which to take as characters, and which characters."""

from collections.abc import Iterable, Sequence

import numpy as np

from textspot.jit import njit
from textspot.recognise.bof.classifier import ALPHABET
from textspot.recognise.bof.windows import Slices

Window = tuple[int, int]

# The state before a word's first character and after its last.
_EDGE = len(ALPHABET)
_FLOOR = 1e-5
_UNSEEN = 8.0
# How much the pairs of letters in the training words count against the classifier.
_CONTEXT_WEIGHT = 0.8
# In log-probability: the reward for each character, and the cost of passing over a square of solid ink
# as tall as the word.
_CHARACTER_BONUS = 0.3
_SKIP_COST = 40.0
_SLIVER = 0.1


def count_pairs(words: Iterable[str]) -> np.ndarray:
    """How much likelier each character is after each other than anywhere, as a logarithm.

    Letters are counted without their case and digits as one, and the kinds of character apart from them.
    """
    kind = np.array(
        [0 if c.isdigit() else 1 if c.isupper() else 2 if c.islower() else 3 for c in ALPHABET] + [4]
    )
    letter = np.array([0 if c.isdigit() else ALPHABET.index(c.upper()) for c in ALPHABET] + [_EDGE])
    text = [_EDGE]
    for word in words:
        text += [*(ALPHABET.index(char) for char in word if char in ALPHABET), _EDGE]

    if len(text) == 1:
        # Characters that were only ever seen alone are read alone.
        return -_UNSEEN * np.outer(kind < 4, kind < 4).astype(np.float16)

    def association(group: np.ndarray, smoothing: float) -> np.ndarray:
        counts = np.zeros((group.max() + 1,) * 2)
        np.add.at(counts, (group[text[:-1]], group[text[1:]]), 1)
        expected = np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1)
        return np.log((counts + smoothing * expected + 1) / ((1 + smoothing) * expected + 1))[
            np.ix_(group, group)
        ]

    # The classifier saw every character about as often as every other; words do not.
    seen = np.bincount(letter[text], minlength=_EDGE + 1)[letter] / np.where(kind == 0, 10, 1) + 1
    frequency = np.where(kind < 3, np.log(seen / seen[:_EDGE].mean()).clip(-2, 2), 0)
    return (association(letter, 0.1) + association(kind, 0.02) + frequency).astype(np.float16)


def best_reading(
    slices: Slices, windows: Sequence[Window], probabilities: np.ndarray, pairs: np.ndarray
) -> list[tuple[int, int]]:
    """The index of each chosen window, and of its character. `windows` are in order of their ends."""
    path, _ = _viterbi(
        *_lattice(slices, windows, probabilities[:, :_EDGE]), _CONTEXT_WEIGHT * pairs.astype(np.float64)
    )
    return [(window, char) for window, char in path.tolist()]


def align(slices: Slices, windows: Sequence[Window], probabilities: np.ndarray, text: str) -> list[int]:
    """The window of each character of a known `text`, or nothing if they cannot be matched."""
    columns = [[ALPHABET.index(case) for case in {char.upper(), char.lower()}] for char in text]
    own = np.column_stack([probabilities[:, column].max(1) for column in columns])
    # The only way on from a character is to the next one.
    steps = np.where(np.roll(np.eye(len(text) + 1), 1, axis=1), 0.0, -1e9)
    path, score = _viterbi(*_lattice(slices, windows, own), steps)
    return path[:, 0].tolist() if score > -1e8 else []


def _lattice(
    slices: Slices, windows: Sequence[Window], probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    scores = np.log(probabilities.astype(np.float64) + _FLOOR) + _CHARACTER_BONUS
    skips = _SKIP_COST * slices.ink / slices.height**2
    # A sliver at either end is often a neighbour that the box has clipped.
    for end in (0, -1):
        own = slices.piece == slices.piece[end]
        skips[own] *= _SLIVER if np.ptp(slices.boxes[own][:, [0, 2]]) < 0.3 * slices.height else 1
    return np.array(windows), scores, -0.1 - skips


@njit(nogil=True)
def _viterbi(
    windows: np.ndarray, scores: np.ndarray, skips: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, float]:
    """The state is the last character read; the last state stands for the word's edge."""
    edge = scores.shape[1]
    best = np.full((skips.size + 1, edge + 1), -1e18)
    came_by, came_from = np.full(best.shape, -1), np.zeros(best.shape, np.int64)
    best[0, edge], window = 0, 0
    for end in range(1, skips.size + 1):
        for state in range(edge + 1):
            best[end, state] = best[end - 1, state] + skips[end - 1]
        while window < len(windows) and windows[window, 1] == end - 1:
            for before in range(edge + 1):
                for state in range(edge):
                    total = best[windows[window, 0], before] + steps[before, state] + scores[window, state]
                    if total > best[end, state]:
                        best[end, state], came_by[end, state], came_from[end, state] = total, window, before
            window += 1
    finished = best[-1, :edge] + steps[:edge, edge]
    path, count, end, state = np.empty((skips.size, 2), np.int64), skips.size, skips.size, finished.argmax()
    while end > 0:
        window = came_by[end, state]
        if window < 0:
            end -= 1
        else:
            count -= 1
            path[count, 0], path[count, 1] = window, state
            end, state = windows[window, 0], came_from[end, state]
    return path[count:], finished.max()
