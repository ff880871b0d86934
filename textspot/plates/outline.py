"""The whole plate round a registration: the strongest edges that give it a plate's shape."""

import cv2
import numpy as np

from textspot import geometry
from textspot.plates.closeup import CloseUp

# Each common shape's length over its height, and its height over its text's: 520×110 mm, and 305×152 mm.
ONE_ROW_SHAPES = ((4.5, 1.3), (2.1, 1.9))
TWO_ROW_SHAPES = ((1.6, 1.25),)
# The usual margin before and after the text, and its spread, in heights of the characters.
START_MARGIN, END_MARGIN = (0.3, 0.25), (0.2, 0.18)
# An edge this weak, over the text's contrast, is as good as none.
_NO_EDGE = 0.04
_SIZE, _REACH, _INSET = 24, 1.1, 0.12


def outline(rgb: np.ndarray, text: np.ndarray, character_height: float) -> tuple[np.ndarray, float]:
    """The plate's corners, and how clearly (0 to 1) it has edges above and below."""
    view = CloseUp(rgb, text, character_height, _SIZE, (_REACH, _REACH))
    patch = cv2.GaussianBlur(view.rgb.astype(np.float32), (0, 0), 0.8)
    (left, top), (right, bottom) = view.quad[[0, 2]]
    rows, columns = slice(int(top), int(bottom) + 1), slice(int(left), int(right) + 1)
    contrast = float(np.ptp(np.percentile(patch[rows, columns].mean(2), [10, 90]))) + 5
    # Medians, so that only an edge along the whole text counts, and small print does not.
    row_edges = np.median(np.abs(np.gradient(patch[:, columns], axis=0)).max(2), 1) / contrast
    column_edges = np.median(np.abs(np.gradient(patch[rows], axis=1)).max(2), 0) / contrast

    xs, ys = np.arange(patch.shape[1]) + 0.5, np.arange(patch.shape[0]) + 0.5
    start = xs[(_evidence(column_edges, left - xs) * _bell((left - xs) / _SIZE, *START_MARGIN)).argmax()]
    end = xs[(_evidence(column_edges, xs - right) * _bell((xs - right) / _SIZE, *END_MARGIN)).argmax()]

    # Every pair of a top and a bottom.
    heights = np.maximum(ys - ys[:, None], 1)
    shapes = TWO_ROW_SHAPES if bottom - top > 1.6 * _SIZE else ONE_ROW_SHAPES
    shaped = sum(
        _bell(np.log(max(end - start, 1) / heights / aspect), 0, 0.17)
        * _bell(np.log(heights / (bottom - top) / tall), 0, 0.22)
        for aspect, tall in shapes
    )
    centred = _bell(((ys + ys[:, None]) - (top + bottom)) / 2 / heights, 0, 0.08)
    fits = np.outer(_evidence(row_edges, top - ys), _evidence(row_edges, ys - bottom)) * shaped * centred
    upper, lower = divmod(int(fits.argmax()), len(ys))
    corners = view.corners_in_photo(geometry.upright_box(start, ys[upper], end, ys[lower]))
    return corners, min(1.0, 8 * float(np.sqrt(row_edges[upper] * row_edges[lower])))


def _bell(values: np.ndarray, usual: float, spread: float) -> np.ndarray:
    return np.exp(-0.5 * ((values - usual) / spread) ** 2)


def _evidence(edges: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """A detector's box may reach a little past the plate."""
    return (edges + _NO_EDGE) * (margins > -_INSET * _SIZE)
