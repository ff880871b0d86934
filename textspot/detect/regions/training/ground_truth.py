"""Which candidate regions of a training scene are text."""

from collections.abc import Sequence

import cv2
import numpy as np

from textspot import geometry
from textspot.detect.regions.candidates import Layer, Pyramid
from textspot.detect.regions.training.scenes import IGNORED
from textspot.stages import Arrays

# Overlap with a word's ink, over the stretch of the word that the region spans. So a run of touching
# letters is text too: the reader parts them.
_TEXT_OVERLAP = 0.5
# A region with less than this share of its pixels on ink is not text. Others teach nothing.
_MAX_STRAY_INK = 0.35
_MIN_HEIGHT = 0.35
# A small region with this share of its pixels on ink may be a dot or a mark of punctuation.
_MARK_INK = 0.5
_FRAGMENT_OVERLAP = 0.35
# A region may stick out of its word by this share of the word's height.
_MAX_OVERHANG = 0.2


def label_regions(scene: Arrays, pyramid: Pyramid, layers: Sequence[Layer], regions: Arrays) -> Arrays:
    """Each region's `label` (1 text, 0 not, -1 ignored); and the `word` and `line` that it lies on, or -1.

    `member` labels it as part of its line instead: marks are, and a blob that outgrows its word is not.
    """
    count, ink = len(regions["index"]), scene["ink"]
    label, word, line = np.zeros(count, np.int8), np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    member = np.zeros(count, np.int8)
    # The height of the word that a region lies on, as a vector.
    upright = np.zeros((count, 2), np.float32)
    axes = [geometry.text_axes(geometry.direction(polygon)) for polygon in scene["polygon"]]
    _, pieces = cv2.connectedComponents((ink > 0).view(np.uint8))
    piece_areas = np.bincount(pieces[ink > 0])
    points = np.argwhere(ink > 0)
    owners = ink[points[:, 0], points[:, 1]] - 1
    places = [np.sort((points[owners == number, ::-1] + 0.5) @ axis[0]) for number, axis in enumerate(axes)]
    for number, layer in enumerate(layers):
        scale, width = 2**layer.level, pyramid[layer.level].shape[1]
        y, x = (scale * place + scale // 2 for place in np.divmod(layer.pixels, width))
        under, piece_under = ink[y, x], pieces[y, x]
        inked = np.concatenate([[0], np.cumsum(under != 0)])
        for region in np.flatnonzero(regions["layer"] == number):
            start, area = layer.start[regions["index"][region]], layer.area[regions["index"][region]]
            if inked[start + area] - inked[start] < _MAX_STRAY_INK * area:
                continue
            label[region] = member[region] = -1
            shares = np.bincount(under[start : start + area] - IGNORED, minlength=3)[2:]
            if shares.max() < _MAX_STRAY_INK * area:
                continue
            owner = word[region] = shares.argmax()
            line[region] = scene["line_of_word"][owner]
            along, across = (regions["outline"][region] @ axes[owner].T).T
            spanned = np.ptp(np.searchsorted(places[owner], [along.min(), along.max()])) / scale**2
            edges = scene["polygon"][owner] @ axes[owner][1]
            upright[region] = np.ptp(edges) * axes[owner][1]
            tall = np.ptp(across) > _MIN_HEIGHT * np.ptp(edges)
            overhang = max(edges.min() - across.min(), across.max() - edges.max()) - scale
            overlap = shares[owner] / (area + spanned - shares[owner])
            touched = np.bincount(piece_under[start : start + area])[1:]
            whole_piece = touched.max() * scale**2 > _MARK_INK * piece_areas[touched.argmax() + 1]
            if overhang > _MAX_OVERHANG * np.ptp(edges) or shares[owner] < 0.9 * shares.sum():
                member[region] = 0
            elif tall and overlap > _TEXT_OVERLAP:
                label[region] = member[region] = 1
            elif whole_piece and shares[owner] > _MARK_INK * area:
                member[region] = 1
            elif overlap < _FRAGMENT_OVERLAP or not tall:
                member[region] = 0
    single = np.append(scene["single"], False)[word]
    return {
        "label": label,
        "member": member,
        "word": np.where(single, word, -1),
        "line": line,
        "upright": upright,
    }
