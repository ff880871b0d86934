"""An image's Fourier transform, and the Poisson and Riesz filters on it.

Each axis has its own real transform, so a whole stack of images takes one call to OpenCV. An axis
then holds the constant, each frequency's cosine and sine in turn, and the last cosine.
"""

import itertools
import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from textspot.jit import njit


class Spectrum:
    """Of a grey image or a stack, with a margin for filters up to the scale `coarsest`."""

    def __init__(self, image: ArrayLike, coarsest: float) -> None:
        grey = np.asarray(image)
        is_colour = grey.ndim == 3 and grey.shape[-1] in (3, 4)
        if grey.ndim < 2 or is_colour or 0 in grey.shape:
            raise ValueError(f"need a grey image, not an array of shape {grey.shape}")
        # The transform wraps round; a mirrored margin keeps opposite borders from meeting in an edge.
        margins = [_margins(size, coarsest) for size in grey.shape[-2:]]
        padded = np.pad(grey, [(0, 0)] * (grey.ndim - 2) + margins, mode="symmetric")
        self.shape, (height, width) = padded.shape, padded.shape[-2:]
        (top, bottom), (left, right) = margins
        self.inside = np.s_[..., top : height - bottom, left : width - right]

        # The spectrum lies turned: its axes are x, the image and y.
        self._spectrum, self._work = np.empty((2, width, math.prod(grey.shape[:-2]), height), np.float32)
        self._work.reshape(self.shape)[:] = padded
        _both_axes(cv2.dft, self._work, self._spectrum, (-1, width), width, height)

        self._u, self._v = _frequencies(width), _frequencies(height)
        self._radius, self._coarse, self._fine = np.empty((3, width // 2 + 1, height), np.float32)
        np.add.outer(np.square(np.fft.rfftfreq(width), dtype=np.float32), self._v**2, out=self._radius)
        np.sqrt(self._radius, out=self._radius)

    def band(self, coarse: float, fine: float, out: np.ndarray | None = None) -> np.ndarray:
        """The even part and the Riesz pair between two scales, margins and all: 3 × `shape`."""
        height, width = self.shape[-2:]
        for scale, blur in ((coarse, self._coarse), (fine, self._fine)):
            np.exp(np.multiply(self._radius, -2 * np.pi * scale, out=blur), out=blur)
        _to_gains(self._coarse.ravel(), self._fine.ravel(), self._radius.ravel(), 1 / (height * width))
        planes = np.empty((3, *self.shape), np.float32) if out is None else out
        for part, plane in enumerate(planes):
            _filter(self._spectrum, self._coarse if part else self._fine, self._u, self._v, part, self._work)
            _both_axes(cv2.idft, self._work, plane, (width, -1), height, width)
        return planes


def _both_axes(
    transform: Callable, source: np.ndarray, out: np.ndarray, matrix: tuple[int, int], first: int, second: int
) -> None:
    """Transform rows of length `first`, transpose them as a `matrix`, and transform rows of length `second`.

    `source` is overwritten: in place, OpenCV takes twice as long.
    """
    transform(source.reshape(-1, first), out.reshape(-1, first), cv2.DFT_ROWS)
    rows = out.reshape(matrix)
    cv2.transpose(rows, source.reshape(rows.shape[::-1]))
    transform(source.reshape(-1, second), out.reshape(-1, second), cv2.DFT_ROWS)


def _margins(size: int, scale: float) -> tuple[int, int]:
    """To a length that OpenCV transforms fast: many twos, and no large prime."""
    least = size + 2 * min(round(4 * scale), size // 8)
    step = min(max(1 << (least // 16).bit_length(), 2), 32)
    lengths = itertools.count(least + -least % step, step)
    extra = next(length for length in lengths if (2 * 3 * 5 * 7 * 11 * 13) ** 32 % length == 0) - size
    return extra // 2, extra - extra // 2


def _frequencies(length: int) -> np.ndarray:
    return ((np.arange(length) + 1) // 2 / length).astype(np.float32)


@njit(nogil=True, fastmath=True, error_model="numpy")
def _to_gains(coarse: np.ndarray, fine: np.ndarray, radius: np.ndarray, unit: float) -> None:
    """Turn `fine` into the band's gain, and `coarse` into that gain over the frequency."""
    for index in range(radius.size):
        fine[index] = (fine[index] - coarse[index]) * np.float32(unit)
        coarse[index] = fine[index] / max(radius[index], np.float32(1e-9))


@njit(nogil=True, fastmath=True, error_model="numpy")
def _filter(
    spectrum: np.ndarray, gains: np.ndarray, u: np.ndarray, v: np.ndarray, part: int, out: np.ndarray
) -> None:
    """Apply the gains; for part 1 or 2, take the derivative in x or y too, which swaps cosines and sines."""
    width, count, height = spectrum.shape
    # As two sums with a zero in each, the swap along a row runs in vector registers.
    from_sine, from_cosine = np.zeros_like(v), np.zeros_like(v)
    from_sine[1:-1:2], from_cosine[2::2] = -v[1:-1:2], v[2::2]
    for column in range(width):
        gain, source, factor = gains[(column + 1) // 2], column, np.float32(1)
        if part == 1 and 0 < column < width - 1:
            source, factor = (column + 1, -u[column]) if column % 2 else (column - 1, u[column])
        elif part == 1:
            factor = np.float32(0)
        for image in range(count):
            values, result = spectrum[source, image], out[column, image]
            if part < 2:
                for row in range(height):
                    result[row] = values[row] * gain[row] * factor
            else:
                result[0] = result[-1] = 0
                for row in range(height - 2):
                    swapped = values[row + 2] * from_sine[row + 1] + values[row] * from_cosine[row + 1]
                    result[row + 1] = swapped * gain[row + 1]
