"""The monogenic signal, in Felsberg and Sommer's Poisson scale-space (Diaz-Escobar 2019, §3.3.3)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from textspot.phase.spectrum import Spectrum


@dataclass(frozen=True)
class Bands:
    """Difference-of-Poisson filters, each `ratio` times the scale of the one before.

    `coarsest` is in pixels: raise it for blurred or large features, at the cost of letting in more of
    the lighting. A higher `count` adds finer detail, and more noise.
    """

    coarsest: float = 3.0
    ratio: float = 0.5
    count: int = 3

    def __post_init__(self) -> None:
        if not (self.coarsest > 0 and 0 < self.ratio < 1 and self.count >= 1):
            raise ValueError(f"{self}: need coarsest > 0, 0 < ratio < 1 and count >= 1")

    @property
    def scales(self) -> list[float]:
        """The Poisson scales that bound the bands, coarse to fine."""
        return [self.coarsest * self.ratio**index for index in range(self.count + 1)]


THESIS_BANDS = Bands()


@dataclass(frozen=True, eq=False)
class Monogenic:
    """A band-passed image (`even`) and its Riesz pair, which points from dark to light; y runs down."""

    even: np.ndarray
    odd_x: np.ndarray
    odd_y: np.ndarray

    @property
    def energy(self) -> np.ndarray:
        squares = self.even**2
        squares += self.odd_x**2
        squares += self.odd_y**2
        return np.sqrt(squares, out=squares)

    @property
    def phase(self) -> np.ndarray:
        """0 on a light line, π/2 on an edge, π on a dark line."""
        return np.arctan2(np.sqrt(self.odd_x**2 + self.odd_y**2), self.even)

    @property
    def direction(self) -> np.ndarray:
        """Radians from the x axis towards the y axis, -π to π."""
        return np.arctan2(self.odd_y, self.odd_x)

    @property
    def orientation(self) -> np.ndarray:
        """The direction modulo π: the same for light on dark as for dark on light."""
        direction = self.direction
        return direction + np.float32(np.pi) * (direction < 0)


def monogenic(image: ArrayLike, *, bands: Bands = THESIS_BANDS) -> Monogenic:
    """The monogenic signal of a grey image, or a stack of them, over all the bands together."""
    spectrum = Spectrum(image, bands.coarsest)
    return Monogenic(*spectrum.band(bands.scales[0], bands.scales[-1])[spectrum.inside])


def scale_space(image: ArrayLike, *, bands: Bands = THESIS_BANDS) -> Iterator[Monogenic]:
    """The monogenic signal in each band, coarse to fine. They add up to `monogenic(image)`."""
    spectrum = Spectrum(image, bands.coarsest)
    return (Monogenic(*spectrum.band(*scales)[spectrum.inside]) for scales in pairwise(bands.scales))
