"""What lies behind and beside rendered text: surfaces, and shapes that only look like letters."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from textspot.datasets.synthetic.sampling import integer, log_uniform, pick

Colour = tuple[float, float, float]


def random_colour(rng: Generator) -> Colour:
    """Whites, blacks and muted tones are commoner than pure hues."""
    if rng.random() < 0.06:
        return pick(rng, ((255, 255, 255), (255, 255, 255), (0, 0, 0)))
    kind, red, green, blue, level, vividness = rng.random(6).tolist()
    if kind < 0.45:
        level, vividness = (1 - 0.25 * level if kind < 0.25 else 0.2 * level), 0.15 * vividness
    elif kind > 0.75:
        vividness = 1.0
    mixed = [255 * (level + vividness * (channel - level)) for channel in (red, green, blue)]
    return mixed[0], mixed[1], mixed[2]


def smooth_noise(rng: Generator, width: int, height: int, grain: float, streak: float = 1.0) -> np.ndarray:
    """Values of about unit spread that change over `grain` pixels, and `streak` times slower along x."""
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain / streak) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def plain_surface(rng: Generator, width: int, height: int) -> np.ndarray:
    """Paint, paper, wood or brushed metal."""
    shading = smooth_noise(rng, width, height, max(width, height) / 1.5) * max(rng.uniform(-4, 14), 0)
    if rng.random() < 0.4:
        grain, streak = log_uniform(rng, 1, 12), log_uniform(rng, 0.3, 12)
        shading += smooth_noise(rng, width, height, grain, streak) * log_uniform(rng, 2, 16)
    return cv2.merge([cv2.convertScaleAbs(np.maximum(shading + level, 0)) for level in random_colour(rng)])


def photo_crop(rng: Generator, photos: Sequence[np.ndarray], width: int, height: int) -> np.ndarray:
    photo = pick(rng, photos)
    fits = min(photo.shape[1] / width, photo.shape[0] / height)
    scale = log_uniform(rng, 0.35, 1) * min(fits, 1.6)
    columns, rows = max(int(width * scale), 1), max(int(height * scale), 1)
    left, top = integer(rng, 0, photo.shape[1] - columns), integer(rng, 0, photo.shape[0] - rows)
    crop = cv2.resize(photo[top : top + rows, left : left + columns], (width, height))
    return cv2.flip(crop, integer(rng, -1, 1)) if rng.random() < 0.5 else crop


def background(rng: Generator, photos: Sequence[np.ndarray], width: int, height: int) -> np.ndarray:
    kind = rng.random()
    if photos and kind < 0.62:
        return photo_crop(rng, photos, width, height)
    surface = plain_surface(rng, width, height)
    if kind < 0.9:
        pick(rng, (_draw_grid, _draw_grid, _draw_litter))(rng, surface)
    return surface


def _draw_grid(rng: Generator, image: np.ndarray) -> None:
    """Bricks, tiles, windows, keys or railings, seen at a slant."""
    height, width = image.shape[:2]
    step_y = log_uniform(rng, 8, 90)
    step_x = max(step_y * log_uniform(rng, 0.15, 3), 7)
    fill_x, fill_y = rng.uniform(0.3, 0.95), rng.uniform(0.5, 1.05)
    stagger, colour, spread = pick(rng, (0, 0, 0.5)), np.array(random_colour(rng)), rng.uniform(0, 25)
    view = np.eye(3) + rng.normal(0, 1, (3, 3)) * [[0.1, 0.15, 0], [0.15, 0.1, 0], [2e-4, 2e-4, 0]]
    rows, columns = np.mgrid[-3 : height / step_y + 3, -3 : width / step_x + 3].reshape(2, -1, 1)
    x = (columns + stagger * (rows % 2) + np.array([0, fill_x, fill_x, 0])) * step_x
    y = (rows + np.array([0, 0, fill_y, fill_y])) * step_y
    cells = cv2.perspectiveTransform(np.stack([x, y], -1), view).round().astype(np.int32)
    hollow, thickness = rng.random() < 0.25, integer(rng, 1, 3)
    for tone, group in enumerate(np.array_split(rng.permutation(cells), 5)):
        shade = (colour + (tone - 2) * spread / 2).tolist()
        if hollow:
            cv2.polylines(image, list(group), True, shade, thickness, cv2.LINE_AA)
        else:
            cv2.fillPoly(image, list(group), shade, cv2.LINE_AA)


def _draw_litter(rng: Generator, image: np.ndarray) -> None:
    """Overlapping blobs of every size, which share the statistics of foliage and rubble."""
    height, width = image.shape[:2]
    palette = [np.array(random_colour(rng)) for _ in range(3)]
    for radius in sorted((log_uniform(rng, 2, 50) for _ in range(width * height // 1500)), reverse=True):
        centre = integer(rng, 0, width), integer(rng, 0, height)
        axes = int(radius), int(radius * rng.uniform(0.15, 1))
        colour = (pick(rng, palette) * rng.uniform(0.6, 1.3)).tolist()
        cv2.ellipse(image, centre, axes, rng.uniform(0, 180), 0, 360, colour, -1, cv2.LINE_AA)


def draw_clutter(rng: Generator, image: np.ndarray, size: float) -> None:
    """One thing that is not text, about `size` pixels tall: a pole, arrow, bar code or row of marks."""
    height, width = image.shape[:2]
    centre = np.array([rng.uniform(0, width), rng.uniform(0, height)])
    colour, stroke = random_colour(rng), max(round(size * rng.uniform(0.04, 0.2)), 1)
    turn = pick(rng, (0, 0, np.pi / 2, rng.uniform(0, 2 * np.pi))) + rng.normal(0, 0.04)
    along, down = size * np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])

    def at(x: float, y: float) -> list[int]:
        return (centre + x * along + y * down).astype(int).tolist()

    kind = rng.random()
    if kind < 0.25:
        cv2.line(image, at(-12, 0), at(12, 0), colour, stroke, cv2.LINE_AA)
    elif kind < 0.4:
        cv2.arrowedLine(image, at(-0.7, 0), at(0.7, 0), colour, stroke, cv2.LINE_AA, tipLength=0.4)
    elif kind < 0.52:
        for x in np.cumsum(rng.uniform(0.06, 0.22, 22)) - 1.5:
            bar = max(round(size * rng.uniform(0.02, 0.09)), 1)
            cv2.line(image, at(x, -0.6), at(x, 0.6), colour, bar, cv2.LINE_AA)
    elif kind < 0.65:
        scribble = [at(x, y) for x, y in np.cumsum(rng.normal(0, 0.5, (integer(rng, 5, 14), 2)), 0)]
        cv2.polylines(image, [np.array(scribble)], False, colour, max(stroke // 2, 1), cv2.LINE_AA)
    else:
        turns = np.linspace(0, 2 * np.pi, pick(rng, (3, 4, 4, 6, 10, 20)), endpoint=False) + np.pi / 4
        radii = np.resize([0.5, pick(rng, (0.5, 0.5, 0.25))], len(turns))
        outline = np.stack([np.cos(turns) * radii, np.sin(turns) * radii], 1)
        pitch, solid = rng.uniform(0.9, 1.6), rng.random() < 0.6
        marks = [np.array([at(x + n * pitch, y) for x, y in outline]) for n in range(integer(rng, 1, 6))]
        if solid:
            cv2.fillPoly(image, marks, colour, cv2.LINE_AA)
        else:
            cv2.polylines(image, marks, True, colour, max(stroke // 2, 1), cv2.LINE_AA)
