"""Thin marks that a detector's boxes leave out: a leading sign, and a lone I."""

import re

import numpy as np

from textspot import geometry
from textspot.protocols import LocatedWord
from textspot.recognise.net.strips import Reading, StripReader
from textspot.recognise.net.text_lines import TextLine

_AMOUNT = re.compile(r"[$£€¥]?\d")
# In heights of the line: room for a monospaced dash and space.
_LEADING_ROOM = 1.6
# Grey levels. Where there is less contrast than this, the network is not asked.
_INK = 25


def with_leading_mark(strips: StripReader, image: np.ndarray, reading: Reading) -> Reading:
    """A minus before an amount, or an I before a verb, is a bar to the detector and vital to the sense."""
    line, symbols = reading.line, reading.symbols
    opening = "".join(symbol.text for symbol in symbols[:2])
    marks, width = (
        ("-–—+", 0.7) if _AMOUNT.match(opening) else ("I", 0.3) if opening[:1].islower() else ("", 0)
    )
    start, top, height = line.boxes[0, 0], line.boxes[:, 1].min(), line.height
    axes = geometry.text_axes(line.along)

    def box(left: float, right: float) -> np.ndarray:
        return geometry.upright_box(left, top, right, top + height) @ axes

    first = start - _LEADING_ROOM * height
    if not marks or np.ptp(geometry.rectify(image, box(first, start - 0.15 * height), 24, 16).mean(2)) < _INK:
        return reading
    ahead = box(first, min(start + 1.5 * height, line.boxes[:, 2].max()))
    seen = strips.read(image, TextLine((LocatedWord(ahead),)), ahead).symbols
    if (
        len(seen) < 2
        or seen[0].text not in marks
        or seen[1].text != symbols[0].text
        or seen[0].probability < 0.5
    ):
        return reading
    right = min(seen[0].place + width / 2 * height, start - 1)
    mark = LocatedWord(box(right - width * height, right), seen[0].probability)
    longer = TextLine((mark, *line.words))
    return strips.read(image, longer, geometry.enclose([mark.polygon, reading.quad], longer.along))
