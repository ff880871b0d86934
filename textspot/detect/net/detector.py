"""Detect in the whole photo at a modest size, then zoom in wherever the text seems too small."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from textspot import geometry, outlines, stages
from textspot.detect.activation import sigmoid
from textspot.detect.net.boxes import word_boxes
from textspot.detect.net.suppression import Detection, non_maximum_suppression
from textspot.effort import Effort
from textspot.nets import encoding
from textspot.nets.encoding import STRIDE
from textspot.nets.runtime import Network
from textspot.protocols import LocatedWord, with_settings
from textspot.stages import Arrays

_SIDE_STEP = 64
# Larger views are run in overlapping tiles, which bounds the memory.
_TILE, _OVERLAP = 896, 64
# A crop's shorter side is brought to each of these in turn: its word may fill it, or only cross it.
_CROP_SIDES = (64, 128)
_LEAST_ZOOM, _MOST_ZOOM = 1.5, 4.0

Window = tuple[int, int, int, int]


@dataclass(frozen=True)
class NetSettings:
    # Pixels in the first pass. More finds small text sooner, and costs time in proportion.
    area: int = 400_000
    # The first pass shrinks no further than this, at which 11-pixel print is just noticed,
    # nor the shorter side below `min_side`.
    min_scale: float = 0.4
    min_side: int = 384
    # A zoom pass makes tiny text this many pixels tall, up to `max_scale` times the photo's own size.
    zoomed_height: float = 14.0
    max_scale: float = 2.0
    # Lower thresholds find fainter text and more false text.
    core_threshold: float = 0.25
    faint_threshold: float = 0.12
    tiny_threshold: float = 0.3
    # The reader has the last word on boxes with low scores.
    min_score: float = 0.25


_EFFORTS: dict[Effort, NetSettings] = {
    "fast": NetSettings(
        area=200_000, min_scale=0.25, min_side=288, zoomed_height=11, max_scale=1.5, tiny_threshold=0.6
    ),
    "normal": NetSettings(),
    "thorough": NetSettings(
        area=1_500_000, min_scale=0.8, zoomed_height=17, max_scale=3, tiny_threshold=0.15
    ),
}


class NetDetector:
    def __init__(self, weights: Arrays, settings: NetSettings | None = None) -> None:
        self._network = Network(weights["graph"])
        self.settings = settings or NetSettings()

    def with_effort(self, effort: Effort) -> Self:
        return with_settings(self, _EFFORTS[effort])

    def high_recall(self) -> Self:
        """The same network, finding fainter text and more false text, for a caller that checks each find."""
        return with_settings(
            self, replace(self.settings, area=max(self.settings.area, 1_000_000), core_threshold=0.1)
        )

    def detect(self, image: np.ndarray) -> list[LocatedWord]:
        height, width = image.shape[:2]
        settings = self.settings
        fitted = math.sqrt(settings.area / (width * height))
        scale = min(max(fitted, settings.min_scale, settings.min_side / min(width, height)), 1.0)
        view = _resized(image, scale)
        maps = self._maps(view)
        stages.picture("word cores", lambda: (255 * sigmoid(maps[encoding.CORE])).astype(np.uint8))
        detections = list(self._detections(image, (0, 0, width, height), view, maps))
        # Letters that fill the frame are more than the network can take in at once.
        while min(view.shape[:2]) > 160:
            view = _resized(view, 1 / 3)
            detections += [
                detection
                for detection in self._detections(
                    image, (0, 0, width, height), view, self._maps(view), zoom=False
                )
                if detection.seen_height > 30
            ]
        return [
            LocatedWord(seen.quad.astype(np.float32), seen.score, outline=seen.outline)
            for seen in non_maximum_suppression(detections)
        ]

    def locate_in_crop(self, image: np.ndarray) -> Iterator[LocatedWord]:
        size = np.array(image.shape[1::-1])
        for side in _CROP_SIDES:
            view = _resized(image, min(side / size.min(), 8 * side / size.max()))
            scales, margin = view.shape[1::-1] / size, _SIDE_STEP // 4
            view = cv2.copyMakeBorder(
                view, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=geometry.rim_colour(view)
            )
            # Bits of the neighbours reach into a crop, but its own word is the longest.
            if words := list(word_boxes(self._maps(view), self.settings.faint_threshold)):
                word = max(words, key=lambda word: word.score * geometry.size_of(word.polygon)[0])
                outline = None if word.outline is None else (word.outline - margin) / scales
                yield LocatedWord((word.polygon - margin) / scales, outline=outline)

    def _detections(
        self, image: np.ndarray, window: Window, view: np.ndarray, maps: np.ndarray, zoom: bool = True
    ) -> Iterator[Detection]:
        """The words in a view of a window, and in zoom passes at its smallest text."""
        settings = self.settings
        corner, far_corner = np.array(window).reshape(2, 2)
        view_size, image_size = np.array(view.shape[1::-1]), np.array(image.shape[1::-1])
        scales = view_size / (far_corner - corner)
        for word in word_boxes(maps, settings.core_threshold, settings.faint_threshold):
            quad = word.polygon
            height = geometry.size_of(quad)[1] if word.outline is None else outlines.height_of(word.outline)
            if word.score >= settings.min_score and (quad.mean(0) < view_size).all():
                margin = 0.3 * height
                cut = ((quad.min(0) < margin) & (corner > 0)) | (
                    (quad.max(0) > view_size - margin) & (far_corner < image_size)
                )
                outline = None if word.outline is None else word.outline / scales + corner
                yield Detection(
                    quad / scales + corner, word.score, height, bool(cut.any()), scales[0], outline
                )

        if not zoom or settings.max_scale < 1.2 * scales.max():
            return
        for box, height in _tiny_areas(maps, settings.tiny_threshold):
            left, top, right, bottom = (
                (box.clip(0, view_size) / scales + corner).round().astype(int).ravel().tolist()
            )
            factor = min(max(settings.zoomed_height / height, _LEAST_ZOOM), _MOST_ZOOM)
            if right > left and bottom > top:
                inner = _resized(
                    image[top:bottom, left:right], min(scales.max() * factor, settings.max_scale)
                )
                yield from self._detections(image, (left, top, right, bottom), inner, self._maps(inner))

    def _maps(self, view: np.ndarray) -> np.ndarray:
        height, width = view.shape[:2]
        padded = cv2.copyMakeBorder(
            view,
            0,
            -height % _SIDE_STEP,
            0,
            -width % _SIDE_STEP,
            cv2.BORDER_CONSTANT,
            value=geometry.rim_colour(view),
        )
        rows, columns = padded.shape[:2]
        maps = np.empty((encoding.MAP_COUNT, rows // STRIDE, columns // STRIDE), np.float32)
        for top, bottom, first_row in _spans(rows):
            for left, right, first_column in _spans(columns):
                found = self._network(_log_intensity_planes(padded[top:bottom, left:right]))
                kept = found[:, (first_row - top) // STRIDE :, (first_column - left) // STRIDE :]
                maps[:, first_row // STRIDE : bottom // STRIDE, first_column // STRIDE : right // STRIDE] = (
                    kept
                )
        return maps


def _log_intensity_planes(rgb: np.ndarray) -> np.ndarray:
    planes = np.empty((3, *rgb.shape[:2]), np.float32)
    for channel, plane in zip(cv2.split(rgb), planes, strict=True):
        cv2.LUT(channel, encoding.LOG_INTENSITY, plane)
    return planes


def _spans(length: int) -> Iterator[tuple[int, int, int]]:
    """Each tile's start and end, and where its answer takes over from the tile before."""
    count = max(math.ceil((length - 2 * _OVERLAP) / (_TILE - 2 * _OVERLAP)), 1)
    step = math.ceil((length - 2 * _OVERLAP) / count / _SIDE_STEP) * _SIDE_STEP
    for number in range(count):
        start = number * step
        yield start, min(start + step + 2 * _OVERLAP, length), start + _OVERLAP * (number > 0)


