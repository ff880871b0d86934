"""From a character's patch to its bag of visual words (Diaz-Escobar 2019, §6.3.2)."""

import numpy as np

from textspot.jit import njit
from textspot.phase.congruency import phase_congruency
from textspot.phase.signal import Bands
from textspot.recognise.bof.windows import PATCH
from textspot.stages import Arrays

# Raise it when `describe` changes, so that stores describe again.
VERSION = 3
BINS = 8
# Histograms of oriented congruency are pooled on a grid of every second pixel.
GRID = PATCH // 2
DESCRIPTOR = 4 * 4 * BINS
# Visual words are counted in this many zones each way, so that `b` and `q` differ.
ZONES = 3

_BANDS = Bands(coarsest=1.2, count=2, ratio=0.4)
_NOISE = 3.0
_CONTOUR = 0.3
_BAG_WEIGHT = 0.5
_CHUNK = 256


def describe(patches: np.ndarray) -> Arrays:
    """The LUIFT descriptors of each patch's contour, without repeating the cells that they share.

    `cells` are the histograms of oriented congruency, and `contour` marks the grid points to describe.
    """
    cells = np.zeros((len(patches), GRID, GRID, BINS), np.uint8)
    contour = np.zeros((len(patches), GRID, GRID), bool)
    for start in range(0, len(patches), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        congruency = phase_congruency(patches[chunk], bands=_BANDS, noise=_NOISE, cutoff=0.0)
        signal = congruency.signal
        # Congruency alone gives faint clutter the weight of ink, and a stroke's middle has no orientation.
        weight = congruency.strength * np.sqrt(signal.odd_x**2 + signal.odd_y**2)
        _pool(weight, (signal.direction + np.pi) * (BINS / (2 * np.pi)), cells[chunk], contour[chunk])
    return {"cells": cells, "contour": contour}


def descriptors(described: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Unit descriptors of all contour points, and each one's patch, row and column."""
    points = np.argwhere(described["contour"])
    return _gather(described["cells"], points), points


def histograms(described: Arrays, vocabulary: np.ndarray) -> np.ndarray:
    """For each patch, two vectors end to end: its bag of words, and the cells of the whole patch."""
    cells, contour, words = described["cells"], described["contour"], vocabulary.astype(np.float32)
    bags = np.zeros((len(cells), ZONES, ZONES, len(words)), np.float32)
    for start in range(0, len(cells), _CHUNK // 8):
        chunk = slice(start, start + _CHUNK // 8)
        vectors, points = descriptors({"cells": cells[chunk], "contour": contour[chunk]})
        nearness = vectors @ words.T
        nearness -= np.square(words).sum(1) / 2
        _count(points, nearness.argmax(1), bags[chunk])
    coarse = cells.reshape(-1, GRID // 2, 2, GRID // 2, 2, BINS)[:, :, 0].astype(np.float32)
    coarse += cells[:, 1::2].reshape(coarse.shape)
    return np.column_stack(
        [_BAG_WEIGHT * _unit(np.sqrt(bags)), _unit(coarse[:, :, :, 0] + coarse[:, :, :, 1])]
    ).astype(np.float16)


def _unit(arrays: np.ndarray) -> np.ndarray:
    rows = arrays.reshape(len(arrays), np.prod(arrays.shape[1:]))
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-6)[:, None]


@njit(nogil=True, fastmath=True, error_model="numpy")
def _pool(weight: np.ndarray, bins: np.ndarray, cells: np.ndarray, contour: np.ndarray) -> None:
    blocks = np.empty((GRID + 2, (GRID + 2) * BINS), np.float32)
    rows, pooled = np.empty((GRID + 2, GRID * BINS), np.float32), np.empty((GRID, GRID * BINS), np.float32)
    mass = np.empty((GRID, GRID), np.float32)
    for patch in range(len(weight)):
        blocks[:], mass[:] = 0, 0
        for y in range(PATCH):
            for x in range(PATCH):
                lower, amount = int(bins[patch, y, x]), weight[patch, y, x]
                share, first = bins[patch, y, x] - lower, (x // 2 + 1) * BINS
                blocks[y // 2 + 1, first + lower % BINS] += amount * (1 - share)
                blocks[y // 2 + 1, first + (lower + 1) % BINS] += amount * share
                mass[y // 2, x // 2] += amount
        for y in range(GRID + 2):
            for x in range(GRID * BINS):
                rows[y, x] = blocks[y, x] + 2 * blocks[y, x + BINS] + blocks[y, x + 2 * BINS]
        for y in range(GRID):
            for x in range(GRID * BINS):
                pooled[y, x] = np.sqrt(rows[y, x] + 2 * rows[y + 1, x] + rows[y + 2, x])
        gain, least = 255 / (pooled.max() + 1e-6), _CONTOUR * mass.max()
        for y in range(GRID):
            for x in range(GRID):
                # Neighbouring points say much the same, so every other one will do.
                contour[patch, y, x] = (x + y) % 2 == 0 and mass[y, x] > least
                for way in range(BINS):
                    cells[patch, y, x, way] = int(pooled[y, x * BINS + way] * gain + 0.5)


@njit(nogil=True, fastmath=True, error_model="numpy")
def _gather(cells: np.ndarray, points: np.ndarray) -> np.ndarray:
    vectors = np.zeros((len(points), DESCRIPTOR), np.float32)
    for index in range(len(points)):
        patch, vector = cells[points[index, 0]], vectors[index]
        for cell in range(16):
            y, x = points[index, 1] + cell // 4 * 2 - 3, points[index, 2] + cell % 4 * 2 - 3
            if 0 <= y < GRID and 0 <= x < GRID:
                for way in range(BINS):
                    vector[cell * BINS + way] = patch[y, x, way]
        squares = np.float32(1e-6)
        for entry in range(DESCRIPTOR):
            squares += vector[entry] * vector[entry]
        for entry in range(DESCRIPTOR):
            vector[entry] *= 1 / np.sqrt(squares)
    return vectors


@njit(nogil=True)
def _count(points: np.ndarray, words: np.ndarray, bags: np.ndarray) -> None:
    """Each point votes for its word in the zones round it, the nearer the more."""
    for index in range(len(points)):
        y, x = points[index, 1] * (ZONES - 1) / (GRID - 1), points[index, 2] * (ZONES - 1) / (GRID - 1)
        for row in range(ZONES):
            for column in range(ZONES):
                share = max(1 - abs(y - row), 0.0) * max(1 - abs(x - column), 0.0)
                bags[points[index, 0], row, column, words[index]] += share
