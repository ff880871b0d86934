"""Letters that stand one above another. A detector boxes them apart, as it must a table's digits."""

from collections.abc import Iterator, Sequence

import numpy as np

from textspot import geometry
from textspot.recognise.net.strips import Reading

# In widths of a letter's cell: room for an I that was not found, and how far a table's next column may be.
_MAX_GAP, _ROW_REACH = 3.0, 10.0


def stacks(readings: Sequence[Reading]) -> Iterator[tuple[list[int], np.ndarray]]:
    """Columns of lines that hold no digit and have nothing beside them, each with a box that runs down it."""
    corners = np.array([reading.line.quad for reading in readings]).reshape(-1, 4, 2)
    lows, highs = corners.min(1), corners.max(1)
    (widths, heights), middles = (highs - lows).T, (lows + highs)[:, 0] / 2
    is_downwards = np.array(
        [reading.line.along[1] > 0.9 and len(reading.symbols) > 1 for reading in readings], bool
    )
    cells = np.where(is_downwards, widths, np.maximum(widths, heights))
    columns: list[list[int]] = []
    for index in np.argsort(lows[:, 1]).tolist():
        text = "".join(symbol.text for symbol in readings[index].symbols)
        if widths[index] > 1.5 * heights[index] or (len(text) > 1 and not is_downwards[index]):
            continue
        in_row = (lows[:, 1] < highs[index, 1]) & (highs[:, 1] > lows[index, 1])
        aside = np.maximum(lows[:, 0] - highs[index, 0], lows[index, 0] - highs[:, 0]) / cells[index]
        if (in_row & (aside > 0) & (aside < _ROW_REACH)).any():
            continue
        for column in columns:
            last, cell = column[-1], max(cells[column[-1]], cells[index])
            if (
                abs(middles[index] - middles[last]) < 0.3 * cell
                and lows[index, 1] - highs[last, 1] < _MAX_GAP * cell
            ):
                column.append(index)
                break
        else:
            columns.append([index])
    for column in columns:
        text = "".join(symbol.text for index in column for symbol in readings[index].symbols)
        if len(text) > 1 and sum(map(str.isupper, text)) > len(text) / 2 and set(text).isdisjoint("23456789"):
            yield column, geometry.enclose(corners[column], (0, 1))
