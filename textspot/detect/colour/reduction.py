"""Text-oriented colour reduction, plain (Ikica 2013, §3.3.2) or steered by SWT voting (§4.4)."""

from dataclasses import dataclass

import cv2
import numpy as np

from textspot.jit import njit

# The histogram's cells are this many levels wide, where the paper's are one.
CELL = 8
_SIDE = 256 // CELL
_MAX_COLOURS = 255
_MAX_SHIFTS = 20
# The lookup table's columns: a cell's pixels, those on a stroke, and sums of their widths and squares.
_PIXELS, _STROKES, _WIDTHS, _SQUARES = range(4)


@dataclass(frozen=True)
class Voting:
    """Eq. 4.2: β, D_min, τ_D, τ_L and τ_O. A higher `density_drop` or `offset_drop` stops more shifts."""

    inner_cube: float = 0.63
    min_density: float = 0.18
    density_drop: float = 0.70
    width_rise: float = 0.80
    offset_drop: float = 0.80


@dataclass(frozen=True)
class Reduction:
    # The side of a cube, in levels. Smaller cubes keep fainter text, and break up shaded letters.
    cube: int = 56
    # Cubes that end closer than this, in levels, become one colour.
    merge_distance: float = 32.0
    # Cubes with a smaller share of the pixels are dropped.
    min_share: float = 1e-4
    voting: Voting = Voting()


def find_palette(
    image: np.ndarray, widths: np.ndarray | None = None, *, parameters: Reduction | None = None
) -> np.ndarray:
    """An image's main colours, by mean shift of cubes over its colour histogram.

    Parameters
    ----------
    image : ndarray
        RGB uint8.
    widths : ndarray, optional
        The image's stroke widths. With them, a cube stops where its next shift would lead from the colour
        of text to that of the background.
    parameters : Reduction, optional
        The cubes' size, and when they merge.

    Returns
    -------
    (N, 3) ndarray
        Commonest first.

    Examples
    --------
    >>> image = np.full((30, 30, 3), 252, np.uint8)
    >>> image[:10] = 204, 4, 4
    >>> find_palette(image).tolist()
    [[252, 252, 252], [204, 4, 4]]
    """
    if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
        raise ValueError(f"expected an RGB uint8 image, not {image.dtype} of shape {image.shape}")
    parameters = parameters or Reduction()
    table, voting = lookup_table(image, widths), parameters.voting
    limits = voting.min_density, voting.density_drop, voting.width_rise, voting.offset_drop
    half = parameters.cube / CELL / 2
    cubes = _shifted_cubes(table, half, half * voting.inner_cube, np.array(limits))
    cubes = cubes[cubes[:, 3] >= min(parameters.min_share * image[..., 0].size, cubes[:, 3].max())]
    palette = np.empty((0, 3))
    for colour in (cubes[np.argsort(-cubes[:, 3], kind="stable"), :3] + 0.5) * CELL:
        if (np.linalg.norm(palette - colour, axis=1) >= parameters.merge_distance).all():
            palette = np.vstack([palette, colour])
    return palette[:_MAX_COLOURS].round().astype(np.uint8)


