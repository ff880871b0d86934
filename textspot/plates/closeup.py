"""A straightened, enlarged view of part of a photo, and the way back to the photo's coordinates."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from textspot import geometry
from textspot.scene import Char, Word, as_polygon


class CloseUp:
    """`quad` with margins round it, seen so that `unit` pixels of the photo are `size` pixels tall.

    Margins are in units. `stretch` widens the view, as plates' characters are narrower than most text.
    """

    def __init__(
        self,
        rgb: np.ndarray,
        quad: np.ndarray,
        unit: float,
        size: int,
        margins: tuple[float, float],
        stretch: float = 1.0,
    ) -> None:
        length, height = (max(side, 1.0) for side in geometry.size_of(quad))
        ends, sides = margins[0] * unit / length, margins[1] * unit / height
        window = geometry.portion(quad, -ends, 1 + ends, -sides, 1 + sides)
        scale = size / max(unit, 1.0, length / 60, height / 60)
        columns = max(2, round(length * (1 + 2 * ends) * scale * stretch))
        rows = max(2, round(height * (1 + 2 * sides) * scale))
        self.rgb = geometry.rectify(rgb, window, columns, rows)
        whole = geometry.upright_box(0, 0, columns, rows)
        self._to_photo = cv2.getPerspectiveTransform(whole, window)
        x, y = ends / (1 + 2 * ends), sides / (1 + 2 * sides)
        self.quad = geometry.portion(whole, x, 1 - x, y, 1 - y)

    def corners_in_photo(self, corners: ArrayLike) -> np.ndarray:
        return cv2.perspectiveTransform(np.array([corners], np.float32), self._to_photo)[0]

    def char_in_photo(self, char: Char) -> Char:
        return replace(char, polygon=as_polygon(self.corners_in_photo(char.polygon)))

    def word_in_photo(self, word: Word) -> Word:
        polygon, chars = self.corners_in_photo(word.polygon), map(self.char_in_photo, word.chars)
        return replace(word, polygon=as_polygon(polygon), chars=tuple(chars), glyphs=())
