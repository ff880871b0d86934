"""From measured regions to scored words, by five classifiers in turn. Training stops part of the way."""

from collections.abc import Mapping
from functools import cached_property
from itertools import compress

import cv2
import numpy as np

from textspot import geometry
from textspot.detect.activation import sigmoid
from textspot.detect.regions import lines, members, pairs
from textspot.detect.regions.boosting import Trees
from textspot.detect.regions.word_features import Placed, RowGroups
from textspot.stages import Arrays

CLASSIFIERS = ("characters", "pairs", "members", "gaps", "words")

# Log-odds. They are generous, since the classifier of words and then the reader have the last say.
MIN_SEED_SCORE = 0.0
MIN_LINK_SCORE = 0.5
MIN_WORD_SCORE = -1.0
_MIN_DOT_PROBABILITY = 0.5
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
    def _unsuppressed(self) -> np.ndarray:
        return pairs.suppress_duplicates(self.outline, self.regions["traits"], self.score)

    @cached_property
    def seeds(self) -> np.ndarray:
        """A mask of the regions that pass as characters on their own."""
        seeds = np.zeros(len(self.score), bool)
        seeds[self._unsuppressed] = self.score[self._unsuppressed] > MIN_SEED_SCORE
        return seeds

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of regions, and their features."""
        chosen = self._unsuppressed
        found, features = pairs.neighbours(
            self.outline[chosen], self.regions["traits"][chosen], self.score[chosen]
        )
        return chosen[found], features

    @cached_property
    def chains(self) -> lines.Lines:
        found, features = self.neighbours
        strength = self.classifiers["pairs"].log_odds(features)
        linked = strength > MIN_LINK_SCORE
        accepted = pairs.recover(self.seeds, found[linked])
        probabilities = sigmoid(self.score), sigmoid(strength[linked])
        return lines.group(self.outline, probabilities[0], accepted, found[linked], probabilities[1])

    @cached_property
    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows of a chain and a region on its line, and their features."""
        return members.candidates(self.regions, self.outline, self.score, self.chains)

    @cached_property
    def membership(self) -> np.ndarray:
        return sigmoid(self.classifiers["members"].log_odds(self.candidates[1]))

    @property
    def has_lines(self) -> bool:
        return bool((self.membership > lines.MIN_MEMBER_PROBABILITY).any())

    @cached_property
    def placed(self) -> Placed:
        return Placed(
            self.regions, self.score, lines.regroup(self.outline, self.candidates[0], self.membership)
        )

    @cached_property
    def words(self) -> RowGroups:
        """Runs of `placed`'s members."""
        return self.placed.words(self.classifiers["gaps"].log_odds(self.placed.gap_features()))

    def best_words(self) -> list[tuple[np.ndarray, float, np.ndarray]]:
        """Each word's polygon, its probability of being text, and its regions in reading order."""
        if not self.has_lines:
            return []
        words, regions = self.words, self.placed.lines.members
        score = self.classifiers["words"].log_odds(self.placed.word_features(words))
        confident = np.unique(self.candidates[0][self.membership > _MIN_DOT_PROBABILITY, 1])
        polygons, probability = self.placed.polygons(words, confident).astype(np.float32), sigmoid(score)
        return [
            (polygons[word], float(probability[word]), regions[words.starts[word] :][: words.sizes[word]])
            for word in _suppress(polygons, probability, np.flatnonzero(score > MIN_WORD_SCORE))
        ]


def _suppress(polygons: np.ndarray, probability: np.ndarray, words: np.ndarray) -> list[int]:
    # A whole word must beat a piece of itself that is only a little likelier.
    ranked = sorted(
        words.tolist(), key=lambda word: -(probability[word] ** 8) * cv2.contourArea(polygons[word]) ** 0.5
    )
    return sorted(compress(ranked, geometry.non_maximum_suppression(polygons[ranked], _MAX_SHARED)))
