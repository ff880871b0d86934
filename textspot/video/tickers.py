"""Text that scrolls sideways, stitched into one track from the stretches that each frame shows.

Such text lies on a ribbon that passes behind the picture. A place on it is x on screen less its offset.
"""

import math
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from textspot import geometry
from textspot.scene import Record, as_polygon
from textspot.video import detections
from textspot.video.detections import View
from textspot.video.ribbon import Ribbon, Stretch
from textspot.video.tracks import Track

# Lengths are in heights of the text. A word that moves less than this from one view to the next is still.
_LEAST_STEP = 0.08
_MOST_SLANT = 5.0
# A ticker's words are followed this many seconds before they were first seen to move, and after the last.
_MARGIN = 2.5
# Views wait until it is known what they show: at least this many seconds, and at most.
_LEAST_WAIT, _MOST_WAIT = 2 * _MARGIN, 120.0
# What moves for less than this many seconds slides into its place.
_LEAST_SCROLL = 2.0


@dataclass(eq=False)
class _Word:
    """`span` is its place in the text of `line`, and `edges` the x that bound its characters."""

    text: str
    line: Record
    span: tuple[int, int]
    edges: list[float]
    y: float
    height: float
    # Each word of the same text in this row of the view before, and how far this one lies to its right.
    steps: list[tuple[float, "_Word"]] = field(default_factory=list)
    is_still: bool = False

    @property
    def x(self) -> float:
        return (self.edges[0] + self.edges[-1]) / 2

    def is_in_row(self, y: float, height: float) -> bool:
        return abs(self.y - y) < 0.35 * height and 0.65 < self.height / height < 1.55

    def cut_at(self, x: float) -> list["_Word"]:
        index = int(np.searchsorted(np.add(self.edges[1:], self.edges[:-1]) / 2, x))
        spans = [(a, b) for a, b in ((0, index), (index, len(self.text))) if a < b]
        start = self.span[0]
        return [
            _Word(
                self.text[a:b], self.line, (start + a, start + b), self.edges[a : b + 1], self.y, self.height
            )
            for a, b in spans
        ]


