"""The features of the gaps in lines, and of the words between them. Lengths are in the line's heights."""

import numpy as np

from textspot.detect.regions.features import AREA, BACKGROUND, FEATURES, INK, NORMALS, STROKE
from textspot.detect.regions.lines import Lines
from textspot.detect.regions.pairs import extent, same_polarity
from textspot.jit import njit
from textspot.stages import Arrays

_SHEARS = np.linspace(-0.4, 0.4, 9)
_VARYING = [FEATURES.index(name) for name in ("occupancy", "holes", "solidity", "eccentricity", "three_fold")]
# Boxes grow by this share of their height and this many pixels: a region ends inside its blurred edge.
_MARGIN, _MARGIN_PIXELS = 0.03, 0.5


class RowGroups:
    """Statistics over consecutive runs of rows, which begin at `starts`."""

    def __init__(self, starts: np.ndarray, total: int) -> None:
        self.starts, self.sizes = starts, np.diff(starts, append=total)
        self.of_row = np.repeat(np.arange(len(starts)), self.sizes)

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return (self.sum(values).T / self.sizes).T

    def deviation(self, values: np.ndarray) -> np.ndarray:
        return self.mean(np.abs(values - self.mean(values)[self.of_row]))

    def min(self, values: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(values, self.starts)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts)

    def ranked(self, values: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        return values[np.lexsort((values, self.of_row))][self.starts + ranks]


class Placed:
    """The members of some lines, each measured in its own line's frame."""

    def __init__(self, regions: Arrays, score: np.ndarray, lines: Lines) -> None:
        self.regions, self.all_scores, self.lines = regions, score, lines
        self.score, self.props = score[lines.members], regions["traits"][lines.members]
        self.by_line = RowGroups(lines.starts[:-1], len(lines.members))
        self.along = lines.along[self.by_line.of_row]
        x, y = regions["outline"][lines.members].T
        self.u, self.v = (
            x * self.along[:, 0] + y * self.along[:, 1],
            y * self.along[:, 0] - x * self.along[:, 1],
        )
        self.left, self.right, self.top, self.bottom = (
            self.u.min(0),
            self.u.max(0),
            self.v.min(0),
            self.v.max(0),
        )
        self.height = self.by_line.mean(self.bottom - self.top)[self.by_line.of_row]
        self.first = np.zeros(len(lines.members), bool)
        self.first[self.by_line.starts] = True

    def gap_features(self) -> np.ndarray:
        """A row for the gap before each member. Those of a line's first member mean nothing."""
        lines, line, height = self.by_line, self.by_line.of_row, self.height
        sheared = self.u + _SHEARS[:, None, None] * self.v
        gaps = (
            (sheared.min(1) - np.roll(sheared.max(1), 1, axis=1)).T / height[:, None] * ~self.first[:, None]
        )
        gap = gaps[np.arange(len(line)), lines.sum(gaps).argmax(1)[line]]
        widest = gaps.max(1)
        columns = [gaps[:, len(_SHEARS) // 2], lines.sizes[line], height, self.props[:, STROKE] / height]
        for measure in (gap, widest):
            ordered = np.where(self.first, 9, measure)
            median = lines.ranked(ordered, np.maximum(lines.sizes - 2, 0) // 2)[line]
            before = np.where(np.roll(self.first, 1), median, np.roll(measure, 1))
            after = np.where(np.roll(self.first, -1), median, np.roll(measure, -1))
            columns += [measure, median, measure - median, measure / (np.abs(median) + 0.05)]
            columns += [measure - np.maximum(before, after), measure - np.minimum(before, after)]
            columns += [measure / (lines.max(measure)[line] + 0.05)]
        sizes = np.column_stack([self.right - self.left, self.bottom - self.top]) / height[:, None]
        own = np.column_stack([sizes, self.score, self.lines.support, self.props[:, AREA] / height**2])
        edges = np.column_stack([self.top, self.bottom, self.props[:, STROKE]])
        colours = self.props[:, : BACKGROUND.stop]
        contrast = np.abs(colours[:, INK] - colours[:, BACKGROUND]).sum(1) + 1
        rank = np.arange(len(line)) - lines.starts[line]
        frames = np.column_stack([np.roll(self.right, 1), self.left, self.top, self.bottom])
        outline, props = self.regions["outline"].astype(np.float32), self.regions["traits"]
        wide = np.flatnonzero(gap > 0.12)
        return np.column_stack(
            [
                *columns,
                own,
                np.roll(own, 1, axis=0),
                (edges - np.roll(edges, 1, axis=0)) / height[:, None],
                np.abs(colours - np.roll(colours, 1, axis=0)).sum(1) / contrast,
                rank,
                lines.sizes[line] - rank,
                _fillers(outline, props, self.all_scores, self.lines.members, self.along, frames, wide),
            ]
        )

    def words(self, gap_log_odds: np.ndarray) -> RowGroups:
        return RowGroups(np.flatnonzero(self.first | (gap_log_odds > 0)), len(self.first))

    def word_features(self, words: RowGroups) -> np.ndarray:
        features = self.regions["features"][self.lines.members].astype(np.float32)
        lines = self._summary(self.by_line, features)[self.by_line.of_row[words.starts]]
        angle = np.abs(self.along[words.starts, 1])
        return np.column_stack([self._summary(words, features), lines, words.mean(features), angle])

    def polygons(self, words: RowGroups, dots: np.ndarray) -> np.ndarray:
        """Each word's box. It takes in any of the regions `dots` that is small and sits on a letter."""
        left, right = words.min(self.left), words.max(self.right)
        boxes = np.column_stack([self.left, self.right, self.top, self.bottom])
        top = words.min(_dotted_tops(self.regions["outline"][dots].astype(np.float32), self.along, boxes))
        bottom = words.max(self.bottom)
        margin = _MARGIN * (bottom - top) + _MARGIN_PIXELS
        u = np.array([left - margin, right + margin, right + margin, left - margin])
        v = np.array([top - margin, top - margin, bottom + margin, bottom + margin])
        x, y = self.along[words.starts].T
        return np.array([u * x - v * y, u * y + v * x]).T

    def _summary(self, runs: RowGroups, features: np.ndarray) -> np.ndarray:
        widths, heights = self.right - self.left, self.bottom - self.top
        length, height = runs.max(self.right) - runs.min(self.left), runs.mean(heights)
        x, y = self.along.T
        upright = (self.props[:, NORMALS] * np.column_stack([x * x - y * y, 2 * x * y])).sum(1)
        stroke, colours = self.props[:, STROKE], self.props[:, : BACKGROUND.stop]
        contrast = runs.mean(np.abs(colours[:, INK] - colours[:, BACKGROUND]).sum(1)) + 1
        return np.column_stack(
            [
                runs.sizes,
                *(statistic(self.score) for statistic in (runs.mean, runs.min, runs.max, runs.sum)),
                runs.mean(self.lines.support),
                runs.max(self.lines.support),
                height,
                length / height,
                runs.sum(widths) / length,
                runs.mean(widths) / height,
                (runs.max(self.bottom) - runs.min(self.top)) / height,
                *(runs.deviation(measure) / height for measure in (widths, heights, self.top, self.bottom)),
                runs.deviation(stroke) / runs.mean(stroke),
                runs.deviation(colours).sum(1) / contrast,
                runs.mean(upright),
                runs.deviation(upright),
                runs.deviation(features[:, _VARYING]),
            ]
        )


@njit(nogil=True, error_model="numpy")
def _fillers(
    outline: np.ndarray,
    props: np.ndarray,
    score: np.ndarray,
    members: np.ndarray,
    along: np.ndarray,
    frames: np.ndarray,
    gaps: np.ndarray,
) -> np.ndarray:
    """A missed letter or a hyphen leaves a gap that is no space. For each gap: the most of its width and
    of its height that any like candidate in it spans, and the best such candidate's score.
    """
    found = np.zeros((len(members), 3))
    found[:, 2] = -20
    x, y = (outline[:, 0, 0] + outline[:, 8, 0]) / 2, (outline[:, 4, 1] + outline[:, 12, 1]) / 2
    for gap in gaps:
        left, right, top, bottom = frames[gap, 0], frames[gap, 1], frames[gap, 2], frames[gap, 3]
        cosine, sine = along[gap, 0], along[gap, 1]
        for region in range(len(outline)):
            u, v = x[region] * cosine + y[region] * sine, y[region] * cosine - x[region] * sine
            if left < u < right and top < v < bottom and same_polarity(props, region, members[gap]):
                start, end = extent(outline[region], cosine, sine)
                high, low = extent(outline[region], -sine, cosine)
                if low - high < 1.8 * (bottom - top) and end - start < right - left + (bottom - top) / 2:
                    found[gap, 0] = max(found[gap, 0], (end - start) / (right - left))
                    found[gap, 1] = max(found[gap, 1], (low - high) / (bottom - top))
                    found[gap, 2] = max(found[gap, 2], score[region])
    return found


@njit(nogil=True, error_model="numpy")
def _dotted_tops(dots: np.ndarray, along: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    tops = boxes[:, 2].copy()
    for member in range(len(boxes)):
        left, right, top, bottom = boxes[member, 0], boxes[member, 1], boxes[member, 2], boxes[member, 3]
        cosine, sine, height = along[member, 0], along[member, 1], bottom - top
        for dot in dots if right - left < 0.5 * height else dots[:0]:
            if left - height / 4 < dot[0, 0] * cosine + dot[0, 1] * sine < right + height / 3:
                (start, end), (upper, lower) = extent(dot, cosine, sine), extent(dot, -sine, cosine)
                rounded = 0.6 < (end - start) / (lower - upper) < 1.6 and lower - upper < 0.36 * height
                if rounded and 0 <= top - lower < 0.28 * height:
                    tops[member] = min(tops[member], upper)
    return tops
