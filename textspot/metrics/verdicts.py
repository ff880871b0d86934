"""What became of each label, and of each result that has none: right, or wrong by one of five causes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from textspot import geometry, outlines
from textspot.datasets.habits import as_plain
from textspot.geometry import Polygon
from textspot.metrics.annotations import GroundTruth, Prediction, Text
from textspot.metrics.overlap import Overlaps
from textspot.metrics.recognition import core, letters, transcripts

Cause = Literal["right", "missed", "false", "misread", "split", "joined"]


class Verdict(NamedTuple):
    """On some labels, by their numbers, and the results that overlap them. A whole image has no `polygon`."""

    cause: Cause
    labels: Sequence[int]
    expected: str
    read: str
    polygon: Polygon = ()


def verdicts(truth: GroundTruth, found: Prediction, *, reads_text: bool = True) -> list[Verdict]:
    """Texts are compared as the protocol `read` compares them."""
    if any(not label.polygon for label in truth.labels):
        return [Verdict(_cause(*pair), (0,), *pair) for pair in transcripts(truth, found)]
    results = found.lines if truth.kind == "plates" else found.words
    results = [each for each in results if each.text or not reads_text]
    overlaps, rows, columns = Overlaps.of_polygons(truth.labels, results).cared_for(
        [each.ignore for each in truth.labels]
    )
    lacks_spaces = truth.kind != "scenes" and not any(" " in label.text for label in truth.labels)
    judged = []
    for own_rows, own_columns in _groups(np.maximum(overlaps.recall, overlaps.precision) > 0.5):
        numbers = rows[own_rows].tolist()
        labels, words = [truth.labels[n] for n in numbers], [results[n] for n in columns[own_columns]]
        polygon = _enclosing(labels or words)
        labels.sort(key=lambda label: np.mean(label.polygon, 0) @ geometry.direction(polygon))
        expected, read = (" ".join(each.text for each in side if each.text) for side in (labels, words))
        if not labels or not words:
            cause: Cause = "missed" if labels else "false"
        elif expected and reads_text:
            cause = _cause(expected, read.replace(" ", "") if lacks_spaces else read)
        else:
            cause = "joined" if labels[1:] else "split" if words[1:] and truth.kind == "scenes" else "right"
        judged.append(Verdict(cause, numbers, expected, read, tuple(map(tuple, polygon.round(1).tolist()))))
    return judged


def _cause(expected: str, read: str) -> Cause:
    wanted, given = ([core(word) for word in as_plain(text).split()] for text in (expected, read))
    if wanted == given or not given:
        return "right" if given else "missed"
    if len(wanted) != len(given) and letters(expected) == letters(read):
        return "split" if len(given) > len(wanted) else "joined"
    return "misread"


def _groups(links: np.ndarray) -> Iterator[tuple[list[int], list[int]]]:
    """The rows and columns of each connected component."""
    from scipy.sparse import coo_array, csgraph

    rows, columns = links.nonzero()
    graph = coo_array((np.ones(len(rows)), (rows, columns + len(links))), (sum(links.shape),) * 2)
    groups = defaultdict[int, tuple[list[int], list[int]]](lambda: ([], []))
    for node, group in enumerate(csgraph.connected_components(graph, directed=False)[1].tolist()):
        groups[group][node >= len(links)].append(node if node < len(links) else node - len(links))
    return iter(groups.values())


def _enclosing(texts: Sequence[Text]) -> np.ndarray:
    quads = np.array([outlines.quad_of(each.polygon) for each in texts], float)
    return geometry.enclose(quads, geometry.direction(quads.sum(0))) if len(texts) > 1 else quads[0]
