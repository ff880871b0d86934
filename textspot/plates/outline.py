"""The whole plate round a registration: the strongest edges where a plate's edges are likely to be."""

import cv2
import numpy as np

from textspot import geometry

# Margins are in heights of the characters. Long plates (520×110 mm) have narrow ones above and below
# their text, and tall plates (305×152 mm) wide ones.
LONG_MARGIN, TALL_MARGIN, END_MARGIN = 0.22, 0.52, 0.33
_REACH = 1.3
_UNIT = 24


def outline(rgb: np.ndarray, text: np.ndarray, character_height: float) -> tuple[np.ndarray, float]:
    """The plate's corners, and how clearly (0 to 1) it has edges above and below."""
    length, height = (max(side, 1.0) for side in geometry.size_of(text))
    unit, reach = character_height, round(_REACH * _UNIT)
    ends, sides = _REACH * unit / length, _REACH * unit / height
    columns, rows = (max(2, round(_UNIT * side / unit)) for side in (length, height))
    patch = geometry.rectify(
        rgb, geometry.portion(text, -ends, 1 + ends, -sides, 1 + sides), columns + 2 * reach, rows + 2 * reach
    )
    patch = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), 0.8)
    contrast = float(np.subtract(*np.percentile(patch[reach:-reach, reach:-reach].mean(2), [90, 10]))) + 5
    # A median, so that only an edge along the whole text counts, and small print does not.
    across = np.median(np.abs(np.gradient(patch[:, reach:-reach], axis=0)).max(2), 1) / contrast
    along = np.median(np.abs(np.gradient(patch[reach:-reach], axis=1)).max(2), 0) / contrast

    is_two_rows = height > 1.6 * unit
    usual = (
        LONG_MARGIN
        if is_two_rows
        else float(np.interp(length / unit, [4.4, 5.4], [TALL_MARGIN, LONG_MARGIN]))
    )
    top, top_strength = _edge(across[:reach][::-1], usual, 0.22)
    bottom, bottom_strength = _edge(across[-reach:], usual, 0.22)
    left, _ = _edge(along[:reach][::-1], END_MARGIN * 1.3, 0.25)
    right, _ = _edge(along[-reach:], END_MARGIN, 0.2)
    corners = geometry.portion(
        text,
        -left * unit / length,
        1 + right * unit / length,
        -top * unit / height,
        1 + bottom * unit / height,
    )
    return corners, min(1.0, 8 * (top_strength * bottom_strength) ** 0.5)


def _edge(strengths: np.ndarray, usual: float, spread: float) -> tuple[float, float]:
    """`strengths` run outwards from the text."""
    margins = (np.arange(len(strengths)) + 0.5) / _UNIT
    likely = np.exp(-0.5 * ((margins - usual) / spread) ** 2) * (margins > 0.1)
    best = int(((strengths + 0.03) * likely).argmax())
    return float(margins[best]), float(strengths[best])
