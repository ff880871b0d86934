"""Detector `phase-masks`: the components of two fixed thresholds on local phase (Diaz-Escobar 2019, §5.1)."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from textspot.detect.phase import FLAT, PhaseMaps
from textspot.detect.regions.candidates import Layer
from textspot.detect.regions.detector import RegionDetector


@dataclass(frozen=True)
class PhaseMasks(PhaseMaps):
    """Ink is where the phase is more than `offset` radians from π/2 (eq. 60 and 61).

    A larger offset parts touching letters, and breaks thin ones.
    """

    offset: float = np.pi / 6
    min_area: int = 12

    def segment(self, level: int, phase: np.ndarray, contrast: np.ndarray) -> Iterator[Layer]:
        offset = round(self.offset * 2 * FLAT / np.pi)
        for mask in (phase < FLAT - offset, phase > FLAT + offset):
            _, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
            yield Layer.from_labels(level, labels, min_area=self.min_area)


class PhaseMaskDetector(RegionDetector):
    proposer = PhaseMasks()
