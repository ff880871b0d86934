"""Three ways to take the shadows out of a word. None suits every word, so the reader tries each."""

import cv2
import numpy as np

from textspot import geometry

_SURROUND = np.ones((15, 15), np.uint8)
# Wider than most strokes of a word that is 32 pixels tall, and narrower than most shadows.
_STROKE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))
# Wider than any stroke, so that closing with it leaves the background and its shadows.
WIDEST_STROKE = np.ones((21, 21), np.uint8)
_EDGE = np.ones((5, 5), np.uint8)
# As natural logarithms: the least range of light that is uneven along a word, and a shadow at its end.
_UNEVEN, _STEP_AT_END = 0.7, 0.8
# The least step that is a shadow's edge.
_LEAST_STEP = 0.4


def log_intensity(rgb: np.ndarray) -> np.ndarray:
    """Light multiplies, so on this scale a shadow adds a constant."""
    return np.log(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) + np.float32(1.5))


def local_lightness(intensity: np.ndarray) -> np.ndarray:
    """From -1 on dark lines to 1 on light ones, as the cosine of local phase is.

    Phase itself rings far from a shadow's edge, and gave the wrong polarity twice as often.
    """
    high, low = cv2.dilate(intensity, _SURROUND), cv2.erode(intensity, _SURROUND)
    return (2 * intensity - high - low) / (high - low + 0.1)


def is_uneven(intensity: np.ndarray) -> bool:
    """Whether the light changes over a word."""
    return max(_ranges(intensity)) > _UNEVEN


def has_shadow_at_an_end(image: np.ndarray, word: np.ndarray) -> bool:
    """The ink's level changes at every word's end, so here the background's must too."""
    length, height = geometry.size_of(word)
    reach = height / max(length, 1)
    ends = (geometry.portion(word, end - reach, end + reach, -0.1, 1.1) for end in (0, 1))
    return any(
        min(_ranges(log_intensity(geometry.rectify(image, end, 64, 38)))) > _STEP_AT_END for end in ends
    )


def _ranges(intensity: np.ndarray) -> list[float]:
    """Closing and opening each leave the level of the ink or of the background. How much do they vary?"""
    levels = (cv2.morphologyEx(intensity, way, WIDEST_STROKE) for way in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN))
    return [np.ptp(np.percentile(level[::2, ::2], (2, 98))) for level in levels]


def over_background(intensity: np.ndarray, is_light: bool, margin: int) -> np.ndarray:
    """Grey with dark ink, divided by the background that closing leaves. It suits soft and faint shadows."""
    way = cv2.MORPH_TOPHAT if is_light else cv2.MORPH_BLACKHAT
    depth = cv2.morphologyEx(intensity, way, _STROKE, borderType=cv2.BORDER_REPLICATE)
    # A narrow shadow passes for a stroke, and must not outweigh the real ones.
    usual = np.percentile(depth[margin:-margin, margin:-margin].max(0), 65).astype(np.float32)
    depth = np.minimum(depth, usual)
    return -200 * np.exp(depth - usual) if is_light else 200 * np.exp(-depth)


def with_shadow_lifted(rgb: np.ndarray) -> np.ndarray:
    """Brighten the dark side of the strongest edge to match. It suits shadows deeper than the ink."""
    intensity = log_intensity(rgb)
    steps, brightest = cv2.morphologyEx(intensity, cv2.MORPH_GRADIENT, _EDGE), cv2.dilate(intensity, None)
    strongest, shadow = _LEAST_STEP, None
    low, high = np.percentile(intensity[::2, ::2], (1, 99))
    for level in np.linspace(low, high, 14)[1:-1]:
        border = steps[(intensity <= level) & (brightest > level)]
        if (
            len(border) >= 20
            and (step := np.partition(border, len(border) // 4)[len(border) // 4]) > strongest
        ):
            strongest, shadow = step, intensity <= level
    if shadow is None:
        return rgb
    colours = np.log(rgb + np.float32(0.5))
    seam = cv2.morphologyEx(shadow.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    lit, shaded = (_spread(colours, side & ~seam)[seam] for side in (~shadow, shadow))
    colours[shadow] += np.median(lit - shaded)
    colours[seam] = _spread(colours, ~seam)[seam]
    return np.exp(colours)


def chromaticity(rgb: np.ndarray) -> np.ndarray:
    """Colour without brightness. It suits coloured signs, in shadows of any shape."""
    colours = rgb + np.float32(1)
    return 400 * colours / colours.sum(2, keepdims=True)


def _spread(colours: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The mean of the known pixels near each pixel."""
    weights = known.astype(np.float32)
    total, share = (cv2.GaussianBlur(each, (0, 0), 1.1) for each in (colours * weights[..., None], weights))
    return total / (share[..., None] + np.float32(1e-6))