def reduce_colours(image: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """Colour quantization: the nearest colour of a palette at each pixel.

    Parameters
    ----------
    image : ndarray
        RGB uint8.
    palette : (N, 3) ndarray
        As `find_palette` gives it.

    Returns
    -------
    ndarray of uint8
        Indices into the palette.

    Examples
    --------
    >>> image = np.array([[[250, 240, 245], [190, 20, 10]]], np.uint8)
    >>> reduce_colours(image, np.array([[200, 0, 0], [255, 255, 255]])).tolist()
    [[1, 0]]
    """
    centres = (np.indices((_SIDE,) * 3, np.float32).reshape(3, -1).T + 0.5) * CELL
    colours = palette.astype(np.float32)
    nearest = (centres @ colours.T - (colours**2).sum(1) / 2).argmax(1).astype(np.uint8)
    return nearest[_cells(image)]


def lookup_table(image: np.ndarray, widths: np.ndarray | None) -> np.ndarray:
    """§4.4.1, with each cell's list of stroke widths kept as the sums that voting needs."""
    cells, table = _cells(image), np.zeros((_SIDE**3, 4))
    table[:, _PIXELS] = np.bincount(cells.ravel(), minlength=len(table))
    if widths is not None:
        on_stroke = widths > 0
        cells, values = cells[on_stroke], widths[on_stroke].astype(float)
        for power, column in enumerate((_STROKES, _WIDTHS, _SQUARES)):
            table[:, column] = np.bincount(cells, values**power, len(table))
    return table.reshape(_SIDE, _SIDE, _SIDE, 4)


def _cells(image: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(image // CELL)
    return (red.astype(np.uint16) * _SIDE + green) * _SIDE + blue


@njit(nogil=True)
def _shifted_cubes(table: np.ndarray, half: float, inner_half: float, limits: np.ndarray) -> np.ndarray:
    """Each cube's last centre, in cells, and its pixels. The fullest cell not yet covered starts the next."""
    counts = table[..., _PIXELS].copy().ravel()
    covered = np.zeros(table.shape[:3], np.bool_)
    cubes, found = np.empty((counts.size, 4)), 0
    filled = np.flatnonzero(counts)
    for cell in filled[np.argsort(-counts[filled], kind="mergesort")]:
        red, green, blue = cell // _SIDE**2, cell // _SIDE % _SIDE, cell % _SIDE
        if covered[red, green, blue]:
            continue
        centre = np.array([red, green, blue], np.float64)
        low, high = _bounds(centre, half)
        covered[low[0] : high[0], low[1] : high[1], low[2] : high[2]] = True
        for _ in range(_MAX_SHIFTS):
            shifted, pixels = _centre_of_mass(table, centre, half)
            if np.abs(shifted - centre).max() < 0.05 or _leaves_text(
                table, centre, shifted, inner_half, limits
            ):
                break
            centre = shifted
        cubes[found, :3], cubes[found, 3] = centre, pixels
        found += 1
    return cubes[:found]


@njit(nogil=True)
def _bounds(centre: np.ndarray, half: float) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.ceil(centre - half).astype(np.int64), np.floor(centre + half).astype(np.int64) + 1
    return np.maximum(low, 0), np.minimum(high, _SIDE)


@njit(nogil=True)
def _centre_of_mass(table: np.ndarray, centre: np.ndarray, half: float) -> tuple[np.ndarray, float]:
    low, high = _bounds(centre, half)
    total = x = y = z = 0.0
    for red in range(low[0], high[0]):
        for green in range(low[1], high[1]):
            for blue in range(low[2], high[2]):
                count = table[red, green, blue, _PIXELS]
                total, x, y, z = total + count, x + count * red, y + count * green, z + count * blue
    return np.array([x, y, z]) / total if total else centre, total


@njit(nogil=True)
def _leaves_text(
    table: np.ndarray, before: np.ndarray, after: np.ndarray, half: float, limits: np.ndarray
) -> bool:
    min_density, density_drop, width_rise, offset_drop = limits
    density, widths, offsets = _votes(table, before, half)
    if density < min_density:
        return False
    next_density, next_widths, next_offsets = _votes(table, after, half)
    return (
        next_density < density * density_drop
        and next_widths > widths * width_rise
        and next_offsets < offsets * offset_drop
    )


@njit(nogil=True)
def _votes(table: np.ndarray, centre: np.ndarray, half: float) -> tuple[float, float, float]:
    """In a cube: the share of pixels on strokes, and the deviations of their widths and of their offsets."""
    low, high = _bounds(centre, half)
    pixels = strokes = widths = squares = offsets = offset_squares = 0.0
    for red in range(low[0], high[0]):
        for green in range(low[1], high[1]):
            for blue in range(low[2], high[2]):
                cell = table[red, green, blue]
                pixels, strokes = pixels + cell[_PIXELS], strokes + cell[_STROKES]
                widths, squares = widths + cell[_WIDTHS], squares + cell[_SQUARES]
                squared = (red - centre[0]) ** 2 + (green - centre[1]) ** 2 + (blue - centre[2]) ** 2
                offsets += cell[_STROKES] * np.sqrt(squared)
                offset_squares += cell[_STROKES] * squared
    if not strokes:
        return 0.0, 0.0, 0.0
    return (
        strokes / pixels,
        _deviation(strokes, widths, squares),
        _deviation(strokes, offsets, offset_squares),
    )


@njit(nogil=True)
def _deviation(count: float, total: float, squares: float) -> float:
    return np.sqrt(max(squares / count - (total / count) ** 2, 0.0))