class _Motion:
    """Words of one row that move sideways at a steady speed."""

    def __init__(self, seeds: list[tuple[float, _Word]]) -> None:
        word = seeds[-1][1]
        self.y, self.height = word.y, word.height
        self.times = [time for time, _ in seeds]
        self.offsets = [seed.x - word.x for _, seed in seeds]
        self.left, self.right = word.edges[0], word.edges[-1]
        self.ribbon = Ribbon(word.height, is_leftward=self.offsets[0] > 0)
        self.has_stopped = False
        # Where the nearest still words end, on either side. The ticker passes behind such labels.
        self._walls = [-math.inf, math.inf]
        # Each word's places on the ribbon, and how much of the ribbon has been seen: in all, and at once.
        self._places: dict[str, list[float]] = {word.text: [word.x]}
        self._low, self._high = word.edges[0], word.edges[-1]
        self._widths = (math.inf, 0.0)

    @property
    def is_ticker(self) -> bool:
        """It never shows all its text at once; or it does, but came or went bit by bit and never stopped."""
        narrowest, widest = self._widths
        if self.times[-1] - self.times[0] < _LEAST_SCROLL:
            return False
        return self.is_longer_than_shown or (not self.has_stopped and narrowest < widest - 2 * self.height)

    @property
    def is_longer_than_shown(self) -> bool:
        return self._high - self._low > self._widths[1] + 3 * self.height

    def offset_at(self, time: float) -> float:
        """Beyond what was seen, it goes on at its speed there."""
        if self.times[0] <= time <= self.times[-1]:
            return float(np.interp(time, self.times, self.offsets))
        near, far = (
            (0, min(5, len(self.times) - 1)) if time < self.times[0] else (-1, -min(6, len(self.times)))
        )
        speed = (self.offsets[near] - self.offsets[far]) / (self.times[near] - self.times[far])
        return self.offsets[near] + speed * (time - self.times[near])

    def follow(self, words: list[_Word], time: float) -> None:
        row = [word for word in words if word.is_in_row(self.y, self.height)]
        expected = self.offset_at(time)
        slack = max(0.7 * self.height, 0.4 * abs(expected - self.offsets[-1]))
        moving = [word for word in row if not word.is_still]
        matches = [
            (word.x - place, word)
            for word in moving
            for place in self._places.get(word.text, ())
            if abs(word.x - place - expected) < slack
        ]
        if sum(len(word.text) for _, word in matches) < 3:
            self.has_stopped |= any(len(word.text) >= 3 and self._is_known(word) for word in row)
            self._remember(moving, expected)
            return
        offset = float(np.median([offset for offset, _ in matches]))
        self.times.append(time)
        self.offsets.append(offset)
        self.has_stopped = False
        left, right = min(word.edges[0] for _, word in matches), max(word.edges[-1] for _, word in matches)
        self.left, self.right = min(self.left, left), max(self.right, right)
        self._low, self._high = min(self._low, left - offset), max(self._high, right - offset)
        self._widths = min(self._widths[0], right - left), max(self._widths[1], right - left)
        self._remember(moving, offset)
        while self.times[2] < time - 2 * _MOST_WAIT:
            del self.times[1], self.offsets[1]
        labels = [word for word in row if word.is_still and len(word.text) > 1]
        self._walls = [
            max((word.edges[-1] for word in labels if word.x < self.left), default=self._walls[0]),
            min((word.edges[0] for word in labels if word.x > self.right), default=self._walls[1]),
        ]

    def apart_from_labels(self, words: list[_Word]) -> list[_Word]:
        """A word that touches a label is read as one with it."""
        for wall in filter(math.isfinite, self._walls):
            if self.left + self.height < wall < self.right - self.height:
                continue  # words have passed there since, so the label is gone
            words = [
                part
                for word in words
                for part in (word.cut_at(wall) if word.is_in_row(self.y, self.height) else [word])
            ]
        return words

    def takes(self, word: _Word, time: float) -> bool:
        """A label or a clock may share the row, beside the stretch where the words move."""
        if not self.times[0] - _MARGIN <= time <= self.times[-1] + _MARGIN:
            return False
        if not word.is_in_row(self.y, self.height):
            return False
        is_followed = self.times[0] <= time <= self.times[-1]
        if is_followed and self.left <= word.x <= self.right:
            return True
        place = word.x - self.offset_at(time)
        is_on_ribbon = is_followed or self._low - 3 * self.height < place < self._high + 3 * self.height
        reach = self.height + abs(self.offsets[-1] - self.offsets[-2])
        is_near = word.edges[-1] > self.left - reach and word.edges[0] < self.right + reach
        return is_on_ribbon and is_near and not word.is_still

    def _is_known(self, word: _Word) -> bool:
        """Whether the word is one of these, about where the motion left it."""
        reach = self.height + 2 * abs(self.offsets[-1] - self.offsets[-2])
        return any(
            abs(word.x - self.offsets[-1] - place) < reach for place in self._places.get(word.text, ())
        )

    def _remember(self, words: list[_Word], offset: float) -> None:
        """A word keeps the place where it was first seen, so that errors do not add up from view to view."""
        places = defaultdict(list)
        for word in words:
            known = (p for p in self._places.get(word.text, ()) if abs(word.x - offset - p) < self.height / 2)
            places[word.text].append(next(known, word.x - offset))
        in_sight = {
            text: old
            for text, old in self._places.items()
            if any(self.left <= place + offset <= self.right for place in old)
        }
        self._places = in_sight | places


