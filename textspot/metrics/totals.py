"""Counts per image, and the score and bootstrap interval that they add up to."""

import hashlib
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

RESAMPLES = 1000
CONFIDENCE = 0.95

Measure = Literal["precision", "recall", "hmean", "results_per_image"]
MEASURES: tuple[Measure, ...] = ("precision", "recall", "hmean", "results_per_image")


class MatchCounts(NamedTuple):
    """One image: the credit that its labels earned and their number, and the same for its results."""

    recalled: float
    labels: float
    correct: float
    results: float

    @property
    def recall(self) -> float:
        return self.recalled / self.labels if self.labels else 1.0

    @property
    def precision(self) -> float:
        return self.correct / self.results if self.results else float(not self.labels)

    @property
    def hmean(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


@dataclass(frozen=True)
class Score:
    """`intervals` holds each measure's 95% bootstrap interval over images."""

    precision: float
    recall: float
    hmean: float
    results_per_image: float
    images: int
    labels: float
    intervals: dict[Measure, tuple[float, float]]

    def to_record(self) -> dict[str, Any]:
        return asdict(self)


class Totals:
    """Running sums over images, in constant memory.

    This is the Poisson bootstrap: each resample counts each image a Poisson(1) number of times. The
    counts are seeded by the image's name, so the order and batching of images change nothing.
    """

    def __init__(self) -> None:
        self._sums = np.zeros((1 + RESAMPLES, 8))

    def add(self, name: str, tally: MatchCounts) -> None:
        self._sums += np.outer(_weights(name), [*tally, tally.precision, tally.recall, tally.hmean, 1])

    def score(self, *, averaged: bool = False) -> Score:
        """Divide the sums or, if `averaged`, take the mean of the images' own scores."""
        recalled, labels, correct, results, *ratios, images = self._sums.T
        if averaged:
            precision, recall, hmean = (_ratio(ratio, images) for ratio in ratios)
        else:
            precision, recall = _ratio(correct, results), _ratio(recalled, labels)
            hmean = _ratio(2 * precision * recall, precision + recall)
        measures = np.array([precision, recall, hmean, _ratio(results, images)])
        drawn = measures[:, images > 0] if images[0] else measures
        bounds = np.quantile(drawn, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1).T.tolist()
        return Score(
            **dict(zip(MEASURES, measures[:, 0].tolist(), strict=True)),
            images=int(images[0]),
            labels=float(labels[0]),
            intervals={measure: (low, high) for measure, (low, high) in zip(MEASURES, bounds, strict=True)},
        )


@lru_cache(maxsize=64)
def _weights(name: str) -> np.ndarray:
    seed = hashlib.sha256(name.encode(errors="replace")).digest()[:8]
    return np.append(1.0, np.random.default_rng(int.from_bytes(seed)).poisson(1, RESAMPLES))


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)
