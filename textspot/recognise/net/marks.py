"""Thin marks that a detector's boxes leave out: signs, underscores and a lone I."""

import re
from itertools import pairwise

import numpy as np

from textspot import geometry
from textspot.protocols import LocatedWord
from textspot.recognise.net.strips import Reading, StripReader
from textspot.recognise.net.text_lines import TextLine

_AMOUNT = re.compile(r"[$£€¥]?\d")
# In heights of the line: room for a monospaced dash and space, and for the lowest underscore.
_LEADING_ROOM, _UNDERSCORE_DEPTH = 1.6, 1.2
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


def with_underscores(strips: StripReader, image: np.ndarray, reading: Reading) -> Reading:
    line, symbols = reading.line, reading.symbols
    spaces = [(a.place + b.place) / 2 for a, b in pairwise(symbols) if a.space > 0.5]
    if not any(_has_low_ink(image, line, place) for place in spaces):
        return reading
    deeper = strips.read(image, line, geometry.portion(reading.quad, 0, 1, 0, _UNDERSCORE_DEPTH))
    text = "".join(symbol.text for symbol in symbols)
    other = "".join(each.text for each in deeper.symbols if each.text != "_" or each.probability > 0.8)
    return deeper if len(other) > len(text) and other.replace("_", "") == text.replace("_", "") else reading


def _has_low_ink(image: np.ndarray, line: TextLine, place: float) -> bool:
    """Whether a space is blank above and has a bar below, which is far cheaper to see than to read."""
    probe = geometry.upright_box(-1.05, 0.3, 1.05, 1.55) * line.height + (place, line.boxes[:, 1].min())
    patch = geometry.rectify(image, probe @ geometry.text_axes(line.along), 21, 30).mean(2)
    contrast = np.abs(patch - patch[4, 10])
    row = 13 + int(contrast[13:24, 10].argmax())
    if (ink := contrast[row, 10]) <= 40 + 2 * contrast[:10, 10].max():
        return False
    # An underline goes on under the letters, and the next line's letters go on downwards.
    return bool(contrast[row - 1 : row + 2].max(0).min() < ink / 2 and contrast[row + 5].max() < ink / 2)
