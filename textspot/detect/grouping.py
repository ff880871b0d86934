"""From measured regions to scored words, by four classifiers in turn. Training stops part of the way."""

from collections.abc import Mapping
from functools import cached_property

import cv2
import numpy as np

from textspot.detect import lines, pairs
from textspot.detect.boosting import Trees, probability
from textspot.detect.words import Placed, Runs
from textspot.stages import Arrays

CLASSIFIERS = ("characters", "pairs", "gaps", "words")

# Log-odds. They are generous, since the classifier of words and then the reader have the last say.
MIN_SEED_SCORE = -1.0
MIN_LINK_SCORE = -0.5
MIN_WORD_SCORE = -1.0
# A word gives way to a better one that covers this share of the smaller of the two.
_MAX_SHARED = 0.4


class Grouping:
    """Each property is computed when first asked for, and needs only the classifiers before it."""

    def __init__(self, regions: Arrays, classifiers: Mapping[str, Trees]) -> None:
        self.regions, self.classifiers = regions, classifiers
        self.outline = regions["outline"].astype(np.float32)

    @cached_property
    def score(self) -> np.ndarray:
        return self.classifiers["characters"].log_odds(self.regions["features"])

    @cached_property
    def _distinct(self) -> np.ndarray:
        return pairs.distinct(self.outline, self.regions["traits"], self.score)

    @cached_property
    def seeds(self) -> np.ndarray:
        """A mask of the regions that pass as characters on their own."""
        seeds = np.zeros(len(self.score), bool)
        seeds[self._distinct] = self.score[self._distinct] > MIN_SEED_SCORE
        return seeds

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of regions, and their features."""
        chosen = self._distinct
        found, features = pairs.neighbours(
            self.outline[chosen], self.regions["traits"][chosen], self.score[chosen]
        )
        return chosen[found], features

    @cached_property
    def placed(self) -> Placed:
        found, features = self.neighbours
        strength = self.classifiers["pairs"].log_odds(features)
        linked = strength > MIN_LINK_SCORE
        accepted = pairs.recover(self.seeds, found[linked])
        chances = probability(self.score), probability(strength[linked])
        grouped = lines.group(self.outline, chances[0], accepted, found[linked], chances[1])
        return Placed(self.regions, self.score, grouped)

    @cached_property
    def words(self) -> Runs:
        """Runs of `placed`'s members."""
        return self.placed.words(self.classifiers["gaps"].log_odds(self.placed.gap_features()))

    def best_words(self) -> list[tuple[np.ndarray, float, np.ndarray]]:
        """Each word's polygon, its chance of being text, and its regions in reading order."""
        if not self.seeds.any():
            return []
        words, members = self.words, self.placed.lines.members
        score = self.classifiers["words"].log_odds(self.placed.word_features(words))
        polygons, chance = self.placed.polygons(words).astype(np.float32), probability(score)
        return [
            (polygons[word], float(chance[word]), members[words.starts[word] :][: words.sizes[word]])
            for word in _unshadowed(polygons, chance, np.flatnonzero(score > MIN_WORD_SCORE))
        ]


def _unshadowed(polygons: np.ndarray, chance: np.ndarray, words: np.ndarray) -> list[int]:
    areas = {word: cv2.contourArea(polygons[word]) for word in words}
    low, high = polygons.min(1), polygons.max(1)
    kept = np.zeros(len(polygons), bool)
    # A whole word must beat a piece of itself, however sure the piece is.
    for word in sorted(words, key=lambda word: -(chance[word] ** 2) * areas[word] ** 0.5):
        near = np.flatnonzero(kept & (low < high[word]).all(1) & (high > low[word]).all(1))
        kept[word] = all(
            cv2.intersectConvexConvex(polygons[word], polygons[other])[0]
            < _MAX_SHARED * min(areas[word], areas[other])
            for other in near
        )
    return np.flatnonzero(kept).tolist()
