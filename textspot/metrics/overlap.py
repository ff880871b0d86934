"""How much each label overlaps each result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from textspot.metrics.annotations import Text
from textspot.scene import Word


@dataclass(frozen=True)
class Overlaps:
    """Areas: `shared` has a row per label and a column per result."""

    shared: np.ndarray
    labels: np.ndarray
    results: np.ndarray

    @classmethod
    def of_boxes(cls, labels: np.ndarray, results: np.ndarray) -> "Overlaps":
        """From rows of left, top, right and bottom."""
        across, down = (
            np.minimum.outer(labels[:, low + 2], results[:, low + 2])
            - np.maximum.outer(labels[:, low], results[:, low])
            for low in (0, 1)
        )
        return cls(np.maximum(across, 0) * np.maximum(down, 0), _areas(labels), _areas(results))

    @classmethod
    def of_polygons(cls, labels: Sequence[Text], results: Sequence[Text]) -> "Overlaps":
        first, second = _shapes(labels), _shapes(results)
        rows, columns = shapely.STRtree(second).query(first)
        shared = np.zeros((len(first), len(second)))
        shared[rows, columns] = shapely.area(shapely.intersection(first[rows], second[columns]))
        return cls(shared, shapely.area(first), shapely.area(second))

    @property
    def recall(self) -> np.ndarray:
        return self.share_of(self.labels[:, None])

    @property
    def precision(self) -> np.ndarray:
        return self.share_of(self.results)

    @property
    def iou(self) -> np.ndarray:
        return self.share_of(self.labels[:, None] + self.results - self.shared)

    def share_of(self, areas: np.ndarray) -> np.ndarray:
        return np.divide(self.shared, areas, out=np.zeros(self.shared.shape), where=areas > 0)

    def cared_for(self, ignored: Sequence[bool]) -> tuple["Overlaps", np.ndarray, np.ndarray]:
        """Without ignored labels and the results that lie mostly inside one; and the indices that remain."""
        ignore = np.array(ignored, bool)
        rows, columns = np.flatnonzero(~ignore), np.flatnonzero(~(self.precision[ignore] > 0.5).any(0))
        return (
            Overlaps(self.shared[np.ix_(rows, columns)], self.labels[rows], self.results[columns]),
            rows,
            columns,
        )


def upright_boxes(texts: Sequence[Text]) -> np.ndarray:
    spans = (tuple(zip(*text.polygon, strict=True)) for text in texts)
    return np.array([(min(xs), min(ys), max(xs), max(ys)) for xs, ys in spans], float).reshape(-1, 4)


def first_free(fits: np.ndarray) -> list[tuple[int, int]]:
    """Each row in turn takes the first column that fits it and is not yet taken."""
    row_of: dict[int, int] = {}
    last_row = -1
    for row, column in np.argwhere(fits).tolist():
        if row != last_row and column not in row_of:
            row_of[column] = last_row = row
    return [(row, column) for column, row in row_of.items()]


def _areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)


def _shapes(texts: Sequence[Text]) -> np.ndarray:
    if not texts:
        return np.empty(0, object)
    polygons = [(isinstance(text, Word) and text.outline) or text.polygon for text in texts]
    owners = np.repeat(np.arange(len(texts)), [len(polygon) for polygon in polygons])
    corners = [corner for polygon in polygons for corner in polygon]
    return shapely.make_valid(shapely.polygons(shapely.linearrings(corners, indices=owners)))
