"""Which tracklet each line of a sample continues, judged by where it is and what it says."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, utils

from textspot import geometry, writing
from textspot.scene import Record, as_polygon
from textspot.video.detections import SPACE_CONFIDENCE, confidences_of
from textspot.video.tracks import Track, Tracklet
from textspot.video.voting import Observation

# A tracklet ends when it has been missing from this many samples, and for this many seconds.
MISSES, PATIENCE = 2, 0.7
# How far text can move from where it was expected, in its own heights a second.
SPEED = 25.0
# How alike (0 to 100) two readings of one text are at least: in the same place, and elsewhere.
ALIKE_IN_PLACE, ALIKE_ELSEWHERE = 50, 70
MAX_GROWTH = 2.0


class Tracker:
    def __init__(self) -> None:
        self.tracklets: list[Tracklet] = []
        self._misses: dict[Tracklet, int] = {}

    def see(self, lines: Sequence[Record], start: float, end: float) -> list[Track]:
        """Take the lines that were on screen from `start` to `end`, and give the tracks that are over."""
        observations = [_observation(line, start, end) for line in lines]
        claims = self._claims(observations, start)
        for tracklet, indices in claims.items():
            tracklet.extend(_as_one([observations[index] for index in indices]), start)
        over: list[Track] = []
        alive = []
        for tracklet in self.tracklets:
            misses = 0 if tracklet in claims else self._misses.get(tracklet, 0) + 1
            self._misses[tracklet] = misses
            is_fragment = misses and any(_is_fragment_of(tracklet, other) for other in claims)
            if is_fragment or (misses and _has_lapsed(tracklet, misses, end)):
                over += [] if is_fragment else tracklet.finish()
                del self._misses[tracklet]
            else:
                over += tracklet.settle()
                alive.append(tracklet)
        claimed = {index for indices in claims.values() for index in indices}
        self.tracklets = alive + [
            Tracklet(observation, start)
            for index, observation in enumerate(observations)
            if index not in claimed
        ]
        return over

    def finish(self) -> list[Track]:
        return [track for tracklet in self.tracklets for track in tracklet.finish()]

    def _claims(self, observations: list[Observation], time: float) -> dict[Tracklet, list[int]]:
        """Best pairs first. A tracklet takes a further line only if that is another piece of its own."""
        if not observations or not self.tracklets:
            return {}
        quads = np.array([observation.polygon for observation in observations])
        heights = np.array([observation.height for observation in observations])
        pairs = []
        for order, tracklet in enumerate(self.tracklets):
            expected = tracklet.expected_quad(time)
            height = max(geometry.size_of(expected)[1], 1)
            covers, distances = _overlaps(expected, quads)
            reach = SPEED * min(time - tracklet.seen_at, 0.6) * height
            is_sized = (heights < MAX_GROWTH * height) & (height < MAX_GROWTH * heights)
            for index in np.flatnonzero(is_sized & (distances < reach)).tolist():
                cover = covers[index]
                if fit := _fit(tracklet, observations[index], cover, distances[index] / reach):
                    pairs.append((-fit, order, index, cover.max() > 0.5))
        claims: dict[Tracklet, list[int]] = defaultdict(list)
        taken = set()
        for _, order, index, is_in_place in sorted(pairs):
            held = claims[self.tracklets[order]]
            is_beside = is_in_place and all(_are_side_by_side(quads[index], quads[other]) for other in held)
            if index not in taken and (not held or is_beside):
                held.append(index)
                taken.add(index)
        return {tracklet: indices for tracklet, indices in claims.items() if indices}


def _observation(line: Record, start: float, end: float) -> Observation:
    text, score, polygon = line["text"], line["score"], as_polygon(line["polygon"])
    confidences = np.array(confidences_of(line))
    count = min(5 * (end - start), 10) + 1e-6
    return Observation(
        text, confidences, score, count, start, end, polygon, max(geometry.size_of(polygon)[1], 1)
    )


def _as_one(pieces: list[Observation]) -> Observation:
    if len(pieces) == 1:
        return pieces[0]
    quads = np.array([piece.polygon for piece in pieces])
    along = geometry.direction(quads.sum(0))
    read = sorted((piece for piece in pieces if piece.text), key=lambda piece: along @ piece.polygon[0])
    read = [read[index] for index in writing.logical_order([piece.text for piece in read])]
    line = {
        "text": writing.joined(piece.text for piece in read),
        "polygon": geometry.enclose(quads, along),
        "score": float(np.mean([piece.score for piece in pieces])),
        "sureness": [score for piece in read for score in (SPACE_CONFIDENCE, *piece.confidences)][1:],
    }
    return _observation(line, pieces[0].start, pieces[0].end)


def _overlaps(quad: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `others`: the shares of `quad` and of itself that are common, and their distance."""
    axes = geometry.text_axes(geometry.direction(quad)).T
    own, theirs = quad @ axes, others @ axes
    low, high, their_low, their_high = own.min(0), own.max(0), theirs.min(1), theirs.max(1)
    common = np.minimum(high, their_high) - np.maximum(low, their_low)
    area = np.maximum(common, 0).prod(1)
    covers = np.stack(
        [area / ((high - low).prod() + 1e-6), area / ((their_high - their_low).prod(1) + 1e-6)], 1
    )
    return covers, np.hypot(*np.maximum(-common, 0).T)


