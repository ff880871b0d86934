"""Words as seen in looks at several scales, and which of them to believe."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from textspot import geometry


@dataclass(frozen=True)
class Sighting:
    quad: np.ndarray
    score: float
    # The word's height as the network saw it, and whether the edge of a closer look may have cut it.
    seen_height: float
    cut: bool
    scale: float

    @property
    def trust(self) -> float:
        too_small, too_large = (
            max(math.log(13 / self.seen_height), 0),
            max(math.log(self.seen_height / 110), 0),
        )
        return self.score - 0.5 * too_small - 0.5 * too_large - 0.5 * self.cut


def distinct(sightings: list[Sighting]) -> list[Sighting]:
    """Where looks saw the same ink, keep the one that saw it best."""
    sightings = sorted(sightings, key=lambda sighting: -sighting.trust)
    quads = np.array([sighting.quad for sighting in sightings], np.float32).reshape(-1, 4, 2)
    lows, highs = quads.min(1), quads.max(1)
    areas = np.array([cv2.contourArea(quad) for quad in quads])
    scales = np.array([sighting.scale for sighting in sightings])
    kept = np.zeros(len(quads), bool)

    def overlapping(index: int) -> np.ndarray:
        return np.flatnonzero(kept & (lows < highs[index]).all(1) & (highs > lows[index]).all(1))

    for index, quad in enumerate(quads):
        near = overlapping(index)
        shared = np.array([cv2.intersectConvexConvex(quad, quads[other])[0] for other in near])
        # Neighbours in one look may overlap a little; between looks, overlap means the same word.
        limits = np.where(scales[near] == scales[index], 0.6, 0.35) * np.minimum(areas[near], areas[index])
        kept[index] = shared.sum() < 0.45 * areas[index] and (shared < limits).all()

    remnants = [
        remnant
        for index in np.flatnonzero(~kept).tolist()
        if sightings[index].trust > 0.7
        for remnant in _remnants(sightings[index], quads[overlapping(index)])
    ]
    winners = [sighting for sighting, keep in zip(sightings, kept, strict=True) if keep]
    return winners + (distinct(remnants) if remnants else [])


def _remnants(loser: Sighting, winners: np.ndarray) -> Iterator[Sighting]:
    """The stretches of a well-seen word that the boxes which beat it leave out."""
    axes = geometry.text_axes(geometry.direction(loser.quad))
    own, others = loser.quad @ axes.T, winners @ axes.T
    (start, top), (end, bottom) = own.min(0), own.max(0)
    height = bottom - top
    others = others[
        (others[..., 1].min(1) < bottom - 0.3 * height) & (others[..., 1].max(1) > top + 0.3 * height)
    ]
    if not len(others) or np.ptp(others[..., 1], axis=1).max() < 0.7 * height:
        return
    for left, right in [*sorted(zip(others[..., 0].min(1), others[..., 0].max(1), strict=True)), (end, end)]:
        if min(left, end) - start > height:
            yield replace(loser, quad=geometry.upright_box(start, top, min(left, end), bottom) @ axes)
        start = max(start, right)
