"""Locator `text`, and the zoom pass that both locators end with."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from textspot import geometry
from textspot.plates import rows
from textspot.plates.closeup import CloseUp
from textspot.plates.rows import Candidate
from textspot.protocols import Detector, Reader
from textspot.scene import Word

# The first pass widens the photo by so much, and shrinks it to this size if it is larger.
STRETCH, LONGEST_SIDE = 1.35, 4096
# How many places get a zoom pass.
PLACES = 6
# Each zoom pass: the characters' height in pixels, and how much they are widened.
ZOOM_PASSES = ((22, 1.4), (30, 1.2))


def likely_places(detector: Detector, reader: Reader, rgb: np.ndarray) -> list[Candidate]:
    """The most plate-like text in each of a few separate places."""
    height, width = rgb.shape[:2]
    whole = geometry.upright_box(0, 0, width, height)
    scale = min(1.0, LONGEST_SIDE / max(width, height))
    view = CloseUp(rgb, whole, 100 / scale, 100, (0, 0), STRETCH)
    found = rows.candidates(_words(detector, reader, view))
    kept = geometry.non_maximum_suppression([each.quad for each in found], rows.SAME_PLACE)
    return list(compress(found, kept))[:PLACES]


def zoom_in(
    detector: Detector, reader: Reader, rgb: np.ndarray, quad: np.ndarray, height: float
) -> list[Candidate]:
    """Each pass's best candidate at `quad`, where characters about `height` tall may be part of a plate."""
    ends = max(1.5, 6.5 - geometry.size_of(quad)[0] / max(height, 1))
    found = []
    for size, stretch in ZOOM_PASSES:
        view = CloseUp(rgb, quad, height, size, (ends, 1.8), stretch)
        words = _words(detector, reader, view)
        near = geometry.portion(quad, 0, 1, -0.5, 1.5)
        found += [each for each in rows.candidates(words) if rows.overlap(each.quad, near)][:1]
    return found


def _words(detector: Detector, reader: Reader, view: CloseUp) -> Sequence[Word]:
    """Whether a find is a plate is decided later, so the reader is told to trust them all."""
    located = [replace(word, score=1.0) for word in detector.detect(view.rgb)]
    words = map(view.word_in_photo, reader.read(view.rgb, located))
    return [word for word in words if abs(geometry.angle_of(word.polygon)) < 60]
