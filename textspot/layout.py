"""Words into lines, and lines into blocks in reading order, at any angle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textspot import columns, geometry, writing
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
    linked = chains(quads)
    line_of = np.empty(len(words), int)
    for number, chain in enumerate(linked):
        line_of[chain] = number
    axes = _page_axes(quads, linked)
    is_leftwards = 2 * sum(writing.has_leftward_letters(word.text) for word in words) > len(words)
    # Seen in a mirror, a page in Arabic has its columns in the usual order.
    corners = quads @ axes.T * (-1 if is_leftwards else 1, 1)
    page = columns.Page(np.hstack([corners.min(1), corners.max(1)]), line_of, [word.text for word in words])
    blocks: list[list[Line]] = []
    for column in columns.columns(page):
        own = set(column.tolist())
        parts = [
            [words[index] for index in linked[number] if index in own]
            for number in np.unique(line_of[column])
        ]
        blocks += _blocks(list(map(_line, parts)), axes)
    return tuple(replace(line, block=number) for number, block in enumerate(blocks, 1) for line in block)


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


def _mended(row: list[Line], along: np.ndarray) -> list[Line]:
    """A short word without ascenders may fit neither of its neighbours, and yet fits their line."""
    mended: list[Line] = []
    for line in sorted(row, key=lambda line: min(line.polygon @ along)):
        if mended and _adjoin(np.array([mended[-1].polygon, line.polygon]), along):
            words = sorted([*mended.pop().words, *line.words], key=lambda word: sum(word.polygon @ along))
            line = _line(words)
        mended.append(line)
    return mended


def _adjoin(pair: np.ndarray, along: np.ndarray) -> bool:
    smaller, taller = sorted(geometry.size_of(quad)[1] for quad in pair)
    shorter, longer = sorted(pair, key=lambda quad: geometry.size_of(quad)[0])
    drift = (shorter.mean(0) - longer.mean(0)) @ geometry.text_axes(geometry.direction(longer))[1]
    return (
        min(pair[1] @ along) - max(pair[0] @ along) < 0.8 * taller
        and smaller > 0.35 * taller
        and abs(drift) < MAX_DRIFT * taller
        and all(geometry.direction(quad) @ along > MIN_ALIGNMENT for quad in pair)
    )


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


def _deskewed(x: np.ndarray, y: np.ndarray, lengths: np.ndarray, height: float) -> np.ndarray:
    """`y` at the slope that lines up the most cells. Words' own angles are too rough for a table."""
    slopes = np.array(sorted(np.linspace(-0.05, 0.05, 21), key=abs))
    tried = y - slopes[:, None] * x
    steps = np.diff(np.sort(tried), axis=1) / max(0.25 * height, 1e-6)
    # Long lines do know their angle, and speak against a slope that would lift their ends out of the row.
    lifted = (np.abs(slopes)[:, None] * lengths > 0.6 * height).sum(1)
    return tried[(np.exp(-(steps**2)).sum(1) - lifted - 10 * np.abs(slopes)).argmax()]


def _page_axes(quads: np.ndarray, linked: list[list[int]]) -> np.ndarray:
    """Along and down the main text."""
    alongs = np.array([line_direction(quads[chain]) for chain in linked])
    lengths = np.array([np.ptp(quads[chain] @ along) for chain, along in zip(linked, alongs, strict=True)])
    angles = np.arctan2(alongs[:, 1], alongs[:, 0])
    leader = np.bincount(np.round(angles / (np.pi / 12)).astype(int) % 24, lengths).argmax() * np.pi / 12
    weights = (np.cos(angles - leader) > MIN_ALIGNMENT) * lengths**2 + 1e-9
    along = weights @ alongs
    return geometry.text_axes(along / np.hypot(*along))


def _blocks(lines: list[Line], axes: np.ndarray) -> list[list[Line]]:
    """Top to bottom, and left to right within a row. A block ends at a wider gap, or a change of size."""
    quads = np.array([line.polygon for line in lines])
    lengths, heights = np.array([geometry.size_of(quad) for quad in quads]).T
    x, y = (quads.mean(1) @ axes.T).T
    y = _deskewed(x, y, lengths, float(np.median(heights)))

    rows: list[list[int]] = []
    for index in np.argsort(y, kind="stable"):
        if rows and y[index] - y[rows[-1][0]] < 0.5 * min(heights[index], heights[rows[-1][0]]):
            rows[-1].append(index)
        else:
            rows.append([index])
    sizes, pitches = np.array([heights[row].max() for row in rows]), np.diff([y[row].mean() for row in rows])
    smaller, larger = np.minimum(sizes[1:], sizes[:-1]), np.maximum(sizes[1:], sizes[:-1])
    around = np.pad(pitches, 1, constant_values=np.inf)
    usual = np.maximum(np.minimum(around[2:], around[:-2]), smaller)
    opens = [True, *((pitches > np.minimum(1.4 * usual, 4 * smaller)) | (larger > 1.7 * smaller))]
    blocks: list[list[Line]] = []
    for row, is_first in zip(rows, opens, strict=True):
        blocks += [[]] if is_first else []
        blocks[-1] += _mended([lines[index] for index in row], axes[0])
    return blocks
