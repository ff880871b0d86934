"""Marks that change the meaning, and that a detector's boxes leave out: signs and underscores."""

import re
from itertools import pairwise

import numpy as np

from textspot import geometry
from textspot.protocols import LocatedWord
from textspot.recognise.net.strips import Reading, StripReader
from textspot.recognise.net.text_lines import TextLine

_AMOUNT = re.compile(r"[$£€¥]?\d")
# In heights of the line: room for a monospaced dash and space, and for the lowest underscore.
_SIGN_ROOM, _UNDERSCORE_DEPTH = 1.6, 1.2


def with_sign(strips: StripReader, image: np.ndarray, reading: Reading) -> Reading:
    """A minus before a space is a few pixels of ink, and an amount without it is worse than none."""
    line, symbols = reading.line, reading.symbols
    if not _AMOUNT.match("".join(symbol.text for symbol in symbols[:2])):
        return reading
    start, top, height, axes = (
        line.boxes[0, 0],
        line.boxes[:, 1].min(),
        line.height,
        geometry.text_axes(line.along),
    )
    end = min(start + 1.5 * height, line.boxes[:, 2].max())
    ahead = geometry.upright_box(start - _SIGN_ROOM * height, top, end, top + height) @ axes
    seen = strips.read(image, TextLine((LocatedWord(ahead),)), ahead).symbols
    is_signed = len(seen) > 1 and seen[0].text in "-–—+" and seen[1].text == symbols[0].text
    if not is_signed or seen[0].probability < 0.5:
        return reading
    right = min(seen[0].place + 0.35 * height, start - 1)
    box = geometry.upright_box(right - 0.7 * height, top, right, top + height) @ axes
    signed = TextLine((LocatedWord(box, seen[0].probability), *line.words))
    return strips.read(image, signed, geometry.enclose([box, reading.quad], signed.along))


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
    """Whether a space is blank above and marked below, which is far cheaper to see than to read."""
    probe = geometry.upright_box(-0.05, 0.3, 0.05, 1.3) * line.height + (place, line.boxes[:, 1].min())
    column = geometry.rectify(image, probe @ geometry.text_axes(line.along), 1, 24).mean((1, 2))
    contrast = np.abs(column - column[4])
    return bool(contrast[13:].max() > 40 + 2 * contrast[:10].max())
