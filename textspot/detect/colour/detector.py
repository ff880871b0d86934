"""Detector `colour`: connected patches of one colour, after reduction steered by SWT voting."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from textspot.detect.candidates import Layer, Pyramid
from textspot.detect.colour.reduction import Reduction, find_palette, reduce_colours
from textspot.detect.patches import patches
from textspot.detect.regions import RegionDetector
from textspot.detect.swt.polarity import text_strokes
from textspot.stages import Arrays


@dataclass(frozen=True)
class ColourRegions:
    """Each of `reductions` gives its own candidates. Without `voting` they are the plain baseline."""

    stage: ClassVar[str] = "colour"
    version: ClassVar[int] = 1

    reductions: tuple[Reduction, ...] = (
        Reduction(56, 40),
        Reduction(24, 40),
        Reduction(40, 64),
        Reduction(56, 100),
    )
    voting: bool = True
    min_area: int = 16
    max_area: int = 5000

    def maps(self, pyramid: Pyramid) -> Arrays:
        image = pyramid[min(1, len(pyramid) - 1)]
        widths = text_strokes(image) if self.voting else None
        maps = {}
        for number, reduction in enumerate(self.reductions):
            palette = maps[f"palette_{number}"] = find_palette(image, widths, parameters=reduction)
            for level, picture in enumerate(pyramid):
                maps[f"reduced_{number}_{level}"] = reduce_colours(picture, palette)
        return maps

    def layers(self, pyramid: Pyramid, maps: Arrays) -> Iterator[Layer]:
        for level in range(len(pyramid)):
            # Smaller regions are seen better one level down.
            min_area = self.min_area * (2 if level else 1)
            for number in range(len(self.reductions)):
                yield Layer(level, *patches(maps[f"reduced_{number}_{level}"] + 1, min_area, self.max_area))

    def picture(self, maps: Arrays) -> np.ndarray:
        return maps["palette_0"][maps["reduced_0_0"]]


class ColourDetector(RegionDetector):
    finder = ColourRegions()