def _fit(tracklet: Tracklet, observation: Observation, cover: np.ndarray, distance: float) -> float:
    """Above 0 if the observation may continue the tracklet, and higher the likelier that is."""
    texts = tracklet.recent_texts()
    alike = (
        max((fuzz.ratio(observation.text, text, processor=_plain) for text in texts), default=0)
        if observation.text
        else 0
    )
    is_settled = (
        tracklet.detections >= 3
        and not tracklet.has_moved
        and np.hypot(*tracklet.velocity) < observation.height
    )
    if cover.max() > 0.5:
        is_unclear = (
            not texts or not observation.text or min(observation.score, tracklet.observations[-1].score) < 0.6
        )
        is_piece = cover.min() < 0.8 and any(_holds(observation.text, text) for text in texts)
        fits = alike >= ALIKE_IN_PLACE or is_piece or (is_unclear and cover.min() > 0.5)
    elif is_settled:
        fits = alike == 100 and distance < 0.3
    else:
        fits = alike >= ALIKE_ELSEWHERE or (cover.max() > 0.1 and alike >= ALIKE_IN_PLACE)
    return fits * (1 + alike / 100 + cover.min() - distance / 2 + min(tracklet.detections, 5) / 50)


def _plain(text: str) -> str:
    return utils.default_process(text).replace(" ", "")


def _holds(one: str, other: str) -> bool:
    return bool(one and other) and fuzz.partial_ratio(one, other, processor=_plain) >= 80


def _are_side_by_side(one: np.ndarray, other: np.ndarray) -> bool:
    along, across = np.abs(geometry.text_axes(geometry.direction(one)) @ (other.mean(0) - one.mean(0)))
    (length, height), (other_length, _) = geometry.size_of(one), geometry.size_of(other)
    return across < height / 2 and along > 0.45 * (length + other_length)


def _has_lapsed(tracklet: Tracklet, misses: int, now: float) -> bool:
    missing_for = now - tracklet.observations[-1].end
    return missing_for > PATIENCE and (misses >= MISSES or missing_for > 2 * PATIENCE)


def _is_fragment_of(tracklet: Tracklet, whole: Tracklet) -> bool:
    """A line that was at first found in pieces has left a tracklet for each."""
    is_no_older = tracklet.start >= whole.start - 0.5
    if not is_no_older or not _holds(tracklet.observations[-1].text, whole.observations[-1].text):
        return False
    share_of_tracklet, share_of_whole = _overlaps(tracklet.expected_quad(whole.seen_at), whole.quad[None])[0][
        0
    ]
    return share_of_tracklet > 0.6 and share_of_whole < 0.8
