"""Detector `colour`: connected patches of one colour, after reduction steered by SWT voting."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from textspot.detect.colour.reduction import Reduction, find_palette, reduce_colours
from textspot.detect.regions.candidates import GREY_LEVELS, FeatureSet, Layer, Pyramid, log_scale
from textspot.detect.regions.components import patches
from textspot.detect.regions.detector import RegionDetector
from textspot.detect.swt.polarity import text_strokes
from textspot.stages import Arrays


@dataclass(frozen=True)
class ColourRegions:
    """Each reduction gives its own candidates. Without `voting` they are the plain baseline.

    One palette cannot follow a colour from sun into shade, so the `relit` reductions see each level
    with its light evened out over a `window` of pixels.
    """

    stage: ClassVar[str] = "colour"
    version: ClassVar[int] = 2
    feature_set: ClassVar[FeatureSet] = GREY_LEVELS

    reductions: tuple[Reduction, ...] = (Reduction(56, 40), Reduction(40, 64), Reduction(56, 100))
    relit: tuple[Reduction, ...] = (Reduction(24, 40), Reduction(40, 80))
    window: int = 41
    voting: bool = True
    min_area: int = 16
    max_area: int = 5000

    def maps(self, pyramid: Pyramid) -> Arrays:
        # The first level is noisy, and the second has colours enough for a palette.
        smooth = [cv2.GaussianBlur(pyramid[0], (3, 3), 0.7), *pyramid[1:]]
        relit = [_relit(image, self.window) for image in smooth]
        sampled = min(1, len(pyramid) - 1)
        widths = text_strokes(pyramid[sampled]) if self.voting else None
        maps = {f"edges_{level}": _colour_edges(image) for level, image in enumerate(relit)}
        views = [(smooth, own) for own in self.reductions] + [(relit, own) for own in self.relit]
        for number, (images, reduction) in enumerate(views):
            palette = maps[f"palette_{number}"] = find_palette(images[sampled], widths, parameters=reduction)
            for level, image in enumerate(images):
                maps[f"reduced_{number}_{level}"] = reduce_colours(image, palette)
        return maps

    def layers(self, pyramid: Pyramid, maps: Arrays) -> Iterator[Layer]:
        for level in range(len(pyramid)):
            # Smaller regions are seen better one level down.
            min_area = self.min_area * (2 if level else 1)
            for number in range(len(self.reductions) + len(self.relit)):
                pixels, start, area = patches(maps[f"reduced_{number}_{level}"] + 1, min_area, self.max_area)
                extra_features = np.tile([number, len(maps[f"palette_{number}"])], (len(area), 1))
                yield Layer(level, pixels, start, area, extra_features, maps[f"edges_{level}"])

    def picture(self, maps: Arrays) -> np.ndarray:
        return maps["palette_0"][maps["reduced_0_0"]]


class ColourDetector(RegionDetector):
    proposer = ColourRegions()


def _relit(image: np.ndarray, window: int) -> np.ndarray:
    """Each channel's ratio to its mean nearby, on a logarithmic scale about mid-grey."""
    logs = log_scale(image)
    return np.clip(128 + 1.5 * (logs - cv2.blur(logs, (window, window))), 0, 255).astype(np.uint8)


def _colour_edges(image: np.ndarray) -> np.ndarray:
    """The largest step in any channel, so that an edge in hue counts too."""
    red, green, blue = cv2.split(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    return cv2.max(cv2.max(red, green), blue)
