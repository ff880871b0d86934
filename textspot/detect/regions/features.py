"""What is measured on each candidate region (Diaz-Escobar 2019, §5.4.3 and Table 8).

No feature depends on which way the region is turned, and all take time in proportion to its area.
scikit-image's `regionprops` takes 80 times as long for five of them, and its `skeletonize` alone twice as
long as all of them (`benchmarks.scikit_image`).
"""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from textspot.detect.regions.candidates import FeatureSet, Layer, Pyramid, log_grey
from textspot.jit import njit
from textspot.stages import Arrays

# Raise it when a feature changes, so that stores measure again.
VERSION = 4
FEATURES = (
    *("level", "cue_a", "cue_b", "in_colour", "size", "aspect", "occupancy", "eccentricity", "solidity"),
    *("filled_solidity", "filled_ratio", "compactness", "holes", "inner_contour", "convexity", "corners"),
    *("spread", "lopsidedness", "three_fold", "radial_kurtosis", "off_centre", "at_border"),
    *("stroke", "stroke_variance", "stroke_peak", "stroke_to_short", "stroke_to_long", "skeleton_ratio"),
    *("stroke_area_error", "congruency", "congruency_ratio", "gradient", "gradient_variance", "sharpness"),
    *("weak_contour", "one_sided", "two_fold", "four_fold", "strokes_along_axis", "contrast"),
    *(
        "ink_variance",
        "background_variance",
        "background_slope",
        "ink_grey",
        "colour_contrast",
        "ink_saturation",
    ),
)
# Columns of `props`: the ink's and the background's log RGB, the stroke width and the area in working
# pixels, and the second harmonic of the contour's normals, which tells how the strokes lie.
INK, BACKGROUND, STROKE, AREA, NORMALS = slice(0, 3), slice(3, 6), 6, 7, slice(8, 10)
_PROPS = 10
# An outline is the region's farthest point in each of this many directions.
CORNERS = 16

_PAD = 2
_MIN_LENGTH = 4
_MIN_ASPECT = 0.04
_STRONG_EDGE = 64
_COUNT = len(FEATURES)
_COS = np.cos(np.arange(CORNERS) * 2 * np.pi / CORNERS).astype(np.float32)
_SIN = np.sin(np.arange(CORNERS) * 2 * np.pi / CORNERS).astype(np.float32)


def measure(pyramid: Pyramid, layers: Sequence[Layer], feature_set: FeatureSet) -> Arrays:
    """`features` and `outline` of each region that could be text, and its `layer` and `index`.

    The region properties, `props`, are under "traits", as stores name them.
    """
    parts = [(np.empty((0, _COUNT)), np.empty((0, _PROPS)), np.empty((0, CORNERS, 2)), np.empty((0, 2), int))]
    for number, layer in enumerate(layers):
        image = pyramid[layer.level]
        edges = np.zeros(image.shape[:2], np.uint8) if layer.edges is None else layer.edges
        grey = log_grey(image, feature_set) if layer.channel is None else layer.channel
        features, props, outline, index = _measure_layer(
            _padded(image).reshape(-1, 3),
            _padded(grey).ravel(),
            _padded(edges).ravel(),
            image.shape[1],
            *(np.ascontiguousarray(array, np.int32) for array in (layer.pixels, layer.start, layer.area)),
        )
        scale = 2**layer.level
        features[:, 0] = layer.level
        features[:, 1:3] = 0 if layer.extra_features is None else layer.extra_features[index]
        features[:, 3] = layer.channel is not None
        props[:, : BACKGROUND.stop] = feature_set.on_log_scale(props[:, : BACKGROUND.stop])
        if feature_set.is_relative:
            props[:, : BACKGROUND.stop] -= props[:, BACKGROUND].mean(1, keepdims=True)
        features[:, -2] = np.abs(props[:, INK] - props[:, BACKGROUND]).mean(1)
        features[:, -1] = np.ptp(props[:, INK], axis=1)
        props[:, STROKE] *= scale
        props[:, AREA] *= scale**2
        parts.append(
            (features, props, outline * scale, np.column_stack([np.full_like(index, number), index]))
        )
    features, props, outline, source = (np.concatenate(column) for column in zip(*parts, strict=True))
    return {
        "features": features.astype(np.float16),
        "traits": props.astype(np.float32),
        "outline": outline.astype(np.int16),
        "layer": source[:, 0].astype(np.int16),
        "index": source[:, 1].astype(np.int32),
    }


def _padded(image: np.ndarray) -> np.ndarray:
    return cv2.copyMakeBorder(image, _PAD, _PAD, _PAD, _PAD, cv2.BORDER_REPLICATE)


@njit(inline="always")
def _at(index: Any) -> np.uint64:
    """Spares numba the test for an index that counts from the end."""
    return np.uint64(index)


