"""From stroke widths to candidate letters."""

import numpy as np

from textspot.detect.regions.components import beside
from textspot.jit import njit

# Neighbours are one stroke if their widths are within this ratio (Epshtein et al. 2010).
MAX_WIDTH_RATIO = 3.0
# A letter has at most this many times the area of its strokes; more is a leak into the background.
MAX_GROWTH = 10
# Where to cut, from the strokes' edges (0) to their darkest pixels (1). A deep cut parts touching letters.
DEPTHS = (-0.3, 0.0, 0.35, 0.65)


@njit(nogil=True)
def grow_letters(
    widths: np.ndarray, darkness: np.ndarray, min_area: int, max_area: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Connect strokes of like width, and fill each set out to the level of `darkness` at its own edges.

    Rays miss the joints and tips of letters, so bare strokes come in pieces with holes. Gives flat
    pixel indices, each region's start and area among them, and the share of it that rays crossed.
    """
    row = widths.shape[1]
    strokes, ink = widths.ravel(), darkness.ravel()
    seen, claimed = np.zeros(strokes.size, np.bool_), np.zeros((len(DEPTHS), strokes.size), np.bool_)
    visit = np.zeros(strokes.size, np.int32)
    seed, pixels = np.empty(strokes.size, np.int32), np.empty(4 * strokes.size + max_area + 8, np.int32)
    starts, areas, covers = [0][:0], [0][:0], [0.0][:0]
    used = turn = 0
    for first in range(strokes.size):
        if seen[first] or not strokes[first]:
            continue
        count, edge_level, core_level = _stroke(strokes, ink, row, first, seen, seed)
        if count < min_area:
            continue
        limit = min(MAX_GROWTH * count, max_area)
        for cut, depth in enumerate(DEPTHS):
            level = edge_level + depth * (core_level - edge_level)
            turn += 1
            earlier_turns = turn
            for pixel in seed[:count]:
                if ink[pixel] <= level or claimed[cut, pixel] or visit[pixel] >= earlier_turns:
                    continue
                if used > 4 * strokes.size:
                    break
                turn += 1
                area = _fill(ink, row, level, pixel, visit, earlier_turns, turn, pixels[used:], limit)
                if area >= min_area:
                    crossed = 0
                    for member in pixels[used : used + area]:
                        claimed[cut, member] = True
                        crossed += strokes[member] > 0
                    starts.append(used)
                    areas.append(area)
                    covers.append(crossed / area)
                    used += area
    return pixels[:used].copy(), np.array(starts), np.array(areas), np.array(covers)


@njit(nogil=True)
def _stroke(
    strokes: np.ndarray, ink: np.ndarray, row: int, first: int, seen: np.ndarray, members: np.ndarray
) -> tuple[int, float, float]:
    """Collect the strokes joined to `first`. Gives their area, and the darkness of their edges and core."""
    members[0], seen[first] = first, True
    done, count, total, squares, weights, weighted = 0, 1, 0.0, 0.0, 1e-6, 0.0
    while done < count:
        pixel = members[done]
        done += 1
        width, value = strokes[pixel], float(ink[pixel])
        total, squares = total + value, squares + value * value
        for side in range(4):
            other = beside(pixel, side, row, strokes.size)
            # The steepest steps are the edges.
            step = (value - ink[other]) ** 2
            weights, weighted = weights + step, weighted + step * (value + ink[other]) / 2
            if not seen[other] and width / MAX_WIDTH_RATIO <= strokes[other] <= width * MAX_WIDTH_RATIO:
                seen[other], members[count] = True, other
                count += 1
    mean = total / count
    return count, weighted / weights, mean + np.sqrt(max(squares / count - mean**2, 0.0))


@njit(nogil=True)
def _fill(
    ink: np.ndarray,
    row: int,
    level: float,
    first: int,
    visit: np.ndarray,
    earlier_turns: int,
    turn: int,
    members: np.ndarray,
    limit: int,
) -> int:
    """Collect the pixels joined to `first` and darker than `level`. Gives their number; 0 for a leak."""
    members[0], visit[first] = first, turn
    done, count = 0, 1
    while done < count:
        pixel = members[done]
        done += 1
        for side in range(4):
            other = beside(pixel, side, row, ink.size)
            if ink[other] > level and visit[other] != turn:
                # Only a leak leaves pixels for a later fill of the same cut to meet.
                if count >= limit or visit[other] >= earlier_turns:
                    return 0
                visit[other], members[count] = turn, other
                count += 1
    return count
