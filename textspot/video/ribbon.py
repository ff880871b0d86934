"""A ticker's whole text, from overlapping stretches of it. They vote on a few words at a time."""

import math
from dataclasses import dataclass

import numpy as np

from textspot import geometry
from textspot.geometry import Polygon
from textspot.video import voting
from textspot.video.tracks import Track
from textspot.video.voting import Observation

# In heights of the text: how far apart the stretches may place one space, and the cuts between votes.
_JITTER, _SHORTEST, _LONGEST = 0.25, 1.5, 6.0
# A reading that touches the edge of the window may be cut off there, so it counts only if no other does.
_CUT_OFF_WEIGHT = 1e-3


@dataclass(frozen=True)
class Stretch:
    """What one frame shows. `places` are its characters' on the ribbon, and `window` is what was in sight."""

    text: str
    confidences: np.ndarray
    places: np.ndarray
    window: tuple[float, float]
    score: float
    polygon: Polygon
    start: float
    end: float


class Ribbon:
    def __init__(self, height: float, is_leftward: bool) -> None:
        self.start = math.inf
        self._height = height
        # Words are settled in the order in which they leave. Times this sign, places grow in that order.
        self._sign = 1 if is_leftward else -1
        self._stretches: list[Stretch] = []
        self._settled: list[str] = []
        self._cut = -math.inf
        self._widest: Stretch | None = None
        self._end = 0.0

    def add(self, stretch: Stretch) -> None:
        self.start, self._end = min(self.start, stretch.start), stretch.end
        self._widest = max(self._widest or stretch, stretch, key=lambda s: geometry.size_of(s.polygon)[0])
        self._stretches.append(stretch)
        self._settle(min(self._sign * edge for edge in stretch.window) - 2 * _LONGEST * self._height)

    def finish(self) -> list[Track]:
        self._settle(math.inf)
        text = " ".join(filter(None, self._settled[:: self._sign]))
        if not self._widest or not text:
            return []
        start, end, score = round(self.start, 3), round(self._end, 3), round(self._widest.score, 4)
        return [Track(text=text, start=start, end=end, score=score, polygon=self._widest.polygon)]

    def _settle(self, limit: float) -> None:
        """Vote on what has scrolled out of sight, and forget the stretches that show nothing else."""
        while self._stretches and self._cut < limit:
            cut = self._next_cut()
            if cut > limit:
                return
            self._settled.append(self._vote(self._cut, cut))
            self._stretches = [each for each in self._stretches if (self._sign * each.places).max() > cut]
            self._cut = cut

    def _next_cut(self) -> float:
        """The next space that most stretches agree on."""
        places = self._sign * np.concatenate([each.places for each in self._stretches])
        is_space = np.array([char == " " for each in self._stretches for char in each.text])
        spaces = np.sort(places[is_space & (places > self._cut + _SHORTEST * self._height)])
        if not len(spaces):
            return math.inf
        ends = np.array([np.sort(self._sign * each.places[[0, -1]]) for each in self._stretches])
        jitter = _JITTER * self._height
        votes = np.searchsorted(spaces, spaces + jitter) - np.searchsorted(spaces, spaces - jitter)
        voters = ((ends[:, :1] < spaces) & (spaces < ends[:, 1:])).sum(0)
        agreed = np.flatnonzero((votes > 0.7 * voters) & (votes > 0.2 * voters.max()))
        if not len(agreed):
            return math.inf
        first = spaces[agreed[0]]
        return float(np.median(spaces[(spaces > first - jitter) & (spaces < first + 2 * jitter)]))

    def _vote(self, low: float, high: float) -> str:
        low, high = sorted((self._sign * low, self._sign * high))
        observations = []
        for each in self._stretches:
            start, end = np.searchsorted(each.places, [low, high]).tolist()
            text = each.text[start:end]
            start, text = end - len(text.lstrip()), text.strip()
            if text:
                first, last = each.places[[start, start + len(text) - 1]]
                is_whole = each.window[0] + self._height < first and last < each.window[1] - self._height
                weight = 1.0 if is_whole else _CUT_OFF_WEIGHT * 2.0 ** min(len(text) - 40, 0)
                confidences = each.confidences[start : start + len(text)]
                observations.append(
                    Observation(text, confidences, each.score, weight, each.start, each.end, each.polygon, 1)
                )
        return voting.consensus(observations)
