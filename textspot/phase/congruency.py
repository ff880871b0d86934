"""Phase congruency on the monogenic scale-space (Diaz-Escobar 2019, eq. 56; Kovesi 1999)."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from textspot.jit import njit
from textspot.phase.signal import THESIS_BANDS, Bands, Monogenic
from textspot.phase.spectrum import Spectrum

# Keeps flat areas from dividing by zero; a fraction of the image's strongest amplitude.
_EPSILON = 1e-4


@dataclass(frozen=True, eq=False)
class Congruency:
    """`strength` runs from 0 to 1 and peaks on edges and lines, whatever their contrast.

    `signal` is the sum of the bands, with its phase and direction; `noise` is the energy discounted.
    """

    strength: np.ndarray
    signal: Monogenic
    noise: np.ndarray


def phase_congruency(
    image: ArrayLike,
    *,
    bands: Bands = THESIS_BANDS,
    deviations: float = 2.0,
    noise: float | None = None,
    cutoff: float = 0.5,
    gain: float = 10.0,
) -> Congruency:
    """How well the bands agree in phase at each pixel: an edge map that ignores contrast.

    Parameters
    ----------
    image : array_like
        A grey image, or a stack of them.
    bands : Bands
        The band-pass filters; at least two.
    deviations : float
        Energy up to this many standard deviations above the noise's mean counts for nothing. Raise it for
        noisy images, and lower it to keep faint features.
    noise : float, optional
        That energy in grey levels, in place of an estimate.
    cutoff : float
        A feature whose spread over the bands (0 to 1) is under this is marked down. Lower it to keep
        blurred features.
    gain : float
        How sharply it is marked down.

    Returns
    -------
    Congruency
        `strength` from 0 to 1, the summed `signal`, and the `noise` discounted.

    References
    ----------
    .. [1] J. Diaz-Escobar, thesis on text in natural images by local phase, 2019, eq. 56.

    Examples
    --------
    >>> grey = np.zeros((100, 120))
    >>> grey[30:70, 20:90] = 200
    >>> bright, dim = (phase_congruency(image).strength for image in (grey, grey / 10))
    >>> np.allclose(bright, dim, atol=0.01), bool(bright[50, 20] > 0.5 > bright[50, 55])
    (True, True)
    """
    if bands.count < 2:
        raise ValueError("congruency needs at least two bands")
    spectrum = Spectrum(image, bands.coarsest)
    inside, count = spectrum.inside, math.prod(spectrum.shape[:-2])
    kept, spare = np.zeros((2, 4, *spectrum.shape), np.float32)
    sums, total, band, largest = kept[:3], kept[3], spare[:3], spare[3]
    for scales in pairwise(bands.scales):
        spectrum.band(*scales, out=band)
        _add_band(band.reshape(3, -1), sums.reshape(3, -1), total.ravel(), largest.ravel())

    finest = band[inside]
    floor = _noise_energy(finest, bands, deviations) if noise is None else np.asarray(noise, np.float32)
    epsilon = _EPSILON * np.maximum(largest[inside].max((-2, -1)), 1).reshape(count)
    floors = np.broadcast_to(floor, (*spectrum.shape[:-2], 1, 1)).astype(np.float32).reshape(count)
    totals, weights = total.reshape(count, -1), largest.reshape(count, -1)
    _to_exponents(totals, weights, epsilon, gain / (bands.count - 1), gain * cutoff)
    _to_strength(sums.reshape(3, count, -1), totals, np.exp(weights, out=weights), floors, epsilon)
    return Congruency(total[inside], Monogenic(*sums[inside]), floor)


@njit(nogil=True, fastmath=True, error_model="numpy")
def _add_band(band: np.ndarray, sums: np.ndarray, total: np.ndarray, largest: np.ndarray) -> None:
    for pixel in range(total.size):
        amplitude = np.sqrt(band[0, pixel] ** 2 + band[1, pixel] ** 2 + band[2, pixel] ** 2)
        total[pixel] += amplitude
        largest[pixel] = max(largest[pixel], amplitude)
        for part in range(3):
            sums[part, pixel] += band[part, pixel]


@njit(nogil=True, fastmath=True, error_model="numpy")
def _to_exponents(
    total: np.ndarray, largest: np.ndarray, epsilon: np.ndarray, slope: float, offset: float
) -> None:
    """Turn `largest` into the exponent of the sigmoid that marks a narrow spread down."""
    for image in range(len(total)):
        least, start, fall = epsilon[image], np.float32(offset + slope), np.float32(slope)
        for pixel in range(total.shape[1]):
            largest[image, pixel] = start - fall * total[image, pixel] / (largest[image, pixel] + least)


@njit(nogil=True, fastmath=True, error_model="numpy")
def _to_strength(
    sums: np.ndarray, total: np.ndarray, odds: np.ndarray, floors: np.ndarray, epsilon: np.ndarray
) -> None:
    """Turn `total` into the congruency."""
    for image in range(len(total)):
        even, odd_x, odd_y = sums[0, image], sums[1, image], sums[2, image]
        floor, least = floors[image], epsilon[image]
        for pixel in range(total.shape[1]):
            energy = np.sqrt(even[pixel] ** 2 + odd_x[pixel] ** 2 + odd_y[pixel] ** 2)
            weighted = (total[image, pixel] + least) * (np.float32(1) + odds[image, pixel])
            total[image, pixel] = max(energy - floor, np.float32(0)) / weighted


def _noise_energy(finest: np.ndarray, bands: Bands, deviations: float) -> np.ndarray:
    """Most of the finest band is noise, with about a Rayleigh amplitude; white noise fills the others too."""
    stride = min(finest.shape[-2:]) // 80 | 1
    amplitude = Monogenic(*finest[..., ::stride, ::stride]).energy
    median = np.median(amplitude, axis=(-2, -1), keepdims=True)
    frequencies = np.linspace(0, 0.5, 64)
    blurs = np.exp(-2 * np.pi * np.multiply.outer(bands.scales, np.hypot(frequencies, frequencies[:, None])))
    all_to_finest = float(np.linalg.norm(blurs[-1] - blurs[0]) / np.linalg.norm(blurs[-1] - blurs[-2]))
    mode = median / math.sqrt(math.log(4)) * all_to_finest
    return mode * (math.sqrt(math.pi / 2) + deviations * math.sqrt(2 - math.pi / 2))
