"""Words into lines, and lines into reading order, at any angle."""

from collections.abc import Sequence

import numpy as np

from textspot import geometry, writing
from textspot.scene import Line, Word, as_polygon

# Limits for two neighbours on one line; lengths are in heights of the taller word.
MAX_GAP = 1.5
MAX_OVERLAP = 0.6
MAX_DRIFT = 0.4
MIN_HEIGHT_RATIO = 0.45
MIN_ALIGNMENT = 0.94  # the cosine of 20°


def arrange(words: Sequence[Word]) -> tuple[Line, ...]:
    if not words:
        return ()
    quads = np.array([word.polygon for word in words])
    lines = [_line([words[index] for index in chain]) for chain in chains(quads)]
    return tuple(_reading_order(lines))


def chains(quads: np.ndarray, max_gap: float = MAX_GAP, max_overlap: float = MAX_OVERLAP) -> list[list[int]]:
    """Link each word to at most one before it and one after it, closest pairs first."""
    centres = quads.mean(1)
    alongs = np.array([geometry.direction(quad) for quad in quads])
    lengths, heights = np.array([geometry.size_of(quad) for quad in quads]).reshape(-1, 2).T + 1e-6
    links = []
    for first in range(len(quads)):
        # Long words know their direction best.
        along = alongs * lengths[:, None] + alongs[first] * lengths[first]
        along /= np.hypot(*along.T)[:, None] + 1e-9
        step = centres - centres[first]
        ahead = (step * along).sum(1)
        taller = np.maximum(heights, heights[first])
        drift = np.abs(step[:, 1] * along[:, 0] - step[:, 0] * along[:, 1]) / taller
        gap = (ahead - (lengths + lengths[first]) / 2) / taller
        fits = (ahead > 0) & (gap < max_gap) & (gap > -max_overlap) & (drift < MAX_DRIFT)
        fits &= np.minimum(heights, heights[first]) > MIN_HEIGHT_RATIO * taller
        fits &= alongs @ alongs[first] > MIN_ALIGNMENT
        links += [(gap[second] + drift[second], first, int(second)) for second in np.flatnonzero(fits)]

    starting_at = {index: [index] for index in range(len(quads))}
    ending_at = dict(starting_at)
    for _, first, second in sorted(links):
        head, tail = ending_at.get(first), starting_at.get(second)
        if head and tail and head is not tail:
            del ending_at[first], starting_at[second]
            head += tail
            ending_at[head[-1]] = head
    return list(starting_at.values())


def _line(words: list[Word]) -> Line:
    quads = np.array([word.polygon for word in words])
    polygon = quads[0] if len(words) == 1 else geometry.enclose(quads, line_direction(quads))
    words = [words[index] for index in writing.logical_order([word.text for word in words])]
    return Line(
        text=writing.joined(word.text for word in words),
        polygon=as_polygon(polygon),
        angle=round(geometry.angle_of(polygon), 1) + 0.0,
        score=float(np.mean([word.score for word in words])),
        words=tuple(words),
    )


def line_direction(quads: np.ndarray) -> np.ndarray:
    """The words' own direction, or that from the first to the last if it makes the line thinner."""
    own, span = geometry.direction(quads.sum(0)), quads[-1].mean(0) - quads[0].mean(0)
    if span @ own <= 0:
        return own
    return min((own, span / np.hypot(*span)), key=lambda along: np.ptp(quads @ [-along[1], along[0]]))


def _deskewed(x: np.ndarray, y: np.ndarray, height: float) -> np.ndarray:
    """`y` at the slope that lines up the most cells. Words' own angles are too rough for a table."""
    slopes = np.array(sorted(np.linspace(-0.05, 0.05, 21), key=abs))
    tried = y - slopes[:, None] * x
    steps = np.diff(np.sort(tried), axis=1) / max(0.25 * height, 1e-6)
    return tried[(np.exp(-(steps**2)).sum(1) - 10 * np.abs(slopes)).argmax()]


def _reading_order(lines: list[Line]) -> list[Line]:
    """Top to bottom, and left to right within a row, as seen with the main text turned upright."""
    quads = np.array([line.polygon for line in lines])
    alongs = np.array([geometry.direction(quad) for quad in quads])
    lengths, heights = np.array([geometry.size_of(quad) for quad in quads]).T
    headings = np.round(np.arctan2(alongs[:, 1], alongs[:, 0]) / (np.pi / 12)).astype(int) % 24
    leader = np.bincount(headings, lengths).argmax() * np.pi / 12
    with_leader = alongs @ [np.cos(leader), np.sin(leader)] > MIN_ALIGNMENT
    x, y = (quads.mean(1) @ geometry.text_axes(geometry.direction(quads[with_leader].sum(0))).T).T
    y = _deskewed(x, y, float(np.median(heights)))

    rows: list[list[int]] = []
    for index in np.argsort(y, kind="stable"):
        if rows and y[index] - y[rows[-1][0]] < 0.5 * min(heights[index], heights[rows[-1][0]]):
            rows[-1].append(index)
        else:
            rows.append([index])
    return [lines[index] for row in rows for index in sorted(row, key=x.__getitem__)]
