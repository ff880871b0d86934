"""Cutting a running clock out of its line, so that the text beside it is given once."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from rapidfuzz import fuzz

from textspot.scene import Record
from textspot.video import detections
from textspot.video.detections import View

_DATE = r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}"
_CLOCK = re.compile(
    rf"""(?:{_DATE}[ T]?)?
        (?P<time> \d{{1,2}} (?:\ ?:\ ?[0-5]\d){{1,2}} ) (?:[.,:;]\d{{1,3}})? (?!\d)
        (?:\ ?[AaPp][Mm]\b)? (?:\ {_DATE})?""",
    re.VERBOSE,
)
# A clock without seconds shows within this many of them that it runs. One that is unseen for long is gone.
_LONGEST_TICK, _PATIENCE = 65.0, 2.5
_SURE = 0.7
_ALIKE = 70


@dataclass(eq=False)
class _Clock:
    """A time of day in a line, where it was last seen. `beside` is the rest of the line."""

    quad: np.ndarray
    beside: str
    last_seen: float
    fields: tuple[int, ...] = ()
    is_running: bool = False

    def is_in(self, line: Record, beside: str) -> bool:
        """Whether this is the same line, going by where it is and by what else it says."""
        is_here = cv2.pointPolygonTest(np.float32(line["polygon"]), self.quad.mean(0).tolist(), False) >= 0
        return is_here and fuzz.ratio(beside, self.beside) >= _ALIKE

    def show(self, fields: tuple[int, ...], elapsed: float) -> None:
        """One caption may well follow another with a different time in it, but not with the next minute."""
        if len(fields) == len(self.fields) and fields != self.fields:
            step = abs(int(np.polyval(np.subtract(fields, self.fields), 60)))
            is_new_round = fields[-1] == 0 and self.fields[-1] == 59
            self.is_running |= len(fields) == 3 or step <= 1 + elapsed or is_new_round
        self.fields = fields


def with_clocks_apart(views: Iterable[View]) -> Iterator[View]:
    """A view waits until each time in it has proved to be a clock, or has not."""
    clocks: list[_Clock] = []
    waiting: deque[tuple[View, list[tuple[_Clock, tuple[int, int]] | None]]] = deque()
    for view in views:
        clocks = [clock for clock in clocks if view.start - clock.last_seen < _PATIENCE]
        waiting.append((view, [_find(line, clocks, view) for line in view.lines]))
        while waiting and (
            view.start - waiting[0][0].end > _LONGEST_TICK
            or all(found[0].is_running or found[0] not in clocks for found in waiting[0][1] if found)
        ):
            yield _cut(*waiting.popleft())
    yield from (_cut(*each) for each in waiting)


def _find(line: Record, clocks: list[_Clock], view: View) -> tuple[_Clock, tuple[int, int]] | None:
    """The line's clock, which is added to `clocks` if it is new, and its span in the text."""
    text = line["text"]
    found = [_follow(line, match, clocks, view) for match in _CLOCK.finditer(text) if match[0] != text]
    if found:
        return max(found, key=lambda each: each[0].is_running)
    # A misread clock does not look like one, but is where it was.
    for clock in (clock for clock in clocks if clock.is_running):
        edges = np.array(detections.edges_of(line))
        left, right = (np.add(line["polygon"][a], line["polygon"][b]) / 2 for a, b in ((0, 3), (1, 2)))
        ends = (clock.quad - left) @ (right - left) / max(np.sum((right - left) ** 2), 1)
        start, end = np.searchsorted((edges[1:] + edges[:-1]) / 2, [ends.min(), ends.max()]).tolist()
        if any(map(str.isdigit, text[start:end])) and clock.is_in(line, text[:start] + text[end:]):
            clock.last_seen = view.end
            return clock, (start, end)
    return None


def _follow(
    line: Record, match: re.Match[str], clocks: list[_Clock], view: View
) -> tuple[_Clock, tuple[int, int]]:
    part = detections.part(line, *match.span())
    quad, beside = np.array(part["polygon"]), line["text"][: match.start()] + line["text"][match.end() :]
    clock = next((clock for clock in clocks if clock.is_in(part, beside)), None)
    if clock is None:
        clocks.append(clock := _Clock(quad, beside, view.end))
    readings = list(zip(line["text"], detections.confidences_of(line), strict=True))[
        slice(*match.span("time"))
    ]
    if all(confidence >= _SURE for char, confidence in readings if char.isdigit()):
        clock.show(tuple(map(int, match["time"].split(":"))), view.end - clock.last_seen)
    clock.quad, clock.beside, clock.last_seen = quad, beside, view.end
    return clock, match.span()


def _cut(view: View, found: list[tuple[_Clock, tuple[int, int]] | None]) -> View:
    lines = []
    for line, each in zip(view.lines, found, strict=True):
        if each and each[0].is_running:
            start, end = each[1]
            lines += detections.parts(line, [(0, start), (start, end), (end, len(line["text"]))])
        else:
            lines.append(line)
    return view._replace(lines=lines)
