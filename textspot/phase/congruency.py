"""Phase congruency on the monogenic scale-space (Diaz-Escobar 2019, eq. 56; Kovesi 1999)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from textspot.phase.signal import THESIS_BANDS, Bands, Monogenic, scale_space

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
    """How well the bands agree in phase at each pixel of a grey image, or of a stack of them.

    Energy up to `deviations` standard deviations above the mean of the noise counts for nothing: raise
    it for noisy images, lower it to keep faint features. `noise` gives that energy in grey levels
    instead. A feature whose spread over the bands (0 to 1) is under `cutoff` is marked down, the more
    sharply the higher `gain` is: lower `cutoff` to keep blurred features.
    """
    if bands.count < 2:
        raise ValueError("congruency needs at least two bands")
    signals = scale_space(image, bands=bands)
    first = next(signals)
    amplitude = first.energy
    # One large block is far cheaper to get from the system than five small ones.
    even, odd_x, odd_y, total, largest = np.stack(
        [first.even, first.odd_x, first.odd_y, amplitude, amplitude]
    )
    del first
    for band in signals:
        amplitude = band.energy
        even += band.even
        odd_x += band.odd_x
        odd_y += band.odd_y
        total += amplitude
        np.maximum(largest, amplitude, out=largest)

    signal = Monogenic(even, odd_x, odd_y)
    floor = _noise_energy(amplitude, bands, deviations) if noise is None else np.asarray(noise, np.float32)
    epsilon = _EPSILON * np.maximum(largest.max((-2, -1), keepdims=True), 1)
    largest += epsilon
    spread = (total / largest - 1) / (bands.count - 1)
    total += epsilon
    total *= 1 + np.exp(gain * (cutoff - spread))
    strength = signal.energy
    strength -= floor
    np.maximum(strength, 0, out=strength)
    strength /= total
    return Congruency(strength, signal, floor)


def _noise_energy(finest: np.ndarray, bands: Bands, deviations: float) -> np.ndarray:
    """Most of the finest band is noise, with about a Rayleigh amplitude; white noise fills the others too."""
    stride = max(1, min(finest.shape[-2:]) // 128)
    median = np.median(finest[..., ::stride, ::stride], axis=(-2, -1), keepdims=True)
    frequencies = np.linspace(0, 0.5, 64)
    blurs = np.exp(-2 * np.pi * np.multiply.outer(bands.scales, np.hypot(frequencies, frequencies[:, None])))
    all_to_finest = float(np.linalg.norm(blurs[-1] - blurs[0]) / np.linalg.norm(blurs[-1] - blurs[-2]))
    mode = median / math.sqrt(math.log(4)) * all_to_finest
    return mode * (math.sqrt(math.pi / 2) + deviations * math.sqrt(2 - math.pi / 2))
