"""Detector `sparse`: the ink in those places, at each scale, whose sparse code says "text"."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import cv2
import numpy as np

from textspot.detect.activation import sigmoid
from textspot.detect.regions.boosting import Trees
from textspot.detect.regions.candidates import GREY_LEVELS, FeatureSet, Layer, Pyramid, log_grey
from textspot.detect.regions.components import patches
from textspot.detect.regions.detector import RegionDetector
from textspot.detect.sparse.coding import CELL, pooled_responses
from textspot.stages import Arrays

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class SparseRegions:
    """Ink differs from the mean of a `window` of pixels by `offsets` of their deviation, plus `floor`.

    It is a candidate where the probability of text is over `min_probability`: lower that for more candidates.
    """

    stage: ClassVar[str] = "sparse"
    version: ClassVar[int] = 1
    feature_set: ClassVar[FeatureSet] = GREY_LEVELS

    learnt: Arrays = field(default_factory=dict, repr=False)
    min_probability: float = 0.15
    window: int = 31
    offsets: tuple[float, ...] = (0.15, 0.7)
    floor: float = 2.0
    min_area: int = 16
    max_area: int = 5000

    def maps(self, pyramid: Pyramid) -> Arrays:
        """Each cell's probability of being text, out of 255."""
        atoms, trees = self.learnt["text"][self.learnt["kept"]].astype(np.float32), Trees(self.learnt)
        maps = {}
        for level, image in enumerate(pyramid):
            responses = pooled_responses(log_grey(image), atoms)
            probability = sigmoid(trees.log_odds(responses.reshape(-1, responses.shape[2])))
            maps[f"chance_{level}"] = cv2.convertScaleAbs(probability.reshape(responses.shape[:2]), alpha=255)
        return maps

    def layers(self, pyramid: Pyramid, maps: Arrays) -> Iterator[Layer]:
        for level, image in enumerate(pyramid):
            # Letters are cut out where they are seen as text, and one level finer.
            here, above = (_enlarged(maps, own, level, image.shape) for own in (level, level + 1))
            grey, window = log_grey(image), (self.window, self.window)
            relief = grey - cv2.blur(grey, window)
            deviation = np.sqrt(np.maximum(cv2.blur(relief**2, window), 0))
            for offset in self.offsets:
                limit = offset * deviation + self.floor
                ink = (relief > limit).view(np.uint8) + 2 * (relief < -limit).view(np.uint8)
                pixels, start, area = patches(ink, self.min_area * (2 if level else 1), self.max_area)
                if len(area):
                    sums = [np.add.reduceat(own.ravel()[pixels], start, dtype=int) for own in (here, above)]
                    probabilities = np.column_stack(sums) / (255 * area[:, None])
                    likely = probabilities.max(1) > self.min_probability
                    yield Layer(
                        level,
                        pixels,
                        start[likely],
                        area[likely],
                        probabilities[likely],
                        np.maximum(here, above),
                    )

    def picture(self, maps: Arrays) -> np.ndarray:
        """The best probability at any scale."""
        shape = tuple(CELL * side for side in maps["chance_0"].shape)
        return np.max([_enlarged(maps, level, 0, shape) for level in range(len(maps))], axis=0)


class SparseDetector(RegionDetector):
    proposer: SparseRegions = SparseRegions()

    def figures(self) -> dict[str, "Figure"]:
        from textspot.detect.sparse import figures

        return {
            "The dictionaries; pruned text atoms are faded": figures.dictionaries(self.proposer.learnt),
            "Pooled responses on their principal axes": figures.principal_axes(self.proposer.learnt),
        }


def _enlarged(maps: Arrays, level: int, to_level: int, shape: tuple[int, ...]) -> np.ndarray:
    """One level's probabilities, for each pixel of the same or a finer level."""
    if f"chance_{level}" not in maps:
        return np.zeros(shape[:2], np.uint8)
    zoom = CELL * 2 ** (level - to_level)
    # Halving drops an odd last row or column.
    padded = cv2.copyMakeBorder(maps[f"chance_{level}"], 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(cv2.resize(padded, None, fx=zoom, fy=zoom)[: shape[0], : shape[1]])
