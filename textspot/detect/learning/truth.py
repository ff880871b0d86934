"""Which candidate regions of a training scene are text."""

from collections.abc import Sequence

import numpy as np

from textspot import geometry
from textspot.detect.candidates import Layer, Pyramid
from textspot.detect.learning.scenes import UNSURE
from textspot.stages import Arrays

# Overlap with a word's ink, over the stretch of the word that the region spans. So a run of touching
# letters is text too: the reader parts them.
_TEXT_OVERLAP = 0.5
# A region with less than this share of its pixels on ink is not text. Others teach nothing.
_MAX_STRAY_INK = 0.35
_MIN_HEIGHT = 0.35


def label_regions(scene: Arrays, pyramid: Pyramid, layers: Sequence[Layer], regions: Arrays) -> Arrays:
    """Each region's `label` (1 text, 0 not, -1 unsure); and the `word` and `line` that it lies on, or -1."""
    count, ink = len(regions["index"]), scene["ink"]
    label, word, line = np.zeros(count, np.int8), np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    axes = [geometry.text_axes(geometry.direction(polygon)) for polygon in scene["polygon"]]
    points = np.argwhere(ink > 0)
    owners = ink[points[:, 0], points[:, 1]] - 1
    places = [np.sort((points[owners == number, ::-1] + 0.5) @ axis[0]) for number, axis in enumerate(axes)]
    for number, layer in enumerate(layers):
        scale, (height, width) = 2**layer.level, pyramid[layer.level].shape[:2]
        under = ink[scale // 2 :: scale, scale // 2 :: scale][:height, :width].ravel()[layer.pixels]
        inked = np.concatenate([[0], np.cumsum(under != 0)])
        for region in np.flatnonzero(regions["layer"] == number):
            start, area = layer.start[regions["index"][region]], layer.area[regions["index"][region]]
            if inked[start + area] - inked[start] < _MAX_STRAY_INK * area:
                continue
            label[region] = -1
            shares = np.bincount(under[start : start + area] - UNSURE, minlength=3)[2:]
            if shares.max() < _MAX_STRAY_INK * area:
                continue
            owner = word[region] = shares.argmax()
            line[region] = scene["line_of_word"][owner]
            along, across = (regions["outline"][region] @ axes[owner].T).T
            spanned = np.ptp(np.searchsorted(places[owner], [along.min(), along.max()])) / scale**2
            tall = np.ptp(across) > _MIN_HEIGHT * geometry.size_of(scene["polygon"][owner])[1]
            if tall and shares[owner] > _TEXT_OVERLAP * (area + spanned - shares[owner]):
                label[region] = 1
    single = np.append(scene["single"], False)[word]
    return {"label": label, "word": np.where(single, word, -1), "line": line}
