"""What a camera does to a rendered picture."""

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
