"""Non-maximum suppression of the words detected at several scales."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from textspot import geometry, outlines


@dataclass(frozen=True)
class Detection:
    quad: np.ndarray
    score: float
    # The word's height as the network saw it, and whether the edge of a zoom pass may have cut it.
    seen_height: float
    cut: bool
    scale: float
    outline: np.ndarray | None = None

    @property
    def trust(self) -> float:
        too_small, too_large = (
            max(math.log(13 / self.seen_height), 0),
            max(math.log(self.seen_height / 110), 0),
        )
        return self.score - 0.5 * too_small - 0.5 * too_large - 0.5 * self.cut


def non_maximum_suppression(detections: list[Detection]) -> list[Detection]:
    """Where passes saw the same ink, keep the one that saw it best."""
    detections = sorted(detections, key=lambda detection: -detection.trust)
    quads = np.array([detection.quad for detection in detections], np.float32).reshape(-1, 4, 2)
    lows, highs = quads.min(1), quads.max(1)
    scales = np.array([detection.scale for detection in detections])
    is_curved = np.array([detection.outline is not None for detection in detections])
    # Neighbours in one pass may overlap a little; between passes, overlap means the same word.
    kept = geometry.non_maximum_suppression(
        (each.quad if each.outline is None else outlines.pieces(each.outline) for each in detections),
        lambda index, near: np.where(scales[near] == scales[index], 0.6, 0.35),
        max_covered=0.45,
    )

    def overlapping(index: int) -> np.ndarray:
        return np.flatnonzero(kept & (lows < highs[index]).all(1) & (highs > lows[index]).all(1))

    remnants = [
        remnant
        for index in np.flatnonzero(~kept).tolist()
        if detections[index].trust > 0.7 and not is_curved[[index, *overlapping(index)]].any()
        for remnant in _remnants(detections[index], quads[overlapping(index)])
    ]
    winners = [detection for detection, keep in zip(detections, kept, strict=True) if keep]
    return winners + (non_maximum_suppression(remnants) if remnants else [])


def _remnants(loser: Detection, winners: np.ndarray) -> Iterator[Detection]:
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
