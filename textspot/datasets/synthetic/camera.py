"""What a camera or a scanner does to a rendered picture."""

import cv2
import numpy as np
from numpy.random import Generator

from textspot.datasets.synthetic.backgrounds import smooth_noise
from textspot.datasets.synthetic.sampling import integer, log_uniform


def compress(rng: Generator, image: np.ndarray, shrink: float = 1.0) -> np.ndarray:
    """Save as a JPEG that is `shrink` times smaller, and enlarge it again."""
    height, width = image.shape[:2]
    small = cv2.resize(
        image, (max(round(width / shrink), 1), max(round(height / shrink), 1)), interpolation=cv2.INTER_AREA
    )
    _, saved = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, integer(rng, 30, 95)))
    return cv2.resize(cv2.imdecode(saved, cv2.IMREAD_UNCHANGED), (width, height))


def photograph(rng: Generator, image: np.ndarray) -> np.ndarray:
    """Uneven light, a soft lens, sensor noise and JPEG."""
    height, width = image.shape[:2]
    light = np.exp(smooth_noise(rng, width, height, max(width, height) / 2) * rng.uniform(0, 0.3) - 0.1)
    seen = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.1)) * light[..., None]
    seen += rng.standard_normal((height, width, 1), np.float32) * log_uniform(rng, 0.5, 5)
    return compress(rng, np.clip(seen, 0, 255).astype(np.uint8))


def scan(rng: Generator, image: np.ndarray, em: float) -> np.ndarray:
    """A scan of print: ink that spreads or fades, a thermal head's dead dots, a fax's two tones."""
    height, width = image.shape[:2]
    paper = float(image[0, 0, 0])
    ink = 1 - cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32) / paper
    ink = cv2.GaussianBlur(ink, (0, 0), 0.25 + em * rng.uniform(0, 0.03))
    roughness = min(em / 20, 1)
    grain = smooth_noise(rng, width, height, rng.uniform(1, 2.5)) * rng.uniform(0, 0.2) * roughness
    if em > 11 and rng.random() < 0.55:
        ink = (ink * (1 + grain) - rng.uniform(0.2, 0.42)) * log_uniform(rng, 2, 12) + 0.4
    else:
        ink = ink * (1 + grain) * rng.uniform(0.5, 1.5)
    ink = ink.clip(0, 1) * (1 - smooth_noise(rng, width, height, 5 * em) * rng.uniform(0, 0.2)).clip(0.4, 1)
    if rng.random() < 0.3:
        ink[:, rng.random(width) < 0.05 * roughness] *= rng.uniform(0, 0.6)
    if rng.random() < 0.3:
        ink[rng.random(ink.shape) < log_uniform(rng, 1e-4, 3e-3)] = 0.8
    seen = cv2.cvtColor((paper * (1 - ink)).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    return compress(rng, seen) if rng.random() < 0.6 else seen
