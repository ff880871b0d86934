"""A system's errors by cause, its recall by the text's height and angle, and where two systems differ."""

import heapq
import zlib
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textspot import geometry, outlines
from textspot.datasets.labels import Sample
from textspot.metrics.verdicts import Verdict

EXAMPLES = 24
# Where one bin ends and the next begins: in pixels, and in degrees from level.
BINS = {"height": (10, 16, 24, 40, 80), "angle": (5, 20, 45, 135)}


class Example(NamedTuple):
    """`other` is what the system that was right read."""

    draw: int
    name: str
    verdict: Verdict
    other: str
    sample: Sample


class Examples:
    """How many there are, and a few that a hash chooses, so that they stand for all."""

    def __init__(self) -> None:
        self.count = 0
        self._kept: list[Example] = []

    def add(self, sample: Sample, verdict: Verdict, other: str = "") -> None:
        self.count += 1
        draw = zlib.crc32(ascii((sample.name, verdict)).encode())
        push = heapq.heappush if len(self._kept) < EXAMPLES else heapq.heappushpop
        push(self._kept, Example(draw << 32 | self.count, sample.name, verdict, other, sample))

    def shown(self) -> list[Example]:
        return sorted(self._kept, key=lambda example: example[1:3])


class Analysis:
    """Add each sample for the first system before the others, which are compared with it."""

    def __init__(self, systems: Sequence[str]) -> None:
        self.systems = systems
        self.errors: dict[str, dict[str, Examples]] = {system: defaultdict(Examples) for system in systems}
        # Under the system that was wrong, and the one that was right.
        self.differences: dict[tuple[str, str], Examples] = defaultdict(Examples)
        self._labels: Counter[tuple[str, str, int, bool]] = Counter()
        self._first: tuple[str, dict[int, Verdict]] = "", {}

    def add(self, system: str, sample: Sample, verdicts: Sequence[Verdict]) -> None:
        by_label = {number: verdict for verdict in verdicts for number in verdict.labels}
        for verdict in verdicts:
            if verdict.cause != "right":
                self.errors[system][verdict.cause].add(sample, verdict)
        for number, verdict in by_label.items():
            for measure, value in _measures(sample.labels[number].polygon).items():
                self._labels[system, measure, bisect(BINS[measure], value), verdict.cause == "right"] += 1
        if system == self.systems[0]:
            self._first = sample.name, by_label
        elif self._first[0] == sample.name:
            for number in by_label.keys() & self._first[1].keys():
                sides = [(self.systems[0], self._first[1][number]), (system, by_label[number])]
                (wrong, error), (right, reading) = sorted(sides, key=lambda side: side[1].cause == "right")
                if error.cause != "right" and reading.cause == "right":
                    self.differences[wrong, right].add(sample, error, reading.read)

    def recall_by(self, measure: str) -> list[tuple[str, int, list[float]]]:
        """For each bin that has labels: its range, their number, and the share that each system got right."""
        edges, rows = BINS[measure], []
        for number, (low, high) in enumerate(zip((0, *edges), (*edges, None), strict=True)):
            counts = np.array(
                [[self._labels[s, measure, number, right] for right in (False, True)] for s in self.systems]
            )
            if total := int(counts.sum(1).max()):
                rows.append(
                    (f"{low} to {high}" if high else f"over {low}", total, (counts[:, 1] / total).tolist())
                )
        return rows


def _measures(polygon: geometry.Polygon) -> dict[str, float]:
    if not polygon:
        return {}
    quad = outlines.quad_of(polygon)
    height = outlines.height_of(polygon) if outlines.is_outline(polygon) else geometry.size_of(quad)[1]
    return {"height": height, "angle": abs(geometry.angle_of(quad))}
