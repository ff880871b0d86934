"""PP-OCR's detector, a DB network (Liao et al. 2020): it marks a shrunken core of each line of text."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from textspot import geometry, stages
from textspot.effort import Effort
from textspot.nets.runtime import Network
from textspot.protocols import LocatedWord, with_settings
from textspot.stages import Arrays

_SIDE_STEP = 32
# No view is larger, which bounds the memory.
_MAX_AREA = 4_000_000
# A box this much taller than wide runs downwards, as vertical Chinese and Japanese do.
_DOWNWARDS = 1.5


@dataclass(frozen=True)
class PpOcrSettings:
    # Pixels in the first pass, which shrinks no further than `min_scale` and enlarges up to `max_scale`.
    area: int = 400_000
    min_scale: float = 0.3
    max_scale: float = 2.0
    # If a quarter of the lines are under `small_height` pixels tall, a second pass brings them to this.
    zoomed_height: float = 18.0
    small_height: float = 11.0
    # A core grows by its area times this over its perimeter. PaddleOCR's own ratio leaves a wide margin.
    unclip_ratio: float = 0.85
    # Times the thresholds that the model comes with.
    strictness: float = 1.0


_EFFORTS: dict[Effort, PpOcrSettings] = {
    "fast": PpOcrSettings(area=200_000, min_scale=0.2, zoomed_height=14, small_height=8),
    "normal": PpOcrSettings(),
    "thorough": PpOcrSettings(area=1_200_000, min_scale=0.6, max_scale=3, zoomed_height=24, small_height=15),
}


class PpOcrDetector:
    """Its boxes hold whole lines, which a reader cuts into words."""

    def __init__(self, weights: Arrays, settings: PpOcrSettings | None = None) -> None:
        self._network = Network(weights["graph"])
        self._mean, self._std = (255 * weights[name][:, None, None] for name in ("mean", "std"))
        self._thresholds = np.array([weights["thresh"], weights["box_thresh"]])
        self.settings = settings or PpOcrSettings()

    def with_effort(self, effort: Effort) -> Self:
        return with_settings(self, _EFFORTS[effort])

    def high_recall(self) -> Self:
        return with_settings(
            self, replace(self.settings, area=max(self.settings.area, 1_000_000), strictness=0.7)
        )

    def detect(self, image: np.ndarray) -> list[LocatedWord]:
        settings, pixels = self.settings, image.shape[0] * image.shape[1]
        # A sliver is padded to the network's least side.
        longest = _MAX_AREA / _SIDE_STEP / max(image.shape[:2])
        most = min(settings.max_scale, math.sqrt(_MAX_AREA / pixels), longest)
        scale = min(max(math.sqrt(settings.area / pixels), settings.min_scale), most)
        lines = list(self._lines(image, scale))
        heights = [geometry.size_of(line.polygon)[1] for line in lines]
        small = np.percentile(heights, 25) if lines else math.inf
        if scale * small < settings.small_height and most > 1.2 * scale:
            return list(self._lines(image, min(settings.zoomed_height / small, most)))
        return lines

    def _lines(self, image: np.ndarray, scale: float) -> Iterator[LocatedWord]:
        size = np.array(image.shape[1::-1])
        view_size = np.maximum(np.rint(size * scale / _SIDE_STEP).astype(int), 1) * _SIDE_STEP
        view = cv2.resize(geometry.halve_towards(image, view_size[0], 2), view_size.tolist())
        (cores,) = self._network((view.transpose(2, 0, 1)[::-1] - self._mean) / self._std)
        stages.picture("line cores", lambda: (255 * cores).astype(np.uint8))
        pixel_threshold, box_threshold = self.settings.strictness * self._thresholds
        mask = (cores > pixel_threshold).astype(np.uint8)
        _, numbers, extents, _ = cv2.connectedComponentsWithStats(mask)
        for number, (left, top, width, height, _) in enumerate(extents[1:], 1):
            window = np.s_[top : top + height, left : left + width]
            own = numbers[window] == number
            score = float(cores[window][own].mean())
            centre, sides, angle = cv2.minAreaRect(cv2.findNonZero(own.astype(np.uint8)))
            sides = np.add(sides, 1)
            if score >= box_threshold and sides.min() >= 3:
                grown = sides + self.settings.unclip_ratio * sides.prod() / sides.sum()
                corners = cv2.boxPoints(
                    (np.add(centre, (left + 0.5, top + 0.5)).tolist(), grown.tolist(), angle)
                )
                yield LocatedWord(_in_reading_direction(corners * size / view_size), score)


def _in_reading_direction(corners: np.ndarray) -> np.ndarray:
    """The network gives no direction: a line runs to the right, or else downwards."""
    level, steep = sorted(
        (corners[1] - corners[0], corners[2] - corners[1]), key=lambda side: abs(side[1]) / math.hypot(*side)
    )
    along = steep if math.hypot(*steep) > _DOWNWARDS * math.hypot(*level) else level
    is_plumb = abs(along[1]) > 3 * abs(along[0])
    along = along * np.sign(along[1] if is_plumb else along[0]) / math.hypot(*along)
    return geometry.enclose(corners, along)
