"""Located words that lie on one straight line, to be read together.

In its line, a word shows its case by its neighbours' height, and marks that no detector boxes are read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from textspot import geometry, layout
from textspot.protocols import LocatedWord

# A line is at most this much taller than its tallest word, or its letters would be too small to read.
_MAX_SPREAD = 1.35
# In heights: room for a dash between two wide spaces.
_MAX_GAP = 2.4
# Boxes that overlap share a strip too, or the letters that both hold would be read twice.
_MAX_OVERLAP = 3.0
# A box shorter than this many heights does not know its own direction.
_SHORT = 1.6
# The length of the mean direction, where nearly all words run one way.
_UNANIMOUS = 0.9


@dataclass(frozen=True, eq=False)
class TextLine:
    words: tuple[LocatedWord, ...]

    @cached_property
    def along(self) -> np.ndarray:
        return layout.line_direction(np.array([word.polygon for word in self.words]))

    @cached_property
    def quad(self) -> np.ndarray:
        if len(self.words) == 1:
            return self.words[0].polygon
        return geometry.enclose([word.polygon for word in self.words], self.along)

    @cached_property
    def boxes(self) -> np.ndarray:
        """Each word's start, top, end and bottom, along and down the line."""
        corners = np.array([word.polygon for word in self.words]) @ geometry.text_axes(self.along).T
        return np.hstack([corners.min(1), corners.max(1)])

    @cached_property
    def height(self) -> float:
        return float(np.ptp(self.boxes[:, 1::2]))

    def words_at(self, places: Sequence[float]) -> list[int]:
        """The number of the word nearest to each place along the line."""
        return np.maximum(self.boxes[:, :1] - places, places - self.boxes[:, 2:3]).argmin(0).tolist()

    def turned_over(self) -> "TextLine":
        return TextLine(tuple(_turned_over(word) for word in reversed(self.words)))


def text_lines(words: Sequence[LocatedWord]) -> Iterator[TextLine]:
    words = _aligned(words)
    for chain in layout.chains(
        np.array([word.polygon for word in words]).reshape(-1, 4, 2), _MAX_GAP, _MAX_OVERLAP
    ):
        line = TextLine((words[chain[0]],))
        for index in chain[1:]:
            longer = TextLine((*line.words, words[index]))
            if longer.height <= _MAX_SPREAD * max(geometry.size_of(word.polygon)[1] for word in longer.words):
                line = longer
            else:
                yield line
                line = TextLine((words[index],))
        yield line


def _aligned(words: Sequence[LocatedWord]) -> list[LocatedWord]:
    """Give short and reversed words the direction of a longer neighbour on their line, or of all the text."""
    aligned = list(words)
    quads = np.array([word.polygon for word in words], float).reshape(-1, 4, 2)
    centres = quads.mean(1)
    alongs = np.array([geometry.direction(quad) for quad in quads]).reshape(-1, 2)
    lengths, heights = np.array([geometry.size_of(quad) for quad in quads]).reshape(-1, 2).T + 1e-6
    settled = np.zeros(len(words), bool)
    votes = np.where(lengths < _SHORT * heights, 0, lengths * [word.score for word in words])
    common = votes @ alongs / max(votes.sum(), 1e-6)
    for index in np.argsort(-lengths / heights, kind="stable"):
        step = centres[index] - centres
        gap = (np.abs((step * alongs).sum(1)) - (lengths + lengths[index]) / 2) / heights
        drift = np.abs(step[:, 1] * alongs[:, 0] - step[:, 0] * alongs[:, 1]) / heights
        alike = (max(heights[index], lengths[index] / _SHORT) > 0.4 * heights) & (
            heights[index] < 1.8 * heights
        )
        leaders = np.flatnonzero(settled & alike & (gap < layout.MAX_GAP) & (drift < layout.MAX_DRIFT))
        short = lengths[index] < _SHORT * heights[index]
        settled[index] = len(leaders) > 0 or not short
        if not len(leaders):
            if short and np.hypot(*common) > _UNANIMOUS and common @ alongs[index] < _UNANIMOUS:
                alongs[index] = common / np.hypot(*common)
                aligned[index] = replace(words[index], polygon=geometry.enclose(quads[index], alongs[index]))
            continue
        along = alongs[leaders[gap[leaders].argmin()]]
        if along @ alongs[index] < -layout.MIN_ALIGNMENT:
            aligned[index], alongs[index] = _turned_over(words[index]), -alongs[index]
        elif short and along @ alongs[index] < layout.MIN_ALIGNMENT:
            aligned[index], alongs[index] = (
                replace(words[index], polygon=geometry.enclose(quads[index], along)),
                along,
            )
    return aligned


def _turned_over(word: LocatedWord) -> LocatedWord:
    return replace(word, polygon=geometry.turned_over(word.polygon), glyphs=word.glyphs[::-1])
