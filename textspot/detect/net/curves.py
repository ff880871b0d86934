"""The outline of a curved word, from the cells of its core."""

import numpy as np
from numpy.polynomial import polynomial

from textspot import outlines

_MOST_POINTS = 10


def fitted_outline(
    middles: np.ndarray,
    heights: np.ndarray,
    to_end: np.ndarray,
    headings: np.ndarray,
    weights: np.ndarray,
    along: np.ndarray,
) -> np.ndarray | None:
    """Each cell gives a point of the centre line, and there a height, a distance to the end and a direction.

    `along` is the word's main axis. None if the word is straight after all.
    """
    places = _places(middles - weights @ middles, weights, along)
    places = 2 * (places - places.min()) / max(np.ptp(places), 1e-6) - 1
    height = heights @ weights
    degree = int(np.clip(np.ptp(middles, axis=0).sum() / height / 2.5 + 1.5, 2, 4))
    fit = np.linalg.lstsq(
        polynomial.polyvander(places, degree) * weights[:, None] ** 0.5,
        middles * weights[:, None] ** 0.5,
        rcond=None,
    )[0]
    samples = np.linspace(-1, 1, 25)
    curve, tangents = (
        polynomial.polyval(samples, fit).T,
        polynomial.polyval(samples, polynomial.polyder(fit)).T,
    )
    tangents /= np.hypot(*tangents.T)[:, None] + 1e-9
    run = np.append(0, np.hypot(*np.diff(curve, axis=0).T).cumsum())
    cell_runs = np.interp(places, samples, run)
    first, last = cell_runs <= 0.4 * height, cell_runs >= run[-1] - 0.4 * height
    start = min(np.average((cell_runs - to_end)[first], weights=weights[first]), 0)
    end = max(np.average((cell_runs + to_end)[last], weights=weights[last]), run[-1])

    stops = np.linspace(start, end, min(max(round((end - start) / height) + 1, 4), _MOST_POINTS))
    x, y, right, down, at = (np.interp(stops, run, values) for values in (*curve.T, *tangents.T, samples))
    points = np.stack([x, y], 1) + np.stack([right, down], 1) * (stops - stops.clip(0, run[-1]))[:, None]
    # Perspective makes one end taller.
    slope = np.cov(places, heights, aweights=weights)[0]
    tallness = (height + slope[1] / slope[0] * (at - places @ weights)).clip(0.6 * height, 1.5 * height)
    half = np.stack([-down, right], 1) * tallness[:, None] / 2
    outline = outlines.joined(points - half, points + half)
    cell_tangents = tangents[np.searchsorted(samples, places.clip(-1, 1)).clip(0, len(samples) - 1)]
    if (cell_tangents * headings).sum(1) @ weights + 0.1 * (weights @ cell_tangents)[0] < 0:
        outline = np.roll(outline, len(stops), 0)
    return outline if outlines.is_curved(outline) else None


def _places(points: np.ndarray, weights: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Numbers that order the points along the word: the angle round a tight arc, or else the distance."""
    terms = np.column_stack([2 * points, np.ones(len(points))]) * weights[:, None] ** 0.5
    centre = np.linalg.lstsq(terms, (points**2).sum(1) * weights**0.5, rcond=None)[0][:2]
    spokes = points - centre
    radii, angles = np.hypot(*spokes.T), np.angle((spokes @ [1, 1j]) * np.conj(-centre @ [1, 1j]))
    return angles if np.ptp(angles) > 1.5 and radii.std() < 0.15 * radii.mean() else points @ along
