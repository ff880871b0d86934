"""Convolve with a dictionary's atoms, rectify, and pool."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

PATCH = 8
# Responses are taken this many pixels apart, and pooled in cells of this many.
STRIDE, CELL = 2, 8
# The sides of the squares that are pooled round each cell, in cells.
POOLS = (1, 3, 7)
# Added to a patch's variance, in log-grey levels squared, so that noise in a flat patch stays small.
NOISE_VARIANCE = 10.0
# A correlation below this is no response, which makes the code sparse.
MIN_CORRELATION = 0.25
# Rows of cells coded at once, to stay in the processor's cache.
_BAND = 4


def standardised(patches: np.ndarray, noise_variance: float = NOISE_VARIANCE) -> np.ndarray:
    """Each row less its mean, over its standard deviation."""
    centred = patches - patches.mean(1, keepdims=True)
    return centred / np.sqrt(centred.var(1, keepdims=True) + noise_variance)


def pooled_responses(grey: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Rows × columns of cells × features: each atom's mean response and the contrast, in each of `POOLS`.

    `grey` is float32 and `atoms` are standardised rows. Their sign is dropped, so light text on dark
    responds as dark on light does.
    """
    rows, columns = -(-grey.shape[0] // CELL), -(-grey.shape[1] // CELL)
    margin, steps = (PATCH - STRIDE) // 2, CELL // STRIDE
    below, right = rows * CELL - grey.shape[0] + margin, columns * CELL - grey.shape[1] + margin
    padded = cv2.copyMakeBorder(grey, margin, below, margin, right, cv2.BORDER_REPLICATE)
    windows = sliding_window_view(padded, (PATCH, PATCH))[::STRIDE, ::STRIDE]
    mean, square = (
        cv2.blur(values, (PATCH, PATCH), anchor=(0, 0))[::STRIDE, ::STRIDE][: rows * steps, : columns * steps]
        for values in (padded, padded**2)
    )
    deviation = np.sqrt(np.maximum(square - mean**2, 0) + NOISE_VARIANCE)
    # An atom sums to zero, so a patch's mean drops out of the product.
    kernels = (atoms - atoms.mean(1, keepdims=True)).T.astype(np.float32) / PATCH**2

    cells = np.empty((rows, columns, len(atoms) + 1), np.float32)
    cells[..., -1] = cv2.resize(np.log(deviation), (columns, rows), interpolation=cv2.INTER_AREA)
    for top in range(0, rows, _BAND):
        band = slice(top * steps, (top + _BAND) * steps)
        responses = np.abs(windows[band].reshape(-1, PATCH**2) @ kernels) / deviation[band].reshape(-1, 1)
        responses = np.maximum(responses - np.float32(MIN_CORRELATION), 0)
        down = responses.reshape(-1, steps, columns, steps, len(atoms)).sum(1)
        cells[top : top + _BAND, :, :-1] = down.sum(2) / steps**2
    return np.dstack([cv2.blur(cells, (side, side)) for side in POOLS])
