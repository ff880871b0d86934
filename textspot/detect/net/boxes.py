"""From the network's maps to word boxes."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from textspot import geometry, outlines
from textspot.detect.activation import sigmoid
from textspot.detect.net.curves import fitted_outline
from textspot.nets import encoding
from textspot.nets.encoding import STRIDE
from textspot.protocols import LocatedWord

# A centre line that strays less than this many heights from straight, as a standard deviation, is straight.
_MIN_WAVER = 0.07
_LONE_CELL = 0.6


def word_boxes(maps: np.ndarray, threshold: float, faint: float = 1.0) -> Iterator[LocatedWord]:
    """A word, in input pixels, for each core that is likelier than `threshold`.

    Cores that only pass `faint` are added where they touch no other: so low a level would join neighbours.
    """
    core = sigmoid(maps[encoding.CORE])
    clear = core > threshold
    count, patches = cv2.connectedComponents((core > faint).astype(np.uint8))
    lonely = np.bincount(patches[clear], minlength=count) == 0
    lonely[0] = False
    _, numbers, extents, _ = cv2.connectedComponentsWithStats((clear | lonely[patches]).astype(np.uint8))
    for number, (left, top, width, height, area) in enumerate(extents.tolist()[1:], 1):
        # A small digit's core is a single cell.
        if area < 2 and core[top, left] < _LONE_CELL:
            continue
        rows, columns = np.nonzero(numbers[top : top + height, left : left + width] == number)
        rows, columns = rows + top, columns + left
        probabilities = core[rows, columns]
        points = (np.stack([columns, rows], 1) + 0.5) * STRIDE
        quad, outline = _shape(
            points, maps[:, rows, columns].astype(float), probabilities / probabilities.sum()
        )
        # A core's rim is unsure by design, so its better half speaks for it.
        yield LocatedWord(quad, float(np.sort(probabilities)[area // 2 :].mean()), outline=outline)


def _shape(
    points: np.ndarray, cells: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    heights = encoding.TYPICAL_HEIGHT * np.exp(cells[encoding.LOG_HEIGHT].clip(-3, 5))
    height = heights @ weights
    middles = points + (cells[encoding.TO_MIDDLE] * heights).T
    centre = weights @ middles
    along = _halved(*(cells[encoding.AXIS] @ weights))
    (xx, xy), (_, yy) = (middles - centre).T * weights @ (middles - centre)
    if xx + yy > (0.7 * height) ** 2:
        # The centre line of a long word gives its angle better than any one cell does.
        along = _halved(xx - yy, 2 * xy)
    if along @ (cells[encoding.HEADING] @ weights) + 0.1 * along[0] < 0:
        along = -along

    axes = geometry.text_axes(along)
    places = (points - centre) @ along
    to_end = (np.exp(cells[encoding.LOG_END].clip(-3, 1)) - encoding.END_OFFSET).clip(0) * heights
    low, high = places.min(), places.max()
    if (
        len(points) > 12
        and high - low > 1.2 * height
        and ((middles - centre) @ axes[1]) ** 2 @ weights > (_MIN_WAVER * height) ** 2
    ):
        outline = fitted_outline(middles, heights, to_end, cells[encoding.HEADING].T, weights, along)
        if outline is not None:
            return outlines.quad_of(outline), outline
    reach = min(max(0.4 * height, STRIDE), (high - low) / 2) + 1e-6
    first, last = places <= low + reach, places >= high - reach
    start = (places - to_end) @ (first * weights) / (first @ weights)
    end = (places + to_end) @ (last * weights) / (last @ weights)
    return geometry.upright_box(start, -height / 2, max(end, start + 1), height / 2) @ axes + centre, None


def _halved(cosine: float, sine: float) -> np.ndarray:
    """The unit vector at half the angle of the one given."""
    angle = math.atan2(sine, cosine) / 2
    return np.array([math.cos(angle), math.sin(angle)])
