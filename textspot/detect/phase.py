"""Detector `phase`: stable regions of the local phase (Diaz-Escobar 2019, §5.4)."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import cv2
import numpy as np

from textspot.detect.regions.candidates import (
    CONTRASTS,
    GREY_LEVELS,
    FeatureSet,
    Layer,
    Pyramid,
    log_grey,
    redness,
)
from textspot.detect.regions.detector import RegionDetector
from textspot.detect.regions.mser import stable_regions
from textspot.phase.congruency import phase_congruency
from textspot.phase.signal import THESIS_BANDS, Bands, Monogenic, monogenic
from textspot.stages import Arrays

# In a phase map 0 is a light line, 255 a dark one, and this an edge or nothing at all.
FLAT = 128
# The steps of a contrast map to one level of log grey.
_CONTRAST_STEPS = 3


@dataclass(frozen=True)
class PhaseMaps(ABC):
    """Local phase and phase congruency at each level of the pyramid, as uint8.

    Energy under `floor`, in log-grey levels, reads as flat: lower it for fainter text and more candidates.
    With `colour`, all but the largest level also get a map of redness, for text with no contrast in grey.
    """

    stage: ClassVar[str] = "phase"
    version: ClassVar[int] = 4

    bands: Bands = THESIS_BANDS
    floor: float = 2.0
    colour: bool = True
    feature_set: FeatureSet = GREY_LEVELS

    def maps(self, pyramid: Pyramid) -> Arrays:
        maps = {}
        for level, image in enumerate(pyramid):
            grey = log_grey(image, self.feature_set)
            # Congruency costs three times as much as phase, so the largest level borrows the next one's.
            if level or len(pyramid) == 1:
                congruency = phase_congruency(grey, bands=self.bands, noise=self.floor)
                maps[f"congruency_{level}"] = cv2.convertScaleAbs(congruency.strength, alpha=255)
                signals = {"": congruency.signal}
            else:
                signals = {"": monogenic(grey, bands=self.bands)}
            if level and self.colour:
                signals["colour_"] = monogenic(redness(image, self.feature_set), bands=self.bands)
            for name, signal in signals.items():
                maps[f"{name}phase_{level}"] = self._phase(signal)
                maps[f"{name}contrast_{level}"] = cv2.convertScaleAbs(signal.even, alpha=_CONTRAST_STEPS)
        return maps

    def _phase(self, signal: Monogenic) -> np.ndarray:
        # Without AVX-512, NumPy's arctan2 takes several times as long as OpenCV's.
        phase = cv2.phase(signal.even, np.sqrt(signal.odd_x**2 + signal.odd_y**2 + self.floor**2))
        return cv2.convertScaleAbs(phase, alpha=2 * FLAT / np.pi)

    def picture(self, maps: Arrays) -> np.ndarray:
        return 255 - maps["phase_0"]

    def layers(self, pyramid: Pyramid, maps: Arrays) -> Iterator[Layer]:
        for level, image in enumerate(pyramid):
            edges = cv2.resize(maps[f"congruency_{min(max(level, 1), len(pyramid) - 1)}"], image.shape[1::-1])
            for layer in self.segment(level, maps[f"phase_{level}"], maps[f"contrast_{level}"]):
                yield replace(layer, edges=edges)
            if level and self.colour:
                phase, contrast = maps[f"colour_phase_{level}"], maps[f"colour_contrast_{level}"]
                for layer in self.segment(level, phase, contrast):
                    yield replace(layer, edges=edges, channel=redness(image, self.feature_set))

    @abstractmethod
    def segment(self, level: int, phase: np.ndarray, contrast: np.ndarray) -> Iterator[Layer]: ...


@dataclass(frozen=True)
class PhaseRegions(PhaseMaps):
    """MSER on the phase maps. Thresholds lie `step` of 256 apart, from `margin` either side of flat.

    Phase makes grain as clear as ink. So a region needs `min_salience`: its contrast times the root of its
    area, as a signal's ratio to noise goes, over its variation.
    """

    step: int = 8
    margin: int = 30
    max_variation: float = 0.8
    min_diversity: float = 0.25
    min_area: int = 10
    max_area: int = 5000
    min_salience: float = 0.0

    def segment(self, level: int, phase: np.ndarray, contrast: np.ndarray) -> Iterator[Layer]:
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
        layer, variation = Layer(level, *regions), regions[3][:, 0]
        salience = layer.means(contrast) / _CONTRAST_STEPS * np.sqrt(layer.area) / (variation + 0.2)
        yield layer.only(salience >= self.min_salience)


class PhaseDetector(RegionDetector):
    proposer = PhaseRegions(feature_set=CONTRASTS, floor=1.4, min_salience=73)
    earlier_proposers = (PhaseRegions(),)
