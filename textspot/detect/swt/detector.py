"""Detector `swt`: letters grown from strokes of even width, in both polarities."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from textspot.detect.regions.candidates import GREY_LEVELS, FeatureSet, Layer, Pyramid, log_grey
from textspot.detect.regions.detector import RegionDetector
from textspot.detect.swt.letters import grow_letters
from textspot.detect.swt.polarity import polarity_votes
from textspot.detect.swt.transform import StrokeParameters, cast_rays, find_edges
from textspot.stages import Arrays

# Stored widths count in this many steps per pixel.
_STEPS = 8
# Wide strokes are thin ones higher up the pyramid.
_SHORT_RAYS = StrokeParameters(max_width=16, max_angle=55, contrast=11)


@dataclass(frozen=True)
class StrokeRegions:
    """A region's extra features are the share of it that rays crossed, and the vote for its polarity."""

    stage: ClassVar[str] = "swt"
    version: ClassVar[int] = 1
    feature_set: ClassVar[FeatureSet] = GREY_LEVELS

    strokes: StrokeParameters = _SHORT_RAYS
    min_area: int = 16
    max_area: int = 5000

    def maps(self, pyramid: Pyramid) -> Arrays:
        maps = {}
        for level, image in enumerate(pyramid):
            edges = find_edges(cv2.convertScaleAbs(log_grey(image)), self.strokes)
            maps[f"edges_{level}"] = cv2.dilate(edges.mask, np.ones((2, 2), np.uint8))
            for name in ("dark", "light"):
                widths = cast_rays(edges, name == "dark", self.strokes)
                maps[f"{name}_{level}"] = cv2.convertScaleAbs(widths, alpha=_STEPS)
        return maps

    def layers(self, pyramid: Pyramid, maps: Arrays) -> Iterator[Layer]:
        for level, image in enumerate(pyramid):
            grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
            dark, light = (maps[f"{name}_{level}"] * np.float32(1 / _STEPS) for name in ("dark", "light"))
            votes = polarity_votes(grey, dark, light).ravel()
            for widths, darkness, sign in (dark, 255 - grey, 1), (light, grey, -1):
                # Smaller regions are seen better one level down.
                min_area = self.min_area * (2 if level else 1)
                pixels, start, area, cover = grow_letters(widths, darkness, min_area, self.max_area)
                extra_features = np.column_stack([cover, sign * votes[pixels[start + area // 2]]])
                yield Layer(level, pixels, start, area, extra_features, maps[f"edges_{level}"])

    def picture(self, maps: Arrays) -> np.ndarray:
        """Dark strokes in orange and light ones in blue, the thinnest brightest."""
        dark, light = (np.where(maps[name] > 0, 255 - maps[name], 0) for name in ("dark_0", "light_0"))
        return np.dstack([dark, np.maximum(dark, light) * 0.6, light]).astype(np.uint8)


class SwtDetector(RegionDetector):
    proposer = StrokeRegions()
