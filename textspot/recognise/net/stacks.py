"""Letters that stand one above another. A detector boxes them apart, as it must a table's digits."""

from collections.abc import Iterator, Sequence

import numpy as np

from textspot import geometry
from textspot.protocols import LocatedWord
from textspot.recognise.net.strips import Reading, StripReader
from textspot.recognise.net.text_lines import TextLine

# In widths of a letter's cell: room for an I that was not found, and how far a table's next column may be.
_MAX_GAP, _ROW_REACH = 3.0, 10.0
# Alone, an I at either end is only a bar.
_END_ROOM = 1.8


def with_stacks(strips: StripReader, image: np.ndarray, readings: list[Reading]) -> list[Reading]:
    """Each column that reads as a word takes the place of its letters."""
    joined, taken = [], set()
    for column, quad in _columns(readings):
        length, width = geometry.size_of(quad)
        roomy = geometry.portion(quad, -_END_ROOM * width / length, 1 + _END_ROOM * width / length)
        seen = strips.read(image, TextLine((LocatedWord(roomy),)), roomy).symbols
        if len(seen) < 3:
            continue
        start, end = (np.array([seen[0].place - width / 2, seen[-1].place + width / 2]) - quad[0, 1]) / length
        fitted = geometry.portion(quad, min(start, 0), max(end, 1))
        score = max(word.score for index in column for word in readings[index].line.words)
        reading = strips.read(image, TextLine((LocatedWord(fitted, score),)), fitted)
        if reading.fit > 0.7 and all(symbol.text.isalpha() for symbol in reading.symbols):
            joined.append(reading)
            taken.update(column)
    return [reading for index, reading in enumerate(readings) if index not in taken] + joined


def _columns(readings: Sequence[Reading]) -> Iterator[tuple[list[int], np.ndarray]]:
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
