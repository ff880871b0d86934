"""Any reader reads a curved word, once that is straightened."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textspot import outlines
from textspot.protocols import LocatedWord, Reader
from textspot.scene import Word, as_polygon


def read_words(reader: Reader, image: np.ndarray, located: Sequence[LocatedWord]) -> list[Word]:
    words = list(reader.read(image, [word for word in located if word.outline is None]))
    for word in located:
        if word.outline is not None:
            level = outlines.Straightened(image, word.outline)
            found = reader.read(level.image, [LocatedWord(level.box, word.score)])
            words += [_bent_back(each, level) for each in found]
    return words


def _bent_back(word: Word, level: outlines.Straightened) -> Word:
    outline = level.outline_of(word.polygon)
    return replace(
        word,
        polygon=as_polygon(outlines.quad_of(outline)),
        outline=as_polygon(outline) if outlines.is_curved(outline) else (),
        chars=tuple(replace(char, polygon=as_polygon(level.to_photo(char.polygon))) for char in word.chars),
        glyphs=(),
    )
