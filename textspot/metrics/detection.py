"""Protocols that ask only where the text is."""

from collections.abc import Sequence

import numpy as np

from textspot import geometry
from textspot.metrics.annotations import GroundTruth, Prediction, Text
from textspot.metrics.overlap import Overlaps, first_free, upright_boxes
from textspot.metrics.totals import MatchCounts

AREA_RECALL = 0.8
AREA_PRECISION = 0.4
SPLIT_CREDIT = 0.8
TD500_MAX_TURN = np.pi / 8


def iou(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """ICDAR 2015."""
    overlaps = Overlaps.of_polygons(truth.labels, found.like(truth))
    overlaps, labels, results = overlaps.cared_for([label.ignore for label in truth.labels])
    matches = len(first_free(overlaps.iou > 0.5))
    return MatchCounts(matches, len(labels), matches, len(results))


def deteval(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """ICDAR 2013 (Wolf and Jolion 2006), on upright boxes whose last row and column count."""
    inclusive = np.array([0, 0, 1, 1])
    boxes = upright_boxes(truth.labels) + inclusive, upright_boxes(found.like(truth)) + inclusive
    overlaps, labels, results = Overlaps.of_boxes(*boxes).cared_for([label.ignore for label in truth.labels])
    recall, precision, touching = overlaps.recall, overlaps.precision, overlaps.shared > 0
    covers, fits = recall >= AREA_RECALL, precision >= AREA_PRECISION
    crowded_labels, crowded_results = touching.sum(1) > 1, touching.sum(0) > 1

    alone = covers & fits & ~crowded_labels[:, None] & ~crowded_results
    label_credit, result_credit = alone.sum(1, dtype=float), alone.sum(0, dtype=float)
    for label in np.flatnonzero(crowded_labels):
        pieces = fits[label] & (result_credit == 0)
        if round(recall[label, pieces].sum(), 4) >= AREA_RECALL:
            label_credit[label] = result_credit[pieces] = 1 if pieces.sum() == 1 else SPLIT_CREDIT
    for result in np.flatnonzero(crowded_results & (result_credit == 0)):
        merged = covers[:, result] & (label_credit == 0)
        if round(precision[merged, result].sum(), 4) >= AREA_PRECISION:
            label_credit[merged] = result_credit[result] = 1
    return MatchCounts(float(label_credit.sum()), len(labels), float(result_credit.sum()), len(results))


def icdar2003(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """Lucas et al. 2003: each box earns its best match, the shared area over that of the box round both."""
    first, second = upright_boxes(truth.labels), upright_boxes(found.like(truth))
    overlaps, labels, results = Overlaps.of_boxes(first, second).cared_for([x.ignore for x in truth.labels])
    first, second = first[labels, None], second[results]
    around = np.maximum(first[..., 2:], second[:, 2:]) - np.minimum(first[..., :2], second[:, :2])
    match = overlaps.share_of(around.prod(2))
    best_of_labels, best_of_results = match.max(1, initial=0), match.max(0, initial=0)
    return MatchCounts(float(best_of_labels.sum()), len(labels), float(best_of_results.sum()), len(results))


def td500(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """Yao et al. 2012: lines within π/8 of each other, with IoU > 0.5 once each is turned level.

    A difficult line counts only if it is found.
    """
    (first, first_turns), (second, second_turns) = _levelled(truth.labels), _levelled(found.lines)
    # The data set gives a column of text as a tall box with a small angle, so a quarter turn is no turn.
    quarters = (first_turns[:, None] - second_turns) / (np.pi / 2)
    level, upended = (Overlaps.of_boxes(first, boxes).iou for boxes in (second, _upended(second)))
    overlap = np.where(np.rint(quarters) % 2, upended, level)
    pairs = first_free((overlap > 0.5) & (np.abs(quarters - np.rint(quarters)) * np.pi / 2 < TD500_MAX_TURN))
    labels = {label for label, _ in pairs} | {n for n, label in enumerate(truth.labels) if not label.ignore}
    return MatchCounts(len(pairs), len(labels), len(pairs), len(found.lines))


def false_lines(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """Every line that touches no label. Its headline is their number per image."""
    touching = Overlaps.of_polygons(truth.labels, found.lines).shared > 0
    return MatchCounts(0, 0, 0, int((~touching.any(0)).sum()))


def _levelled(texts: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
    """Each rectangle turned about its centre until its text runs level, and by how much."""
    boxes, turns = np.zeros((len(texts), 4)), np.zeros(len(texts))
    for index, text in enumerate(texts):
        along = geometry.direction(text.polygon) if len(text.polygon) == 4 else np.array([1.0, 0.0])
        rectangle = geometry.enclose(text.polygon, along)
        centre, half = rectangle.mean(0), np.array(geometry.size_of(rectangle)) / 2
        boxes[index], turns[index] = [*(centre - half), *(centre + half)], np.arctan2(along[1], along[0])
    return boxes, turns


def _upended(boxes: np.ndarray) -> np.ndarray:
    centre, half = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2])[:, ::-1] / 2
    return np.hstack([centre - half, centre + half])
