"""What a source of candidate regions gives to the shared features, classifiers and grouping."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

import cv2
import numpy as np

from textspot import geometry
from textspot.stages import Arrays

# Larger photos are reduced to this area, which bounds time and memory; smaller ones are enlarged a little.
WORKING_PIXELS = 800_000
MAX_ENLARGEMENT = 1.3
_MAX_SIDE = 8192
_LEVELS = 5
_SMALLEST_LEVEL = 24

# RGB uint8 images: the working size first, then each half the one before.
Pyramid = list[np.ndarray]


@dataclass(frozen=True)
class FeatureSet:
    """How light enters the features. A model records the `number` of the set that it learnt from.

    Light multiplies, so on a logarithmic scale a shadow changes no contrast. That holds only well above
    `dark_level`, which keeps the noise of darker pixels small. If `is_relative`, colours are measured
    against the brightness of each region's own background.
    """

    number: int
    dark_level: float
    is_relative: bool

    def on_log_scale(self, values: np.ndarray) -> np.ndarray:
        return np.log1p(values / self.dark_level) * (255 / math.log1p(255 / self.dark_level))


GREY_LEVELS, CONTRASTS = FeatureSet(1, 40, is_relative=False), FeatureSet(2, 4, is_relative=True)


@dataclass(frozen=True, eq=False)
class Layer:
    """Connected regions of one pyramid level, which may overlap or nest.

    Region i is `pixels[start[i] : start[i] + area[i]]`, as int32 indices into the flattened level.
    `extra_features` are two numbers per region that only the proposer knows, such as its stability.
    `edges` is an optional uint8 map of edge strength, the size of the level. The classifiers learn from
    both. Contrast is measured on `channel`, a float32 image like `log_grey`, if the regions were not found
    in grey.
    """

    level: int
    pixels: np.ndarray
    start: np.ndarray
    area: np.ndarray
    extra_features: np.ndarray | None = None
    edges: np.ndarray | None = None
    channel: np.ndarray | None = None

    def region(self, index: int) -> np.ndarray:
        return self.pixels[self.start[index] : self.start[index] + self.area[index]]

    def means(self, image: np.ndarray) -> np.ndarray:
        """Each region's mean in a map of whole numbers, the size of the level."""
        sums = np.append(0, np.cumsum(image.ravel()[self.pixels], dtype=np.int64))
        return (sums[self.start + self.area] - sums[self.start]) / self.area

    def only(self, kept: np.ndarray) -> "Layer":
        extra_features = None if self.extra_features is None else self.extra_features[kept]
        return replace(self, start=self.start[kept], area=self.area[kept], extra_features=extra_features)

    @classmethod
    def from_labels(
        cls, level: int, labels: np.ndarray, *, min_area: int = 12, edges: np.ndarray | None = None
    ) -> "Layer":
        """One region for each positive value of a label image."""
        flat = labels.ravel()
        area = np.bincount(flat)
        wanted = area >= min_area
        wanted[0] = False
        pixels = np.flatnonzero(wanted[flat]).astype(np.int32)
        area = area[wanted].astype(np.int32)
        start = np.cumsum(area, dtype=np.int32) - area
        return cls(level, pixels[np.argsort(flat[pixels], kind="stable")], start, area, edges=edges)


class RegionProposer(Protocol):
    """A frozen dataclass of parameters; stores hash it. Raise `version` when its results change.

    One that needs trained arrays has a field `learnt` for them, which `with_weights` fills.
    """

    stage: ClassVar[str]
    version: ClassVar[int]

    @property
    def feature_set(self) -> FeatureSet: ...

    def maps(self, pyramid: Pyramid) -> Arrays:
        """The dear per-pixel work, which a store keeps under the name `stage`."""

    def layers(self, pyramid: Pyramid, maps: Arrays) -> Iterable[Layer]: ...

    def picture(self, maps: Arrays) -> np.ndarray:
        """A grey or RGB uint8 view of the maps, for reports."""


def with_weights(proposer: Any, learnt: Arrays | None) -> RegionProposer:
    return replace(proposer, learnt=dict(learnt)) if learnt else proposer


def working_image(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    zoom = min((WORKING_PIXELS / (height * width)) ** 0.5, MAX_ENLARGEMENT, _MAX_SIDE / max(height, width))
    if 0.95 < zoom < 1.1:
        return image
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    image = geometry.halve_towards(image, size[0], 1.6)
    return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_LINEAR)


def build_pyramid(working: np.ndarray) -> Pyramid:
    pyramid = [np.ascontiguousarray(working)]
    while len(pyramid) < _LEVELS and min(pyramid[-1].shape[:2]) >= 2 * _SMALLEST_LEVEL:
        pyramid.append(geometry.halve(pyramid[-1]))
    return pyramid


def log_scale(image: np.ndarray, feature_set: FeatureSet = GREY_LEVELS) -> np.ndarray:
    """A uint8 image as float32 on a logarithmic scale, still from 0 to 255."""
    return cv2.LUT(image, feature_set.on_log_scale(np.arange(256)).astype(np.float32))


def log_grey(image: np.ndarray, feature_set: FeatureSet = GREY_LEVELS) -> np.ndarray:
    return log_scale(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), feature_set)


def redness(image: np.ndarray, feature_set: FeatureSet) -> np.ndarray:
    """Red and yellow against green and blue, whatever the brightness."""
    return cv2.transform(log_scale(image, feature_set), np.array([[1.0, -0.5, -0.5]]))
