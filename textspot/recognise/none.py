"""Reader `none`: detection alone."""

from collections.abc import Sequence

import numpy as np

from textspot.protocols import LocatedWord
from textspot.scene import Word, as_polygon


class NoReader:
    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        return [
            Word(text="", polygon=as_polygon(word.polygon), score=word.score, glyphs=word.glyphs)
            for word in words
        ]