class Tickers:
    """Takes the words of tickers out of the views that pass, and makes tracks of them."""

    def __init__(self) -> None:
        self._motions: list[_Motion] = []
        self._waiting: deque[tuple[View, list[_Word]]] = deque()
        self._tracks: list[Track] = []

    @property
    def start(self) -> float:
        """No track that is still to come starts earlier, unless the views that are still to come do."""
        starts = [
            *(motion.ribbon.start for motion in self._motions),
            *(track.start for track in self._tracks),
        ]
        return min(starts, default=math.inf)

    def finished(self) -> list[Track]:
        tracks, self._tracks = self._tracks, []
        return tracks

    def sift(self, views: Iterable[View]) -> Iterator[View]:
        recent: deque[tuple[float, list[_Word]]] = deque(maxlen=3)
        for view in views:
            words = [word for line in view.lines for word in _words(line)]
            for motion in self._motions:
                words = motion.apart_from_labels(words)
            _link(words, recent[-1][1] if recent else [])
            recent.append((view.time, words))
            self._follow(words, [time for time, _ in recent], view)
            self._waiting.append((view, words))
            while self._waiting and self._is_known(self._waiting[0][0], view):
                yield self._release()
        while self._waiting:
            yield self._release()
        self._finish(math.inf)

    def _follow(self, words: list[_Word], times: list[float], view: View) -> None:
        alive = [motion for motion in self._motions if view.start - motion.times[-1] < _MARGIN]
        for motion in alive:
            motion.follow(words, view.time)
        for word in sorted((word for word in words if not word.is_still), key=lambda word: -len(word.text)):
            is_free = not any(word.is_in_row(motion.y, motion.height) for motion in alive)
            if is_free and len(word.text) >= 3 and (seeds := _steady_steps(word, times)):
                alive.append(motion := _Motion(seeds))
                motion.follow(words, view.time + 1e-6)
                self._motions.append(motion)

    def _is_known(self, view: View, latest: View) -> bool:
        waited = latest.start - view.end
        is_open = any(
            motion.times[0] - _MARGIN <= view.time
            and latest.start - motion.times[-1] < _MARGIN
            and not (motion.is_ticker and motion.is_longer_than_shown)
            for motion in self._motions
        )
        return waited > (_MOST_WAIT if is_open else _LEAST_WAIT) and len(self._waiting) > 3

    def _release(self) -> View:
        view, words = self._waiting.popleft()
        self._finish(view.time)
        taken: set[_Word] = set()
        for motion in (motion for motion in self._motions if motion.is_ticker):
            if own := [word for word in words if word not in taken and motion.takes(word, view.time)]:
                stretch = _stretch(sorted(own, key=lambda word: word.x), motion, view)
                motion.ribbon.add(stretch)
                taken.update(own)
        for word in words:
            word.steps.clear()  # or each view would keep all those before it
        return view._replace(lines=_without(view.lines, words, taken)) if taken else view

    def _finish(self, time: float) -> None:
        for motion in [motion for motion in self._motions if time > motion.times[-1] + _MARGIN]:
            self._motions.remove(motion)
            self._tracks += motion.ribbon.finish()


def _words(line: Record) -> list[_Word]:
    if not line["text"] or abs(geometry.angle_of(line["polygon"])) > _MOST_SLANT:
        return []
    a, b, c, d = np.array(line["polygon"])
    (left, y), (length, fall) = ((a + d) / 2).tolist(), ((b + c - a - d) / 2).tolist()
    height, edges = max(geometry.size_of(line["polygon"])[1], 1), detections.edges_of(line)
    words = []
    for match in re.finditer(r"\S+", line["text"]):
        own = edges[match.start() : match.end() + 1]
        middle = y + fall * (own[0] + own[-1]) / 2
        words.append(_Word(match[0], line, match.span(), [left + length * e for e in own], middle, height))
    return words


def _link(words: list[_Word], before: list[_Word]) -> None:
    by_text = defaultdict(list)
    for word in before:
        by_text[word.text].append(word)
    for word in words:
        word.steps = [(word.x - w.x, w) for w in by_text[word.text] if w.is_in_row(word.y, word.height)]
        for step, earlier in word.steps:
            if abs(step) < _LEAST_STEP * word.height:
                word.is_still = earlier.is_still = True


def _steady_steps(word: _Word, times: list[float]) -> list[tuple[float, _Word]]:
    """The word in the last three views, if it moved at one speed."""
    for step, second in word.steps:
        for earlier_step, first in second.steps:
            speeds = step / (times[2] - times[1]), earlier_step / (times[1] - times[0])
            if earlier_step and 0.6 < speeds[0] / speeds[1] < 1.67:
                return list(zip(times, (first, second, word), strict=True))
    return []


def _stretch(words: list[_Word], motion: _Motion, view: View) -> Stretch:
    confidences: list[float] = []
    edges: list[float] = []
    for word in words:
        confidences += [detections.SPACE_CONFIDENCE, *detections.confidences_of(word.line)[slice(*word.span)]]
        edges += word.edges
    offset, half = motion.offset_at(view.time), motion.height / 2
    return Stretch(
        text=" ".join(word.text for word in words),
        confidences=np.array(confidences[1:]),
        places=np.maximum.accumulate(np.add(edges[1:], edges[:-1]) / 2) - offset,
        window=(motion.left - offset, motion.right - offset),
        score=float(np.mean([word.line["score"] for word in words])),
        polygon=as_polygon(geometry.upright_box(edges[0], motion.y - half, edges[-1], motion.y + half)),
        start=view.start,
        end=view.end,
    )


def _without(lines: list[Record], words: list[_Word], taken: set[_Word]) -> list[Record]:
    rest = []
    for line in lines:
        own = [word for word in words if word.line is line]
        if taken.isdisjoint(own):
            rest.append(line)
        else:
            kept = (list(group) for is_taken, group in groupby(own, taken.__contains__) if not is_taken)
            rest += detections.parts(line, [(group[0].span[0], group[-1].span[1]) for group in kept])
    return rest
