"""Degradations of a labelled image (Diaz-Escobar 2019, §2.1), and the sweeps that step through them.

Each is `function(image, labels, level, seed) -> (image, labels)` on RGB uint8 arrays.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from textspot import geometry
from textspot.datasets.labels import Label
from textspot.errors import UsageError
from textspot.geometry import Polygon

Labels = Sequence[Label]
Degraded = tuple[np.ndarray, Labels]


def uneven_light(image: np.ndarray, labels: Labels, level: float, seed: int = 0) -> Degraded:
    """A point lamp over a matt surface (eq. 6), at a height of `level` percent of the longer side."""
    height, width = image.shape[:2]
    lamp_x, lamp_y = np.random.default_rng(seed).random(2) * (width, height)
    rise = level / 100 * max(height, width)
    y, x = np.ogrid[:height, :width]
    light = rise / np.sqrt(rise**2 + (x - lamp_x) ** 2 + (y - lamp_y) ** 2, dtype=np.float32)
    return _as_image(image * light[..., None]), labels


def shadows(image: np.ndarray, labels: Labels, level: float, seed: int = 0) -> Degraded:
    """Sharp-edged patches over half the photo, whose pixel values are multiplied by `level`."""
    coarse = np.random.default_rng(seed).standard_normal((8, 8), np.float32)
    field = cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    shaded = field < np.median(field[::4, ::4])
    return np.where(shaded[..., None], _mapped(image, level, 0), image), labels


def brightness(image: np.ndarray, labels: Labels, level: float, seed: int = 0) -> Degraded:
    """Add `level` grey levels (eq. 5)."""
    return _mapped(image, 1, level), labels


def contrast(image: np.ndarray, labels: Labels, level: float, seed: int = 0) -> Degraded:
    """Multiply by `level` (eq. 5)."""
    return _mapped(image, level, 0), labels


def noise(image: np.ndarray, labels: Labels, level: float, seed: int = 0) -> Degraded:
    """Add Gaussian noise of σ = `level` grey levels, drawn apart for each channel (eq. 4)."""
    grain = np.random.default_rng(seed).standard_normal(image.shape, np.float32)
    return _as_image(grain * np.float32(level) + image), labels


def blur(image: np.ndarray, labels: Labels, level: float, seed: int = 0) -> Degraded:
    """A Gaussian blur of σ = `level` pixels."""
    return cv2.GaussianBlur(image, (0, 0), level) if level else image, labels


def rotation(image: np.ndarray, labels: Labels, level: float, seed: int = 0) -> Degraded:
    """Turn a labelled image, on a canvas enlarged to hold the whole photo.

    Parameters
    ----------
    image : ndarray
        RGB uint8.
    labels : sequence of Label
        They move with the image.
    level : float
        Degrees counter-clockwise.
    seed : int
        Not used; every degradation takes one.

    Returns
    -------
    image : ndarray
    labels : sequence of Label

    Examples
    --------
    >>> rotation(np.zeros((20, 50, 3), np.uint8), [], 90)[0].shape
    (50, 20, 3)
    """
    cos, sin = math.cos(math.radians(level)), math.sin(math.radians(level))
    return _warped(image, labels, np.array([[cos, sin], [-sin, cos]]))


def shear(image: np.ndarray, labels: Labels, level: float, seed: int = 0) -> Degraded:
    """Lean to the right by `level` pixels per pixel of height, on an enlarged canvas."""
    return _warped(image, labels, np.array([[1, -level], [0, 1]]))


def scale(image: np.ndarray, labels: Labels, level: float, seed: int = 0) -> Degraded:
    """Resize by the factor `level`."""
    old = np.array(image.shape[1::-1])
    new = np.maximum(np.rint(old * level), 1).astype(int)
    resized = cv2.resize(image, new.tolist(), interpolation=cv2.INTER_AREA if level < 1 else cv2.INTER_LINEAR)
    return resized, _moved(labels, np.diag(new / old), np.zeros(2))


@dataclass(frozen=True)
class Sweep:
    """`neutral` is the level that changes nothing, if any. `moves` is true if the text moves."""

    degrade: Callable[[np.ndarray, Labels, float, int], Degraded]
    unit: str
    levels: tuple[float, ...]
    limits: tuple[float, float]
    neutral: float | None
    moves: bool = False


SWEEPS = {
    "light": Sweep(uneven_light, "lamp height, % of the longer side", (10, 20, 30, 50), (1, 1000), None),
    "shadows": Sweep(shadows, "light left in the shadow", (0.1, 0.25, 0.5), (0, 1), 1),
    "brightness": Sweep(brightness, "grey levels added", (-90, -45, 45, 90), (-255, 255), 0),
    "contrast": Sweep(contrast, "gain", (0.1, 0.25, 0.5, 2), (0, 255), 1),
    "noise": Sweep(noise, "σ, grey levels", (10, 20, 40), (0, 255), 0),
    "blur": Sweep(blur, "σ, pixels", (1, 2, 4), (0, 50), 0),
    "rotation": Sweep(rotation, "degrees counter-clockwise", (-45, -30, 30, 45), (-360, 360), 0, moves=True),
    "shear": Sweep(shear, "lean", (-0.5, -0.25, 0.25, 0.5), (-2, 2), 0, moves=True),
    "scale": Sweep(scale, "factor", (0.25, 0.5, 1.5), (0.01, 4), 1, moves=True),
}


@dataclass(frozen=True)
class Condition:
    """One level of one sweep. The default leaves the image as it is."""

    sweep: str = "clean"
    level: float = 0.0

    def __str__(self) -> str:
        return f"{self.sweep}={self.level:g}" if self.sweep in SWEEPS else self.sweep

    def apply(self, image: np.ndarray, labels: Labels, seed: int = 0) -> Degraded:
        if self.sweep not in SWEEPS:
            return image, labels
        return SWEEPS[self.sweep].degrade(image, labels, self.level, seed)

    def apply_to_mask(self, mask: np.ndarray) -> np.ndarray:
        if self.sweep not in SWEEPS or not SWEEPS[self.sweep].moves:
            return mask
        return self.apply(mask.astype(np.uint8) * 255, ())[0] > 127


CLEAN = Condition()


def conditions(sweeps: str | Iterable[str]) -> list[Condition]:
    """The clean condition, then those that `sweeps` names: `all`, `noise,blur` or `rotation=-45,45`."""
    chosen = [CLEAN]
    for choice in [sweeps] if isinstance(sweeps, str) else sweeps:
        names, has_levels, levels = choice.partition("=")
        for name in SWEEPS if names == "all" else [name.strip() for name in names.split(",")]:
            if name not in SWEEPS:
                raise UsageError(f"there is no sweep {name!r}; choose from all, {', '.join(SWEEPS)}")
            steps = [_level(name, step) for step in levels.split(",")] if has_levels else SWEEPS[name].levels
            chosen += [Condition(name, float(step)) for step in steps]
    return list(dict.fromkeys(chosen))


def _level(sweep: str, text: str) -> float:
    low, high = SWEEPS[sweep].limits
    try:
        if low <= float(text) <= high:
            return float(text)
    except ValueError:
        pass
    raise UsageError(f"the sweep {sweep} takes levels from {low:g} to {high:g}, not {text!r}")


def _as_image(values: np.ndarray) -> np.ndarray:
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)


def _mapped(image: np.ndarray, gain: float, offset: float) -> np.ndarray:
    return cv2.LUT(image, _as_image(np.arange(256.0) * gain + offset))


def _warped(image: np.ndarray, labels: Labels, linear: np.ndarray) -> Degraded:
    warped, shift = geometry.on_canvas(image, linear)
    return warped, _moved(labels, linear, shift)


def _moved(labels: Labels, linear: np.ndarray, shift: np.ndarray) -> Labels:
    def move(polygon: Polygon) -> Polygon:
        return tuple((x, y) for x, y in (np.reshape(polygon, (-1, 2)) @ linear.T + shift).tolist())

    return tuple(
        replace(
            label,
            polygon=move(label.polygon),
            chars=tuple(replace(char, polygon=move(char.polygon)) for char in label.chars),
        )
        for label in labels
    )
