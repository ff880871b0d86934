"""Cut a page into columns, at the gutters that have running text beside them.

A table has gutters too. What tells them apart is that a column's sentences run on from line to line.
Lengths are in heights of a typical word.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

_MIN_WORDS = 16
_MIN_GUTTER, _WIDE_GUTTER = 0.7, 1.5
# Spaces line up by chance in justified and monospaced text, but a gutter is this many times as wide.
_SPACES_IN_GUTTER = 1.8
_MIN_COLUMN = 8.0
_MAX_PITCH, _MAX_INDENT = 2.6, 3.0
_MOST_TRIED = 12


class Page(NamedTuple):
    """For each word: its left, top, right and bottom with the page upright, its line's number, its text."""

    boxes: np.ndarray
    lines: np.ndarray
    texts: Sequence[str]


def columns(page: Page) -> Iterator[np.ndarray]:
    """The words of each part of the page that is read row by row, in reading order."""
    parts = [np.arange(len(page.boxes))]
    while parts:
        words = parts.pop()
        cuts = list(_cuts(page, words)) if len(words) >= _MIN_WORDS else []
        if cuts:
            tallest = max(cuts, key=lambda cut: np.ptp(page.boxes[np.concatenate(cut[1:3]), 1]))
            parts += [part for part in reversed(tallest) if len(part)]
        else:
            yield words


def _cuts(page: Page, words: np.ndarray) -> Iterator[list[np.ndarray]]:
    """For each gutter, the words above it, to its left, to its right and below it."""
    left, top, right, bottom = page.boxes[words].T
    height, middle = float(np.median(bottom - top)), (top + bottom) / 2
    order = np.lexsort((left, page.lines[words]))
    spaces = np.full(len(words), np.inf)
    spaces[order[1:]] = np.where(
        np.diff(page.lines[words][order]), np.inf, left[order[1:]] - right[order[:-1]]
    )
    if not np.isfinite(spaces).any():
        spaces[order[0]] = 0
    width = max(_MIN_GUTTER * height, _SPACES_IN_GUTTER * float(np.median(spaces[np.isfinite(spaces)])))
    # A speck, or a bit of a rule, does not end a gutter.
    is_solid = (right - left > 1.5 * height) | [page.texts[word][:1].isalnum() for word in words]

    for x in _margins(left[(spaces > width) & (left > left.min() + _MIN_COLUMN * height)], height):
        crosses = is_solid & (left < x - 0.35 * height) & (right > x - 0.85 * width)
        is_right = left + right > 2 * x - width
        edges = np.sort(np.concatenate([top[crosses], bottom[crosses]]))
        stretches = np.where(crosses, -1, edges.searchsorted(middle))
        numbers, counts = np.unique(stretches[~crosses], return_counts=True)
        for number in numbers[counts >= _MIN_WORDS]:
            beside = stretches == number
            for start, end in _in_columns(page, words[beside], is_right[beside], x, height):
                inside = beside & (start <= middle) & (middle <= end)
                above = ~inside & (middle < middle[inside].min())
                yield [
                    words[part] for part in (above, inside & ~is_right, inside & is_right, ~inside & ~above)
                ]


