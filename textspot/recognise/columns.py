"""Vertical Chinese and Japanese, whose characters a detector of words often boxes one by one."""

from collections.abc import Sequence

import numpy as np

from textspot import geometry, layout
from textspot.protocols import LocatedWord

_DOWN = (0, 1)
# In widths of a character: the widest box that is one character, and the widest gap in a column.
_WIDEST, _MAX_GAP = 1.5, 0.7


def with_columns(words: Sequence[LocatedWord]) -> list[LocatedWord]:
    """Each run of boxes that lie closer above one another than beside any becomes one box, read downwards."""
    quads = np.array([geometry.enclose(word.polygon, _DOWN) for word in words]).reshape(-1, 4, 2)
    lows, highs = quads.min(1), quads.max(1)
    widths, heights = (highs - lows).T
    narrow = np.flatnonzero(widths < _WIDEST * heights)
    columns, taken = [], set()
    for chain in layout.chains(quads[narrow], _MAX_GAP, max_overlap=1):
        members = narrow[chain]
        quad = geometry.enclose(quads[members], _DOWN)
        (left, top), (right, bottom) = quad.min(0), quad.max(0)
        aside = np.maximum(lows[:, 0] - right, left - highs[:, 0])
        beside = aside[(lows[:, 1] < bottom) & (highs[:, 1] > top) & (aside > 0)]
        gaps = lows[members[1:], 1] - highs[members[:-1], 1]
        if len(gaps) and beside.min(initial=np.inf) > max(np.median(gaps), 0.3 * (right - left)):
            columns.append(LocatedWord(quad, max(words[index].score for index in members)))
            taken.update(members.tolist())
    return [word for index, word in enumerate(words) if index not in taken] + columns