@njit(nogil=True, error_model="numpy")
def _measure_layer(
    colour: np.ndarray,
    grey: np.ndarray,
    edges: np.ndarray,
    width: int,
    pixels: np.ndarray,
    start: np.ndarray,
    area: np.ndarray,
) -> tuple[np.ndarray, ...]:
    row = width + 2 * _PAD
    height = grey.size // row - 2 * _PAD
    xs, ys, places = np.empty((3, pixels.size), np.uint32)
    for index in range(pixels.size):
        ys[index] = np.uint32(pixels[index]) // np.uint32(width)
        xs[index] = pixels[index] - ys[index] * width
        places[index] = (ys[index] + _PAD) * row + xs[index] + _PAD
    features, props = np.empty((area.size, _COUNT), np.float32), np.empty((area.size, _PROPS), np.float32)
    outlines, kept = np.empty((area.size, CORNERS, 2), np.float32), np.empty(area.size, np.int32)
    inside = np.zeros(grey.size, np.uint8)
    queue, spare = np.empty((2, pixels.size + 1), np.uint32)
    count = 0
    for region in range(area.size):
        run = slice(start[region], start[region] + area[region])
        x, y, place, outline, size = xs[run], ys[run], places[run], outlines[count], float(area[region])
        for pixel in place:
            inside[pixel] = 255
        rim, perimeter, holes, corners = _contour(inside, row, place, x, y, queue, spare, outline)
        short, long, hull_area, hull_length = _hull(outline)
        if long >= _MIN_LENGTH and short >= _MIN_ASPECT * long:
            filled, outer = _outer_contour(inside, row, place)
            eccentricity, spread, lopsided, three_fold, kurtosis, mid_x, mid_y, axis_x, axis_y = _moments(
                x, y
            )
            congruency, strong, gradient, variance, weak, one_sided, two_x, two_y, four_fold = _rim(
                grey, edges, row, queue[:rim]
            )
            background, background_variance, background_slope = _background(
                colour, grey, inside, row, queue[:rim], props[count, 3:6]
            )
            stroke, stroke_variance, peak, skeleton, ink, ink_variance = _strokes(
                colour, grey, inside, row, queue, spare, rim, props[count, 0:3]
            )
            left, top, right, bottom = outline[8, 0], outline[12, 1], outline[0, 0], outline[4, 1]
            contrast = abs(ink - background) + 1
            values = (
                long,
                short / long,
                size / (short * long),
                eccentricity,
                size / hull_area,
                filled / hull_area,
                filled / size,
                16 * size / perimeter**2,
                holes,
                (perimeter - outer) / outer,
                hull_length / outer,
                corners / perimeter,
                spread,
                lopsided,
                three_fold,
                kurtosis,
                math.hypot(mid_x - (left + right) / 2, mid_y - (top + bottom) / 2) / long,
                1.0 * (left <= 0) + (top <= 0) + (right >= width) + (bottom >= height),
                stroke,
                stroke_variance,
                peak / stroke,
                stroke / short,
                stroke / long,
                skeleton / perimeter,
                stroke * skeleton / size,
                congruency,
                strong,
                gradient,
                variance,
                gradient / contrast,
                weak,
                one_sided,
                math.hypot(two_x, two_y),
                four_fold,
                two_x * axis_x + two_y * axis_y,
                ink - background,
                ink_variance / contrast,
                background_variance / contrast,
                background_slope / contrast,
                ink,
            )
            features[count, 4:-2] = values
            props[count, STROKE], props[count, AREA] = stroke, size
            props[count, 8], props[count, 9] = two_x, two_y
            kept[count] = region
            count += 1
        for pixel in place:
            inside[pixel] = 0
    return features[:count], props[:count], outlines[:count], kept[:count]


