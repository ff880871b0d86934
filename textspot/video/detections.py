"""A detection: the JSON record of one line in one frame, and the parts that it can be cut into."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textspot import geometry, writing
from textspot.scene import Line, Record, as_polygon

# Nothing is known of how sure a reader is of a space.
SPACE_CONFIDENCE = 0.5


class View(NamedTuple):
    """A sample's detections, and the time that it stands for."""

    lines: list[Record]
    start: float
    end: float

    @property
    def time(self) -> float:
        return (self.start + self.end) / 2


def of_line(line: Line) -> Record:
    """`sureness` has a score for each character. `edges` bound them, as fractions of the line's length."""
    along = geometry.direction(line.polygon)
    start, end = np.sort(np.array(line.polygon) @ along)[[0, -1]]
    confidences: list[float] = []
    places: list[float] = []
    before = ""
    for word in (word for word in line.words if word.text):
        chars = word.each_char()
        extents = np.array([char.polygon for char in chars]) @ along
        if " " in writing.joined([before, word.text[0]]):
            confidences.append(SPACE_CONFIDENCE)
        else:
            del places[-1:]
        confidences += [round(char.score, 2) for char in chars]
        places += [*extents.min(1), extents[-1].max()]
        before = word.text[-1]
    if writing.has_leftward_letters(line.text):
        places = []
    return {
        "text": line.text,
        "polygon": [list(point) for point in line.polygon],
        "score": line.score,
        "sureness": confidences,
        "edges": [round(float((place - start) / max(end - start, 1)), 4) for place in places],
    } | ({"foreign": True} if any(word.foreign for word in line.words) else {})


def confidences_of(detection: Record) -> list[float]:
    count = len(detection["text"])
    return detection["sureness"] if len(detection["sureness"]) == count else [detection["score"]] * count


def edges_of(detection: Record) -> list[float]:
    """Equal shares, if the detection does not say."""
    count, edges = len(detection["text"]), detection.get("edges", ())
    return edges if len(edges) == count + 1 else [index / max(count, 1) for index in range(count + 1)]


def part(detection: Record, start: int, end: int) -> Record:
    """The detection of `text[start:end]`."""
    edges = edges_of(detection)[start : end + 1]
    return {
        "text": detection["text"][start:end],
        "polygon": as_polygon(geometry.portion(detection["polygon"], edges[0], edges[-1])),
        "score": detection["score"],
        "sureness": confidences_of(detection)[start:end],
        "edges": [(edge - edges[0]) / max(edges[-1] - edges[0], 1e-6) for edge in edges],
    }


def parts(detection: Record, spans: Iterable[tuple[int, int]]) -> list[Record]:
    """Without the spaces at their ends, and without those that have no letter or digit."""
    found = []
    for start, end in spans:
        text = detection["text"][start:end]
        if any(map(str.isalnum, text)):
            found.append(part(detection, end - len(text.lstrip()), start + len(text.rstrip())))
    return found
