"""A detector built on any source of candidate regions: measure, classify, recover, group."""

from collections.abc import Sequence

import cv2
import numpy as np

from textspot import stages
from textspot.detect.regions import features
from textspot.detect.regions.boosting import Trees
from textspot.detect.regions.candidates import (
    GREY_LEVELS,
    Layer,
    Pyramid,
    RegionProposer,
    build_pyramid,
    with_weights,
    working_image,
)
from textspot.detect.regions.grouping import CLASSIFIERS, Grouping
from textspot.errors import UsageError
from textspot.protocols import LocatedWord
from textspot.scene import Glyph
from textspot.stages import Arrays

_KEPT, _RECOVERED, _CANDIDATE = (0, 220, 60), (255, 40, 200), (255, 190, 0)


class RegionDetector:
    """A subclass names its `proposer`; `flows.plans.regions.plan` trains the weights for it.

    Weights that learnt from another feature set get the one of `earlier_proposers` that has it.
    """

    proposer: RegionProposer
    earlier_proposers: tuple[RegionProposer, ...] = ()

    def __init__(self, weights: Arrays) -> None:
        self.classifiers = {name: Trees(weights, f"{name}_") for name in CLASSIFIERS}
        learnt = {
            name.removeprefix("finder_"): weights[name] for name in weights if name.startswith("finder_")
        }
        proposers = {each.feature_set.number: each for each in (*self.earlier_proposers, self.proposer)}
        number = int(weights["feature_set"][0]) if "feature_set" in weights else GREY_LEVELS.number
        if number not in proposers:
            raise UsageError(
                f"the detector learnt from feature set {number}, which is unknown; upgrade textspot"
            )
        self.proposer = with_weights(proposers[number], learnt)

    @property
    def settings(self) -> tuple[object, ...]:
        return self.proposer, self.proposer.version, features.VERSION

    def detect(self, image: np.ndarray) -> list[LocatedWord]:
        proposer, pyramid = self.proposer, build_pyramid(working_image(image))
        maps = stages.stage(proposer.stage, (proposer, proposer.version), lambda: proposer.maps(pyramid))
        layers = list(proposer.layers(pyramid, maps))
        regions = stages.stage(
            "regions", self.settings, lambda: features.measure(pyramid, layers, proposer.feature_set)
        )
        grouping = Grouping(regions, self.classifiers)

        stages.picture(proposer.stage, lambda: proposer.picture(maps))
        stages.picture("candidates", lambda: _outlined(pyramid[0], (regions["outline"], _CANDIDATE)))
        stages.picture("kept", lambda: _outlined(pyramid[0], (regions["outline"][grouping.seeds], _KEPT)))
        stages.picture("recovered", lambda: _recovered(pyramid[0], grouping))

        zoom = _zoom(image, pyramid)
        return [
            LocatedWord(
                (polygon * zoom).astype(np.float32),
                probability,
                tuple(_glyph(pyramid, layers, regions, member, zoom) for member in members),
            )
            for polygon, probability, members in grouping.best_words()
        ]

    def candidates(self, image: np.ndarray) -> np.ndarray:
        return candidate_boxes(self.proposer, image)


def candidate_boxes(proposer: RegionProposer, image: np.ndarray) -> np.ndarray:
    """The left, top, right and bottom of every region that the classifiers would be shown."""
    pyramid = build_pyramid(working_image(image))
    regions = features.measure(
        pyramid, list(proposer.layers(pyramid, proposer.maps(pyramid))), proposer.feature_set
    )
    outline = regions["outline"] * _zoom(image, pyramid)
    return np.column_stack([outline.min(1), outline.max(1)])


def _zoom(image: np.ndarray, pyramid: Pyramid) -> np.ndarray:
    return np.divide(image.shape[1::-1], pyramid[0].shape[1::-1])


def _glyph(
    pyramid: Pyramid, layers: Sequence[Layer], regions: Arrays, region: int, zoom: np.ndarray
) -> Glyph:
    """A region only roughly follows its ink, and may be coarse. So it is cut again, on a finer level."""
    layer = layers[regions["layer"][region]]
    y, x = np.divmod(layer.region(regions["index"][region]), pyramid[layer.level].shape[1])
    level = max(layer.level - 2, 0)
    step, left, top = 2 ** (layer.level - level), max(x.min() - 1, 0), max(y.min() - 1, 0)
    coarse = np.zeros((y.max() - top + 2, x.max() - left + 2), np.uint8)
    coarse[y - top, x - left] = 1
    window = pyramid[level][top * step :, left * step :][: len(coarse) * step, : coarse.shape[1] * step]
    mask = coarse.repeat(step, 0).repeat(step, 1)[: len(window), : window.shape[1]]
    contrast = regions["traits"][region, features.INK] - regions["traits"][region, features.BACKGROUND]
    inkiness = cv2.normalize(window @ contrast, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    near = cv2.dilate(mask, np.ones((step // 2 * 2 + 3,) * 2, np.uint8))
    threshold, _ = cv2.threshold(inkiness[cv2.dilate(near, None).view(bool)], 0, 1, cv2.THRESH_OTSU)
    ink = near.view(bool) & (inkiness > threshold)
    across, down = (zoom * 2**level).tolist()
    return Glyph(float(left * step * across), float(top * step * down), ink, across)


def _outlined(image: np.ndarray, *groups: tuple[np.ndarray, tuple[int, int, int]]) -> np.ndarray:
    picture = image // 2
    for outlines, colour in groups:
        cv2.polylines(picture, list(outlines.astype(np.int32)), True, colour)
    return picture


def _recovered(image: np.ndarray, grouping: Grouping) -> np.ndarray:
    members = np.concatenate([np.empty(0, int), *(members for _, _, members in grouping.best_words())])
    outline, alone = grouping.outline[members], grouping.score[members] > 0
    return _outlined(image, (outline[alone], _KEPT), (outline[~alone], _RECOVERED))