@njit(error_model="numpy", fastmath=True)
def _contour(
    inside: np.ndarray,
    row: int,
    place: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    rim: np.ndarray,
    spare: np.ndarray,
    outline: np.ndarray,
) -> tuple[int, float, float, float]:
    """Fill `rim` and `outline`. Gives the rim's pixels, the perimeter, the holes and the convex corners."""
    reach = np.full(CORNERS, -1e9, np.float32)
    farthest = np.zeros(CORNERS, np.int32)
    rims = corners = sides = squares = np.int64(0)
    for index in range(place.size):
        pixel = place[index]
        left, right = inside[_at(pixel - 1)] & 1, inside[_at(pixel + 1)] & 1
        up, down = inside[_at(pixel - row)] & 1, inside[_at(pixel + row)] & 1
        squares += right & down & inside[_at(pixel + row + 1)]
        exposed = 4 - np.int64(left + right + up + down)
        sides += exposed
        rim[_at(rims)], spare[_at(corners)] = pixel, index
        rims += exposed > 0
        corners += (left & right) | (up & down) == 0
    for index in spare[:corners]:
        corner_x, corner_y = np.float32(x[index]), np.float32(y[index])
        for way in range(CORNERS):
            ahead = corner_x * _COS[way] + corner_y * _SIN[way]
            farthest[way] = index if ahead > reach[way] else farthest[way]
            reach[way] = max(ahead, reach[way])
    for way in range(CORNERS):
        outline[way, 0] = x[farthest[way]] + (way < CORNERS // 4 or way >= 3 * CORNERS // 4)
        outline[way, 1] = y[farthest[way]] + (way < CORNERS // 2)
    # Euler's formula, with pixels as vertices, neighbours as edges and 2×2 blocks as faces.
    holes = 1 - (place.size - (4 * place.size - sides) // 2 + squares)
    return int(rims), float(sides), float(holes), float(corners)


@njit(error_model="numpy", fastmath=True)
def _hull(outline: np.ndarray) -> tuple[float, float, float, float]:
    """The sides of the narrowest rectangle round the outline, and the outline's area and length."""
    short, long, area, length = 1e9, 0.0, 0.0, 0.0
    for way in range(CORNERS):
        x, y = np.float64(outline[way, 0]), np.float64(outline[way, 1])
        step_x, step_y = outline[way - 1, 0] - x, outline[way - 1, 1] - y
        side = math.sqrt(step_x**2 + step_y**2)
        area += (step_x * (y - outline[0, 1]) - step_y * (x - outline[0, 0])) / 2
        length += side
        if side > 0:
            across = behind = ahead = 0.0
            for other in range(CORNERS):
                dx, dy = outline[other, 0] - x, outline[other, 1] - y
                across = max(across, abs(dx * step_y - dy * step_x))
                along = dx * step_x + dy * step_y
                behind, ahead = min(behind, along), max(ahead, along)
            if across / side < short:
                short, long = across / side, (ahead - behind) / side
    return max(short, 1.0), max(long, 1.0), max(abs(area), 1.0), length


@njit(error_model="numpy")
def _outer_contour(inside: np.ndarray, row: int, place: np.ndarray) -> tuple[float, float]:
    """Walk round the outside, along pixel borders. Gives the area with holes filled, and the length."""
    first = pixel = np.int64(place.min())
    ahead, out = 1, -row
    length = area = y = 0
    while True:
        length += 1
        if abs(ahead) == 1:
            area -= ahead * y
        else:
            y += 1 if ahead > 0 else -1
        if not inside[_at(pixel + ahead)]:
            ahead, out = -out, ahead
        elif inside[_at(pixel + ahead + out)]:
            pixel, ahead, out = pixel + ahead + out, out, -ahead
        else:
            pixel += ahead
        if pixel == first and ahead == 1:
            return float(area), float(length)


@njit(error_model="numpy", fastmath=True)
def _moments(x: np.ndarray, y: np.ndarray) -> tuple[float, ...]:
    """Eccentricity, four invariants, the centre, and the long axis as a unit vector at twice its angle."""
    size = x.size
    mid_x, mid_y = np.int64(x.sum()) / size, np.int64(y.sum()) / size
    xx = yy = xy = xxx = xxy = xyy = yyy = fourth = 0.0
    for index in range(size):
        a, b = x[index] - mid_x, y[index] - mid_y
        xx, yy, xy = xx + a * a, yy + b * b, xy + a * b
        xxx, xxy, xyy, yyy = xxx + a * a * a, xxy + a * a * b, xyy + a * b * b, yyy + b * b * b
        fourth += (a * a + b * b) ** 2
    second, stretch = xx + yy + 1e-6, math.hypot(xx - yy, 2 * xy) + 1e-6
    cubed = size * (second / size) ** 1.5
    return (
        math.sqrt(2 * stretch / (second + stretch)),
        second / size**2,
        math.hypot(xxx + xyy, xxy + yyy) / cubed,
        math.hypot(xxx - 3 * xyy, 3 * xxy - yyy) / cubed,
        fourth * size / second**2,
        mid_x + 0.5,
        mid_y + 0.5,
        (xx - yy) / stretch,
        2 * xy / stretch,
    )


@njit(error_model="numpy", fastmath=True)
def _rim(grey: np.ndarray, edges: np.ndarray, row: int, rim: np.ndarray) -> tuple[float, ...]:
    """Edge strength along the contour, and the first, second and fourth harmonics of its normals."""
    congruency = strong = total = squares = one_x = one_y = two_x = two_y = four_x = four_y = weak = 0.0
    for pixel in rim:
        congruency += edges[pixel]
        strong += edges[pixel] > _STRONG_EDGE
        dx, dy = grey[_at(pixel + 1)] - grey[_at(pixel - 1)], grey[_at(pixel + row)] - grey[_at(pixel - row)]
        square = dx * dx + dy * dy + 1e-3
        length = math.sqrt(square)
        cosine, sine = (dx * dx - dy * dy) / square, 2 * dx * dy / square
        total, squares, one_x, one_y = total + length, squares + square, one_x + dx, one_y + dy
        two_x, two_y = two_x + length * cosine, two_y + length * sine
        four_x, four_y = four_x + length * (cosine**2 - sine**2), four_y + length * 2 * cosine * sine
    mean = total / rim.size
    for pixel in rim:
        dx, dy = grey[_at(pixel + 1)] - grey[_at(pixel - 1)], grey[_at(pixel + row)] - grey[_at(pixel - row)]
        weak += dx * dx + dy * dy < 0.16 * mean**2
    return (
        congruency / (255 * rim.size),
        strong / rim.size,
        mean,
        squares / (rim.size * mean**2) - 1,
        weak / rim.size,
        math.hypot(one_x, one_y) / total,
        two_x / total,
        two_y / total,
        math.hypot(four_x, four_y) / total,
    )


@njit(error_model="numpy", fastmath=True)
def _background(
    colour: np.ndarray, grey: np.ndarray, inside: np.ndarray, row: int, rim: np.ndarray, mean: np.ndarray
) -> tuple[float, float, float]:
    """Two pixels outside: fill the `mean` colour; give the grey, its deviation, and its rise on the way."""
    count = total = squares = slope = red = green = blue = 0.0
    for pixel in rim:
        step = np.int64(inside[_at(pixel - 1)] & 1) - np.int64(inside[_at(pixel + 1)] & 1)
        step += row * (np.int64(inside[_at(pixel - row)] & 1) - np.int64(inside[_at(pixel + row)] & 1))
        step = step if step else np.int64(row if inside[_at(pixel + 1)] else 1)
        outer = _at(pixel + 2 * step)
        count, total, squares = count + 1, total + grey[outer], squares + grey[outer] ** 2
        slope += abs(grey[outer] - grey[_at(pixel + step)])
        red, green, blue = red + colour[outer, 0], green + colour[outer, 1], blue + colour[outer, 2]
    mean[0], mean[1], mean[2] = red / count, green / count, blue / count
    return total / count, math.sqrt(max(squares / count - (total / count) ** 2, 0)), slope / count


@njit(error_model="numpy", fastmath=True)
def _strokes(
    colour: np.ndarray,
    grey: np.ndarray,
    depth: np.ndarray,
    row: int,
    queue: np.ndarray,
    ridge: np.ndarray,
    rim: int,
    mean: np.ndarray,
) -> tuple[float, ...]:
    """Peel the region from its rim; the ridge of the depth is its skeleton. Fill the `mean` colour there.

    Gives the stroke width's mean, relative variance and peak, the skeleton's length, and its grey and
    that grey's deviation.
    """
    for index in range(rim):
        depth[queue[index]] = 1
    done, queued, ridges = 0, rim, 0
    # Without branches, which a region's ragged shape would make the CPU guess wrongly.
    while done < queued:
        pixel = queue[_at(done)]
        done += 1
        own, deepest = depth[pixel], np.uint8(0)
        for other in (_at(pixel - 1), _at(pixel + 1), _at(pixel - row), _at(pixel + row)):
            queue[_at(queued)] = other
            queued += depth[other] == 255
            depth[other] = min(depth[other], own + 1, 254)
            deepest = max(deepest, depth[other])
        ridge[_at(ridges)] = pixel
        ridges += deepest <= own
    length = widths = squares = peak = total = grey_squares = red = green = blue = 0.0
    for pixel in ridge[:ridges]:
        # A stroke of even width has a ridge two pixels wide.
        across = max(depth[_at(pixel - 1)], depth[_at(pixel + 1)])
        is_even = min(across, max(depth[_at(pixel - row)], depth[_at(pixel + row)])) == depth[pixel]
        width, weight = 2.0 * depth[pixel] - 1 + is_even, 1 - 0.5 * is_even
        length, peak = length + weight, max(peak, width)
        widths, squares = widths + weight * width, squares + weight * width**2
        total, grey_squares = total + weight * grey[pixel], grey_squares + weight * grey[pixel] ** 2
        red, green = red + weight * colour[pixel, 0], green + weight * colour[pixel, 1]
        blue += weight * colour[pixel, 2]
    mean[0], mean[1], mean[2] = red / length, green / length, blue / length
    deviation = math.sqrt(max(grey_squares / length - (total / length) ** 2, 0))
    return widths / length, squares * length / widths**2 - 1, peak, length, total / length, deviation
