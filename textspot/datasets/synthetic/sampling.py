"""Random draws that the renderer makes thousands of times a second."""

import math
from collections.abc import Sequence
from typing import TypeVar

from numpy.random import Generator

T = TypeVar("T")


def pick(rng: Generator, choices: Sequence[T]) -> T:
    # Ten times faster than `rng.choice`, which first builds an array.
    return choices[int(rng.random() * len(choices))]


def integer(rng: Generator, low: int, high: int) -> int:
    """From `low` to `high`, both included."""
    return low + int(rng.random() * (high - low + 1))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * math.exp(rng.random() * math.log(high / low))
