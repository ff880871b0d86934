"""A decoded picture as a player shows it: in RGB, deinterlaced, stretched, turned and mirrored."""

from typing import Any

import cv2
import numpy as np

from textspot import pixels

# Matrix coefficients, by their numbers in ITU-T H.273. FFmpeg's scaler refuses those that are not listed.
_BT709, _YCGCO, _BT2020 = 1, 8, 9
_SCALABLE = (0, _BT709, 2, 4, 5, 6, 7, _BT2020)
_FULL_RANGE = 2
_FROM_YCGCO = np.array([[1, -1, 1], [1, 1, 0], [1, -1, -1]])
# Combing is this many rows in turn lighter and darker than their neighbours, by this many levels. Interlaced
# video is often encoded again without its flag, but there fine detail must not pass for combing.
_COMB_FLAGGED, _COMB_UNFLAGGED = (3, 3), (7, 12)
_COMB_MARGIN = np.ones((17, 33), np.uint8)


def displayed(picture: Any, stretch: float) -> np.ndarray:
    """`picture` is PyAV's, and `stretch` the width of its pixels over their height."""
    rgb = _rgb(picture, max(1, round(picture.width * stretch)))
    rgb = _deinterlaced(rgb, *(_COMB_FLAGGED if picture.interlaced_frame else _COMB_UNFLAGGED))
    return np.ascontiguousarray(_oriented(rgb, picture))


def _rgb(picture: Any, width: int) -> np.ndarray:
    matrix = picture.colorspace
    if matrix not in _SCALABLE:
        # Near enough to the constant-luminance ones and ICtCp to keep text apart from its ground.
        picture.colorspace = _BT2020
    try:
        if matrix == _YCGCO and not picture.format.is_rgb:
            return _from_ycgco(picture, width)
        if picture.format.has_palette or any(each.is_alpha for each in picture.format.components):
            return pixels.load(picture.to_ndarray(format="rgba", width=width))
        return picture.to_ndarray(format="rgb24", width=width)
    finally:
        picture.colorspace = matrix


def _from_ycgco(picture: Any, width: int) -> np.ndarray:
    planes = picture.reformat(width=width, format="yuv444p")
    black, scale = (0, 1.0) if planes.color_range == _FULL_RANGE else (16, 255 / 219)
    affine = np.column_stack([_FROM_YCGCO, -_FROM_YCGCO @ (black, 128, 128)]) * scale
    return cv2.transform(cv2.merge(list(planes.to_ndarray())), affine)


def _deinterlaced(rgb: np.ndarray, rows: int, levels: int) -> np.ndarray:
    """One field alone where something moved between the two, and all rows elsewhere.

    FFmpeg's filters look at the frames before and after, which the first frame of a segment lacks.
    """
    if len(rgb) < rows + 3:
        return rgb
    flat = rgb.reshape(len(rgb), -1)
    above, middle, below = flat[:-2], flat[1:-1], flat[2:]
    peaks = cv2.max(cv2.subtract(middle, cv2.max(above, below)), cv2.subtract(cv2.min(above, below), middle))
    teeth = cv2.erode(peaks, np.ones((rows, 1), np.uint8), borderValue=0)
    if teeth.max() < levels:
        return rgb
    combed = (teeth.reshape(len(teeth), -1, 3) >= levels).view(np.uint8)
    near = cv2.dilate(cv2.transform(combed, np.ones((1, 3))), _COMB_MARGIN)
    between = cv2.addWeighted(rgb[:-2:2], 0.5, rgb[2::2], 0.5, 0)
    rgb = rgb.copy()
    np.copyto(rgb[1:-1:2], between, where=near[::2, :, None] > 0)
    return rgb


def _oriented(rgb: np.ndarray, picture: Any) -> np.ndarray:
    """The display matrix takes (x, y) to (ax + cy, bx + dy). An odd angle is left to the reader."""
    from av.sidedata.sidedata import SideDataContainer

    # `picture.side_data` would tie the picture into a cycle, and so keep it until the next collection.
    matrix = SideDataContainer(picture).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return rgb
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        rgb, a, d = rgb.swapaxes(0, 1), c, b
    return rgb[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
