"""What the networks' inputs and outputs mean. Training and reading both follow this."""

from typing import Any

import cv2
import numpy as np

from textspot import geometry

# What the networks see for each of a pixel's 256 values. The 3 keeps noise in black areas from blowing up.
LOG_INTENSITY = (np.log(np.arange(256) + 3) - 4.5).astype(np.float32)

# Input pixels for each output cell, in both networks.
STRIDE = 4

# The detector's maps. Within a word's core, a cell also describes the word, in units of its height.
CORE = 0  # logit: the middle of a word, clear of its neighbours
TINY = 1  # logit: text too small to locate at this size
LOG_HEIGHT = 2  # log(height / TYPICAL_HEIGHT)
LOG_END = 3  # log(distance to the nearer end + END_OFFSET)
TO_MIDDLE = slice(4, 6)  # the step to the word's centre line
AXIS = slice(6, 8)  # cosine and sine of twice the angle: the same either way up
HEADING = slice(8, 10)  # cosine and sine of the angle: which way is up, less surely
MAP_COUNT = 10
TYPICAL_HEIGHT = 24.0
END_OFFSET = 0.25

# The reader's first classes; its alphabet follows. Class 0 is CTC's blank.
UNREADABLE = "\N{REPLACEMENT CHARACTER}"
SPECIAL_CLASSES = "\0 " + UNREADABLE

PATCH_HEIGHT = 32
MIN_PATCH_WIDTH = 32
SIDE_MARGIN = 6.0
_TOP_MARGIN = 3.5
_INK_HEIGHT = PATCH_HEIGHT - 2 * _TOP_MARGIN
# Widened a little, so that narrow double letters still have a blank column between them.
_STRETCH = 1.1


def standardised(intensity: Any) -> Any:
    """The reader's input, from an array or a tensor of patches' log intensity: the same for any contrast."""
    centred = intensity - intensity.mean(axis=(-2, -1), keepdims=True)
    return centred / (abs(centred).mean(axis=(-2, -1), keepdims=True) + 0.01)


def patch_width(quad: np.ndarray) -> float:
    length, height = geometry.size_of(quad)
    return max(_STRETCH * _INK_HEIGHT * length / max(height, 1e-3) + 2 * SIDE_MARGIN, MIN_PATCH_WIDTH)


def word_patch(image: np.ndarray, quad: np.ndarray, width: int, slack: int = 0) -> np.ndarray:
    """The reader's grey view of a word, with `slack` more pixels on every side."""
    x, y = (SIDE_MARGIN + slack) / (width - 2 * SIDE_MARGIN), (_TOP_MARGIN + slack) / _INK_HEIGHT
    view = geometry.portion(quad, -x, 1 + x, -y, 1 + y)
    patch = geometry.rectify(image, view, width + 2 * slack, PATCH_HEIGHT + 2 * slack)
    grey = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
    # Text that differs from its background mainly in hue is clearer in one channel.
    spreads = cv2.meanStdDev(patch)[1][:, 0]
    if spreads.max() > 1.5 * cv2.meanStdDev(grey)[1].item():
        return np.ascontiguousarray(patch[..., spreads.argmax()])
    return grey
