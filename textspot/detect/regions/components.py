"""Connected patches of equal pixels, laid out as a `Layer` holds them.

scikit-image's `label`, with the sort that this layout needs, takes three times as long.
"""

import numpy as np

from textspot.jit import njit


@njit(nogil=True)
def patches(image: np.ndarray, min_area: int, max_area: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The patches of every value but 0: their flat pixel indices, and each one's start and area."""
    values, row = image.ravel(), image.shape[1]
    seen, pixels = values == 0, np.empty(image.size, np.int32)
    starts, areas, used = [0][:0], [0][:0], 0
    for first in range(image.size):
        if seen[first]:
            continue
        pixels[used], seen[first] = first, True
        done, end, value = used, used + 1, values[first]
        while done < end:
            pixel = pixels[done]
            done += 1
            for side in range(4):
                other = beside(pixel, side, row, image.size)
                if not seen[other] and values[other] == value:
                    seen[other], pixels[end] = True, other
                    end += 1
        if min_area <= end - used <= max_area:
            starts.append(used)
            areas.append(end - used)
            used = end
    return pixels[:used].copy(), np.array(starts), np.array(areas)


@njit(nogil=True, inline="always")
def beside(pixel: int, side: int, row: int, size: int) -> int:
    """One of a pixel's four neighbours, or the pixel itself at the image's border."""
    if side < 2:
        other = pixel + (row if side else -row)
        return other if 0 <= other < size else pixel
    column = pixel % row
    return pixel - (column > 0) if side == 2 else pixel + (column < row - 1)
