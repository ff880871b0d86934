"""The words of a photo that may be a registration, ranked by how much they look like one."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from statistics import fmean

import cv2
import numpy as np

from textspot import geometry, layout
from textspot.scene import Word

# The words of one row differ in height by less than this; a country's code or a sticker is smaller.
_SAME_SIZE = 0.65
# Two boxes are in one place if this share of the smaller lies in the larger.
SAME_PLACE = 1 / 3
_MOST_WORDS = 4
_WIDE_GAP = 0.6
# How common each number of characters is on plates.
_LENGTHS = {1: 0.005, 2: 0.02, 3: 0.05, 4: 0.2, 5: 0.6, 6: 1.0, 7: 1.0, 8: 0.8, 9: 0.4, 10: 0.3, 11: 0.05}
_NOT_ON_PLATES = re.compile(r"[@$£€%&]|\d:\d\d\b|(?i:www)|\.[a-z]{2}|\d[-/.]\d\d[-/.]\d")


@dataclass(frozen=True, eq=False)
class Candidate:
    """One row of words, or two. `prior` is less than 1 for what is less often a plate than a whole row."""

    rows: tuple[tuple[Word, ...], ...]
    prior: float = 1.0

    @cached_property
    def quads(self) -> list[np.ndarray]:
        return [enclosing([word.polygon for word in row]) for row in self.rows]

    @cached_property
    def quad(self) -> np.ndarray:
        return enclosing(self.quads)

    @cached_property
    def height(self) -> float:
        return max(1.0, *(geometry.size_of(quad)[1] for quad in self.quads))

    @cached_property
    def likeness(self) -> float:
        words = [word for row in self.rows for word in row]
        text = " ".join(word.text for word in words)
        length = sum(geometry.size_of(quad)[0] for quad in self.quads)
        if not text.strip():
            return 0.1 * _near(length / self.height, 4.0, 0.6)
        scores = [char.score for word in words for char in word.chars] or [word.score for word in words]
        pitch = length / self.height / max(1, sum(char.isalnum() for char in text))
        shape = _near(max(pitch, 0.65), 0.65, 0.5) * self.prior
        return text_likeness(text) * fmean(scores) * shape


def text_likeness(text: str) -> float:
    """From 0 to 1. Most plates mix five to eight capitals and digits, as names and phone numbers do not."""
    plain = [char for char in text if char.isalnum()]
    digits = sum(char.isdigit() for char in plain)
    small = sum(char.islower() and char not in "cosuvwxzl" for char in plain)
    mix = 1.0 if 1 < digits < len(plain) else 0.6 if digits == 1 else 0.3 if digits else 0.12
    return _LENGTHS.get(len(plain), 0.002) * mix * 0.4**small * (0.1 if _NOT_ON_PLATES.search(text) else 1)


def candidates(words: Sequence[Word]) -> list[Candidate]:
    """Likeliest first."""
    rows = [row for line in layout.arrange(words) for row in _rows(line.words)]
    short = [row for row in rows if _may_be_half(row.rows[0])]
    pairs = [(upper, lower) for upper, lower in permutations(short, 2) if _is_over(upper, lower)]
    stacked = [Candidate(upper.rows + lower.rows, upper.prior * lower.prior) for upper, lower in pairs]
    halves = {row for pair, whole in zip(pairs, stacked, strict=True) if whole.likeness > 0.2 for row in pair}
    rows = [replace(row, prior=0.2 * row.prior) if row in halves else row for row in rows]
    return sorted(rows + stacked, key=lambda candidate: -candidate.likeness)


def overlap(one: np.ndarray, other: np.ndarray) -> bool:
    smaller = min(cv2.contourArea(one), cv2.contourArea(other))
    return bool(cv2.intersectConvexConvex(one, other)[0] > SAME_PLACE * smaller)


def enclosing(quads: Sequence[object]) -> np.ndarray:
    corners = np.array(quads, np.float32)
    return corners[0] if len(corners) == 1 else geometry.enclose(corners, geometry.direction(corners.sum(0)))


def _rows(words: Sequence[Word]) -> Iterator[Candidate]:
    """Each stretch of a line's words of one size that may stand alone."""
    heights = [geometry.size_of(word.polygon)[1] for word in words]
    sizes = {
        tuple(index for index, height in enumerate(heights) if _SAME_SIZE * tallest <= height <= tallest)
        for tallest in heights
    }
    for indices in sorted(sizes):
        if any(set(indices) < set(others) for others in sizes):
            continue
        alike = [words[index] for index in indices]
        for start in range(len(alike)):
            for end in range(start + 1, min(start + _MOST_WORDS, len(alike)) + 1):
                before = _probability_apart(alike[start - 1], alike[start], alike[start - 1]) if start else 1
                after = _probability_apart(alike[end - 1], alike[end], alike[end]) if end < len(alike) else 1
                if before * after:
                    yield Candidate((tuple(alike[start:end]),), before * after)


def _probability_apart(first: Word, second: Word, left_out: Word) -> float:
    """A sticker may stand in line with a plate, and its frame may pass for a word."""
    is_far = math.dist(first.polygon[1], second.polygon[0]) > _WIDE_GAP * geometry.size_of(first.polygon)[1]
    return 0.5 if is_far or left_out.score <= 0.5 else 0.0


def _may_be_half(words: Sequence[Word]) -> bool:
    """Ornaments and small print above a registration are read too, but not confidently."""
    scores = [char.score for word in words for char in word.each_char() if char.text.isalnum()]
    return 1 <= len(scores) <= 7 and min(scores) > 0.4 and fmean(scores) > 0.8


def _is_over(upper: Candidate, lower: Candidate) -> bool:
    if abs(upper.quad[0, 1] - lower.quad[0, 1]) > 4 * lower.height:
        return False
    axes = geometry.text_axes(geometry.direction(lower.quad))
    along, down = axes @ (lower.quad.mean(0) - upper.quad.mean(0))
    gap = (down - (upper.height + lower.height) / 2) / lower.height
    is_same_size = min(upper.height, lower.height) > 0.7 * max(upper.height, lower.height)
    is_centred = abs(along) < 0.3 * max(geometry.size_of(row.quad)[0] for row in (upper, lower))
    return is_same_size and is_centred and -0.3 < gap < 0.7


def _near(value: float, usual: float, spread: float) -> float:
    return math.exp(-0.5 * (math.log(max(value, 1e-3) / usual) / spread) ** 2)
