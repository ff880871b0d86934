"""One piece of text in a video, and the tracklet of detections that it is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from textspot.geometry import Polygon
from textspot.scene import Record, as_polygon
from textspot.video import voting
from textspot.video.voting import Observation

# A tracklet's older observations are settled when it has this many, which bounds its memory.
_MOST_RUNS = 32
# A text that gives way to a similar one for less than this many seconds, and comes back, was misread.
_LAPSE = 3.0


@dataclass(frozen=True, kw_only=True)
class Track:
    """A line of text, and when it was on screen.

    Parameters
    ----------
    source : str
        The video's path.
    text : str
        What its frames voted for.
    start, end : float
        In seconds.
    score : float
        The confidence, from 0 to 1.
    polygon : tuple of (x, y)
        Where it was seen best.

    Examples
    --------
    >>> (track,) = textspot.video.read("talk.mp4")
    >>> Track.from_record(track.to_record()) == track
    True
    """

    source: str = ""
    text: str
    start: float
    end: float
    score: float
    polygon: Polygon

    def __str__(self) -> str:
        return self.text

    def to_record(self) -> Record:
        return vars(self) | {"polygon": [list(point) for point in self.polygon]}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Track":
        return cls(**{**record, "polygon": as_polygon(record["polygon"])})


class Tracklet:
    """The detections of one thing that bears text. A clock is one tracklet and many tracks."""

    def __init__(self, first: Observation, time: float) -> None:
        self.observations = [first]
        self.quad = np.array(first.polygon)
        self.velocity = np.zeros(2)
        self.seen_at = time
        self.detections = 1
        self._first_quad = self.quad
        self.has_moved = False

    @property
    def start(self) -> float:
        return self.observations[0].start

    def recent_texts(self) -> list[str]:
        return [observation.text for observation in self.observations[-3:] if observation.text]

    def expected_quad(self, time: float) -> np.ndarray:
        return self.quad + self.velocity * (time - self.seen_at)

    def extend(self, observation: Observation, time: float) -> None:
        quad = np.array(observation.polygon)
        step = _shift(self.quad, quad) / max(time - self.seen_at, 1e-3)
        self.velocity = step if self.detections == 1 else (self.velocity + step) / 2
        self.has_moved = self.has_moved or bool(
            np.hypot(*_shift(self._first_quad, quad)) > observation.height
        )
        self.quad, self.seen_at = quad, time
        self.detections += 1
        if observation.text == self.observations[-1].text:
            self.observations[-1].absorb(observation)
        else:
            self.observations.append(observation)

    def settle(self) -> list[Track]:
        """Give up the tracks that later detections can no longer change."""
        if len(self.observations) < _MOST_RUNS:
            return []
        spells = self._spells()
        done, spells = spells[:-2], spells[-2:]
        if len(spells) == 2 and (len(spells[1]) > _MOST_RUNS // 2 or _length(spells[1]) > _LAPSE):
            done, spells = [*done, spells[0]], spells[1:]
        self.observations = [
            observation for spell in spells for observation in [*_condensed(spell[:-4]), *spell[-4:]]
        ]
        return _tracks(done)

    def finish(self) -> list[Track]:
        return _tracks(self._spells())

    def _spells(self) -> list[list[Observation]]:
        spells: list[list[Observation]] = []
        texts: list[str] = []
        for spell in voting.spells(self.observations, self.has_moved):
            text = voting.consensus(spell)
            if texts[-2:-1] == [text] and self._is_lapse(spells[-1], spell):
                spell = spells.pop() + spell
                texts.pop()
            if texts[-1:] == [text]:
                spells[-1] += spell
            else:
                spells.append(spell)
                texts.append(text)
        return spells

    def _is_lapse(self, spell: list[Observation], following: list[Observation]) -> bool:
        """A caption that was read with no doubt, a score or a speed may well go back to what it was."""
        misread, text = voting.consensus(spell), voting.consensus(following)
        if not self.has_moved and voting.clear_difference(_best(spell), _best(following)) == voting.CLEAR:
            return False
        edits = Levenshtein.editops(misread, text)
        is_other_number = any(
            edit.tag == "replace" and misread[edit.src_pos].isdigit() and text[edit.dest_pos].isdigit()
            for edit in edits
        )
        is_alike = misread in text or text in misread or len(edits) <= max(1, len(text) // 5)
        return _length(spell) < _LAPSE and is_alike and not is_other_number


def _shift(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The least that any part has moved, so that a line which gains or loses a word stays still."""
    moves = after - before
    return min((moves[0] + moves[3]) / 2, moves.mean(0), (moves[1] + moves[2]) / 2, key=np.linalg.norm)


def _length(spell: list[Observation]) -> float:
    return max(observation.end for observation in spell) - spell[0].start


def _best(spell: list[Observation]) -> Observation:
    text = voting.consensus(spell)
    return max(
        voting.pooled(spell),
        key=lambda observation: (observation.text == text, observation.count * observation.score),
    )


def _condensed(observations: list[Observation]) -> list[Observation]:
    """The weightiest readings, over the same time."""
    if not observations:
        return []
    kept = sorted(
        voting.pooled(observations), key=lambda observation: -observation.count * observation.score
    )[:6]
    kept[0].start, kept[0].end = observations[0].start, max(observation.end for observation in observations)
    return [replace(observation, is_tied=index > 0) for index, observation in enumerate(kept)]


def _tracks(spells: list[list[Observation]]) -> list[Track]:
    tracks = []
    for spell in spells:
        text, count = voting.consensus(spell), sum(observation.count for observation in spell)
        best = _best(spell)
        if _is_believed(text, count, best.score):
            start, end = round(spell[0].start, 3), round(max(observation.end for observation in spell), 3)
            tracks.append(
                Track(text=text, start=start, end=end, score=round(best.score, 4), polygon=best.polygon)
            )
    return tracks


def _is_believed(text: str, count: float, score: float) -> bool:
    """What is seen only briefly must be long and clear, as texture passes for short text now and then."""
    letters = sum(char.isalnum() for char in text)
    return count * score**2 * min(max(letters, 1), 6) >= 4.5 or (count >= 3 and score >= 0.9)
