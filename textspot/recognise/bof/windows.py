"""Where a word may be cut into characters, and the patch that each guess is judged by."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from textspot.recognise.normalising import MARGIN, TEXT_HEIGHT, Strip

PATCH = 32
SHAPE_FEATURES = 4
# The character's box fills the patch but for this border, unless that stretches it more than so much.
_BORDER = 3
_MAX_STRETCH = 2.0
# In heights of the word's ink.
_MIN_SLICE = 0.14
_MAX_WIDTH = 1.7
_MAX_CRACK = 0.4
_MAX_SLICES = 5
_MIN_INK = 4


@dataclass(frozen=True, eq=False)
class Slices:
    """A strip's ink, cut at every gap and every neck. A window is a run of slices, `first` to `last`.

    `boxes` are left, top, right and bottom; slices between two gaps share a `piece`.
    """

    strip: Strip
    boxes: np.ndarray
    piece: np.ndarray
    ink: np.ndarray

    @property
    def height(self) -> float:
        return float(self.boxes[:, 3].max() - self.boxes[:, 1].min())

    def pieces(self) -> list[tuple[int, int]]:
        firsts = np.flatnonzero(np.diff(self.piece, prepend=-1)).tolist()
        return list(zip(firsts, [first - 1 for first in firsts[1:]] + [len(self.piece) - 1], strict=True))

    def windows(self) -> list[tuple[int, int]]:
        """Every run that could be one character, in order of its end."""
        left, right, height = self.boxes[:, 0].tolist(), self.boxes[:, 2].tolist(), self.height
        found = set(self.pieces())
        if right[-1] - left[0] <= _MAX_WIDTH * height:
            found.add((0, len(left) - 1))
        for first in range(len(left)):
            found.add((first, first))
            for last in range(first + 1, min(first + _MAX_SLICES, len(left))):
                if (
                    right[last] - left[first] > _MAX_WIDTH * height
                    or left[last] - right[last - 1] > _MAX_CRACK * height
                ):
                    break
                found.add((first, last))
        return sorted(found, key=lambda window: window[::-1])

    def boxes_of(self, windows: list[tuple[int, int]]) -> np.ndarray:
        left, top, right, bottom = self.boxes.T.tolist()
        boxes = [(left[a], min(top[a : b + 1]), right[b], max(bottom[a : b + 1])) for a, b in windows]
        return np.array(boxes, np.float32).reshape(-1, 4)

    def shapes(self, boxes: np.ndarray) -> np.ndarray:
        """What scaling to a patch loses: a box's proportions, and its place between top line and baseline."""
        pieces = self.boxes_of(self.pieces())
        tall = pieces[pieces[:, 3] - pieces[:, 1] >= 0.4 * (pieces[:, 3] - pieces[:, 1]).max()]
        top, baseline = tall[:, 1].min(), np.sort(tall[:, 3])[(len(tall) - 1) // 2]
        left, upper, right, lower = boxes.T
        height = max(baseline - top, 4)
        columns = [
            0.5 * np.log((right - left) / (lower - upper)),
            (upper - top) / height,
            (lower - baseline) / height,
        ]
        return np.clip(np.column_stack([*columns, (right - left) / height / 2]), -1.2, 1.2).astype(np.float16)


def slice_strip(strip: Strip) -> Slices:
    ink = strip.ink
    profile = ink.sum(0)
    edges = np.flatnonzero(np.diff(profile > 0, prepend=False, append=False)).reshape(-1, 2)
    runs = [(start, end) for start, end in edges.tolist() if profile[start:end].sum() >= _MIN_INK]
    if not runs:
        whole = np.array([[MARGIN, MARGIN, ink.shape[1] - MARGIN, MARGIN + TEXT_HEIGHT]])
        return Slices(strip, whole, np.zeros(1, int), np.ones(1))
    tops = np.where(profile, ink.argmax(0), len(ink))
    bottoms = np.where(profile, len(ink) - ink[::-1].argmax(0), 0)
    least = max(2, round(_MIN_SLICE * (bottoms.max() - tops.min())))
    # Grey still dips between letters that blur has joined; and a joint is short, where a bowl is tall.
    darkness = np.where(ink, np.median(strip.grey[~ink]) - strip.grey, 0).clip(0).sum(0)
    thickness = darkness * (profile.sum() / max(darkness.sum(), 1e-6)) + 0.3 * (bottoms - tops)
    boxes, pieces = [], []
    for piece, (start, end) in enumerate(runs):
        cuts = [start, *(start + neck for neck in _necks(thickness[start:end], least)), end]
        boxes += [(a, tops[a:b].min(), b, bottoms[a:b].max()) for a, b in pairwise(cuts)]
        pieces += [piece] * (len(cuts) - 1)
    total, table = np.concatenate([[0], np.cumsum(profile)]), np.array(boxes)
    return Slices(strip, table, np.array(pieces), total[table[:, 2]] - total[table[:, 0]])


def _necks(thickness: np.ndarray, least: int) -> list[int]:
    """Columns at which to try a cut: local minima, thinnest first, at least `least` apart."""
    values = (thickness[1:] + thickness[:-1]).tolist()
    dips = [
        column
        for column in range(least, len(values) + 2 - least)
        if values[column - 2] >= values[column - 1] <= values[column]
    ]
    necks: list[int] = []
    for column in sorted(dips, key=lambda column: values[column - 1]):
        if all(abs(column - neck) > least for neck in necks):
            necks.append(column)
    return sorted(necks)


def cut_patches(strip: Strip, boxes: np.ndarray, warps: np.ndarray | None = None) -> np.ndarray:
    """Each box as a uint8 patch of full contrast. `warps` are 2×2 distortions, for training."""
    patches = np.empty((len(boxes), PATCH, PATCH), np.uint8)
    for index, (left, top, right, bottom) in enumerate(boxes.tolist()):
        # Dots and dashes stay small in their patches.
        height = max(bottom - top, (right - left) / _MAX_STRETCH, TEXT_HEIGHT / 3)
        scale = np.diag([max(right - left, height / _MAX_STRETCH), height]) / (PATCH - 2 * _BORDER)
        scale = scale if warps is None else scale @ warps[index]
        corner = np.array([left + right - 1, top + bottom - 1]) / 2 - scale.sum(1) * (PATCH - 1) / 2
        patch = cv2.warpAffine(
            strip.grey,
            np.column_stack([scale, corner]),
            (PATCH, PATCH),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        patches[index] = cv2.normalize(patch, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return patches
