"""The monogenic signal, in Felsberg and Sommer's Poisson scale-space (Diaz-Escobar 2019, §3.3.3)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from textspot.phase.spectrum import Spectrum


@dataclass(frozen=True)
class Bands:
    """Difference-of-Poisson band-pass filters.

    Parameters
    ----------
    coarsest : float
        The first scale, in pixels. Raise it for blurred or large features, at the cost of letting in more
        of the lighting.
    ratio : float
        Each scale over the one before.
    count : int
        More adds finer detail, and more noise.

    Examples
    --------
    >>> Bands(coarsest=4, count=2).scales
    [4.0, 2.0, 1.0]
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
    """The monogenic signal, over all the bands together.

    Parameters
    ----------
    image : array_like
        A grey image, or a stack of them.
    bands : Bands
        The band-pass filters.

    Returns
    -------
    Monogenic
        `even`, `odd_x` and `odd_y`, and from them `energy`, `phase`, `direction` and `orientation`.

    References
    ----------
    .. [1] J. Diaz-Escobar, thesis on text in natural images by local phase, 2019, §3.3.3.

    Examples
    --------
    >>> grey = np.zeros((40, 40))
    >>> grey[:, 20] = 200
    >>> round(float(monogenic(grey).phase[20, 20]), 1)  # a light line
    0.0
    """
    spectrum = Spectrum(image, bands.coarsest)
    return Monogenic(*spectrum.band(bands.scales[0], bands.scales[-1])[spectrum.inside])


def scale_space(image: ArrayLike, *, bands: Bands = THESIS_BANDS) -> Iterator[Monogenic]:
    """The monogenic signal in each band, coarse to fine.

    Parameters
    ----------
    image : array_like
        A grey image, or a stack of them.
    bands : Bands
        The band-pass filters.

    Yields
    ------
    Monogenic
        They add up to `monogenic(image)`.

    Examples
    --------
    >>> grey = np.zeros((100, 120))
    >>> grey[30:70, 20:90] = 200
    >>> np.allclose(sum(band.even for band in scale_space(grey)), monogenic(grey).even, atol=0.01)
    True
    """
    spectrum = Spectrum(image, bands.coarsest)
    return (Monogenic(*spectrum.band(*scales)[spectrum.inside]) for scales in pairwise(bands.scales))
