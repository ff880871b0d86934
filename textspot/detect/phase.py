"""Detector `phase`: stable regions of the local phase (Diaz-Escobar 2019, §5.4)."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import cv2
import numpy as np

from textspot.detect.regions.candidates import Layer, Pyramid, log_grey, redness
from textspot.detect.regions.detector import RegionDetector
from textspot.detect.regions.mser import stable_regions
from textspot.phase.congruency import phase_congruency
from textspot.phase.signal import THESIS_BANDS, Bands, Monogenic, monogenic
from textspot.stages import Arrays

# In a phase map 0 is a light line, 255 a dark one, and this an edge or nothing at all.
FLAT = 128


@dataclass(frozen=True)
class PhaseMaps(ABC):
    """Local phase and phase congruency at each level of the pyramid, as uint8.

    Energy under `floor`, in log-grey levels, reads as flat: lower it for fainter text and more candidates.
    With `colour`, all but the largest level also get a map of redness, for text with no contrast in grey.
    """

    stage: ClassVar[str] = "phase"
    version: ClassVar[int] = 3

    bands: Bands = THESIS_BANDS
    floor: float = 2.0
    colour: bool = True

    def maps(self, pyramid: Pyramid) -> Arrays:
        maps = {}
        for level, image in enumerate(pyramid):
            # Congruency costs three times as much as phase, so the largest level borrows the next one's.
            if level or len(pyramid) == 1:
                congruency = phase_congruency(log_grey(image), bands=self.bands, noise=self.floor)
                maps[f"congruency_{level}"] = cv2.convertScaleAbs(congruency.strength, alpha=255)
                signal = congruency.signal
            else:
                signal = monogenic(log_grey(image), bands=self.bands)
            maps[f"phase_{level}"] = self._phase(signal)
            if level and self.colour:
                maps[f"colour_phase_{level}"] = self._phase(monogenic(redness(image), bands=self.bands))
        return maps

    def _phase(self, signal: Monogenic) -> np.ndarray:
        phase = np.arctan2(np.sqrt(signal.odd_x**2 + signal.odd_y**2 + self.floor**2), signal.even)
        return cv2.convertScaleAbs(phase, alpha=2 * FLAT / np.pi)

    def picture(self, maps: Arrays) -> np.ndarray:
        return 255 - maps["phase_0"]

    def layers(self, pyramid: Pyramid, maps: Arrays) -> Iterator[Layer]:
        for level, image in enumerate(pyramid):
            edges = cv2.resize(maps[f"congruency_{min(max(level, 1), len(pyramid) - 1)}"], image.shape[1::-1])
            for layer in self.segment(level, maps[f"phase_{level}"]):
                yield replace(layer, edges=edges)
            if level and self.colour:
                for layer in self.segment(level, maps[f"colour_phase_{level}"]):
                    yield replace(layer, edges=edges, channel=redness(image))

    @abstractmethod
    def segment(self, level: int, phase: np.ndarray) -> Iterator[Layer]: ...


@dataclass(frozen=True)
class PhaseRegions(PhaseMaps):
    """MSER on the phase maps. Thresholds lie `step` of 256 apart, from `margin` either side of flat."""

    step: int = 8
    margin: int = 30
    max_variation: float = 0.8
    min_diversity: float = 0.25
    min_area: int = 10
    max_area: int = 5000

    def segment(self, level: int, phase: np.ndarray) -> Iterator[Layer]:
        offset = np.arange(256) - FLAT
        depths = np.sign(offset) * np.maximum((np.abs(offset) - self.margin) // self.step + 1, 0)
        regions = stable_regions(
            cv2.LUT(phase, depths.astype(np.int8)),
            # Smaller regions are seen better one level down.
            min_area=self.min_area * (3 if level else 1),
            max_area=self.max_area,
            max_variation=self.max_variation,
            min_diversity=self.min_diversity,
        )
        yield Layer(level, *regions)


class PhaseDetector(RegionDetector):
    proposer = PhaseRegions()
