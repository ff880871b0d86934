"""Detector `phase-masks`: the components of two fixed thresholds on local phase (Diaz-Escobar 2019, §5.1)."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from textspot.detect.candidates import Layer, Pyramid
from textspot.detect.phase import FLAT, PhaseMaps
from textspot.detect.regions import RegionDetector
from textspot.stages import Arrays


@dataclass(frozen=True)
class PhaseMasks(PhaseMaps):
    """Ink is where the phase is more than `offset` radians from π/2; eq. 60 and 61 have π/6.

    A larger offset parts touching letters, and breaks thin ones.
    """

    offset: float = np.pi / 10
    min_area: int = 12

    def layers(self, pyramid: Pyramid, maps: Arrays) -> Iterator[Layer]:
        offset = round(self.offset * 2 * FLAT / np.pi)
        for level, phase, congruency in self.levels(pyramid, maps):
            for mask in (phase < FLAT - offset, phase > FLAT + offset):
                _, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
                yield Layer.from_labels(level, labels, min_area=self.min_area, edges=congruency)


class PhaseMaskDetector(RegionDetector):
    finder = PhaseMasks()