def _margins(starts: np.ndarray, height: float) -> Iterator[float]:
    """Where several lines begin, the commonest place first."""
    starts = np.sort(starts)
    counts = starts.searchsorted(starts + 0.5 * height) - np.arange(len(starts))
    for _ in range(_MOST_TRIED):
        if counts.max(initial=0) < 2:
            return
        best = int(counts.argmax())
        yield (x := float(starts[best + counts[best] // 3]))
        counts[np.abs(starts - x) < height] = 0


def _in_columns(
    page: Page, words: np.ndarray, is_right: np.ndarray, x: float, height: float
) -> Iterator[tuple[float, float]]:
    """The top and bottom of each section in which the words on the two sides of a gutter are columns."""
    if is_right.all() or not is_right.any():
        return
    sides = [_lines(page, words[side]) for side in (~is_right, is_right)]
    prose = [boxes[_runs_on(boxes, continues, height)] for boxes, continues in sides]
    # Of three columns, only the nearest says anything about this gutter.
    prose[0] = prose[0][prose[0][:, 2] > x - 0.5 * (prose[0][:, 2] - prose[0][:, 0]) - 8 * height]
    prose[1] = prose[1][prose[1][:, 0] < x + _MAX_INDENT * height]
    left, right = sides[0][0], sides[1][0]
    for section in _sections(left, right, np.vstack(prose), height):
        own_left, own_right, left_prose, right_prose = (
            _within(each, *section) for each in (left, right, *prose)
        )
        if not len(own_left) or not len(own_right):
            continue
        # Prices stand to the right of running text, and terms to its left, in a narrow column of their own.
        left_width, right_width = (np.max(each[:, 2] - each[:, 0]) for each in (own_left, own_right))
        is_running = (
            min(len(left_prose), len(right_prose)) >= 2
            or (len(left_prose) >= 4 and right_width > _MIN_COLUMN * height)
            or (len(right_prose) >= 4 and left_width > 0.7 * right_width)
        )
        is_wide = x - own_left[:, 2].max() > _WIDE_GUTTER * height
        if is_running and max(len(own_left), len(own_right)) >= (3 if is_wide else 5):
            yield section


def _within(boxes: np.ndarray, start: float, end: float) -> np.ndarray:
    middles = boxes[:, 1::2].mean(1)
    return boxes[(start <= middles) & (middles <= end)]


def _lines(page: Page, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The box of each line, and whether it starts as the middle of a sentence may."""
    words = words[np.lexsort((page.boxes[words, 0], page.lines[words]))]
    firsts = np.flatnonzero(np.diff(page.lines[words], prepend=-1))
    boxes = page.boxes[words]
    boxes = np.hstack([np.minimum.reduceat(boxes[:, :2], firsts), np.maximum.reduceat(boxes[:, 2:], firsts)])
    initials = [page.texts[word][:1] for word in words[firsts]]
    return boxes, np.array([not char or (char.isalpha() and not char.isupper()) for char in initials])


def _runs_on(boxes: np.ndarray, continues: np.ndarray, height: float) -> np.ndarray:
    """The lines that are full and go on in the line below, and those lines."""
    full = np.flatnonzero(boxes[:, 2] - boxes[:, 0] > _MIN_COLUMN * height)
    upper, lower = boxes[full, None], boxes[continues]
    pitch = (lower[:, 1] + lower[:, 3] - upper[..., 1] - upper[..., 3]) / 2
    links = (0.5 * height < pitch) & (pitch < _MAX_PITCH * height)
    links &= np.abs(lower[:, 0] - upper[..., 0]) < _MAX_INDENT * height
    return np.union1d(full[links.any(1)], np.flatnonzero(continues)[links.any(0)])


def _sections(
    left: np.ndarray, right: np.ndarray, prose: np.ndarray, height: float
) -> Iterator[tuple[float, float]]:
    """The stretches of a gutter, less the titles, headers and footers that only happen not to cross it."""
    if not len(prose):
        return
    lines = np.vstack([left, right])
    lines = lines[lines[:, 1].argsort()]
    gaps = lines[1:, 1] - np.maximum.accumulate(lines[:-1, 3])
    breaks = np.flatnonzero(gaps > 0.9 * height) + 1
    bands, gaps = np.split(lines, breaks), [np.inf, *gaps[breaks - 1], np.inf]
    body = np.median(prose[:, 3] - prose[:, 1])
    section: list[tuple[float, float]] = []
    waiting: list[tuple[float, float]] = []
    for band, above, below in zip(bands, gaps, gaps[1:], strict=False):
        span = band[:, 1].min(), band[:, 3].max()
        if len(_within(prose, *span)):
            section, waiting = [*section, *waiting, span], []
            continue
        size = span[1] - span[0]
        widths, heights = (band[:, 2:] - band[:, :2]).T
        is_one_line = size < 1.3 * heights.max() and np.ptp(band[:, ::2]) - widths.sum() < 0.6 * size
        is_title = is_one_line and 1.15 * body < size < 3 * body and max(above, below) < 4 * height
        if section and is_title:
            yield section[0][0], section[-1][1]
            section, waiting = [], []
        elif section or (band[:, 0].min() < left[:, 0].min() + height and below < 2 * height):
            waiting.append(span)
        else:
            waiting = []
    if section:
        yield section[0][0], section[-1][1]