def _resized(image: np.ndarray, scale: float) -> np.ndarray:
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    image = geometry.halve_towards(image, size[0], 2)
    is_far = image.shape[1] > 1.5 * size[0] and image.shape[0] > 1.5 * size[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if is_far else cv2.INTER_LINEAR)


def _tiny_areas(maps: np.ndarray, threshold: float) -> Iterator[tuple[np.ndarray, float]]:
    """Boxes (two corners) round text that is too small, with room for its words' ends, and its height."""
    tiny = (sigmoid(maps[encoding.TINY]) > threshold).astype(np.uint8)
    # One or two stray cells are grain.
    _, numbers, extents, _ = cv2.connectedComponentsWithStats(tiny)
    tiny &= extents[numbers, cv2.CC_STAT_AREA] >= 4
    areas = cv2.dilate(tiny, np.ones((7, 11), np.uint8))
    # Filled twice, so that boxes which overlap become one.
    for _ in range(2):
        boxes = cv2.connectedComponentsWithStats(areas)[2][1:, :4]
        for left, top, width, height in boxes:
            areas[top : top + height, left : left + width] = 1
    for left, top, width, height in boxes:
        window = np.s_[top : top + height, left : left + width]
        typical = np.median(maps[encoding.LOG_HEIGHT][window][tiny[window] > 0])
        yield (
            np.array([[left, top], [left + width, top + height]]) * STRIDE,
            encoding.TYPICAL_HEIGHT * math.exp(typical),
        )
