"""Scenes whose text differs from its background in hue alone, which photos seldom supply for training."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from textspot.datasets.examples import pack, unpack
from textspot.stages import Arrays


def isoluminant(rng: Generator, image: np.ndarray) -> np.ndarray:
    """An RGB image of one luma, in which the original's shades have become hues."""
    angle, gain = rng.uniform(0, 2 * np.pi), rng.uniform(0.3, 0.6)
    shade = gain * (np.arange(256)[:, None] - 128)
    chroma = 128 + rng.uniform(-12, 12, 2) + shade * [np.cos(angle), np.sin(angle)]
    ramp = np.column_stack([np.full(256, rng.uniform(110, 150)), chroma]).astype(np.uint8)
    return cv2.cvtColor(ramp[None], cv2.COLOR_YCrCb2RGB)[0][cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)]


def isoluminant_scenes(scenes: Arrays, seed: Sequence[int]) -> Arrays:
    rng = np.random.default_rng(seed)
    return pack([scene | {"image": isoluminant(rng, scene["image"])} for scene in unpack(scenes)])
