"""Which trail each line of a sample continues, judged by where it is and what it says."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, utils

from textspot import geometry
from textspot.scene import Record, as_polygon
from textspot.video.tracks import Track, Trail
from textspot.video.voting import Run

# A trail ends when it has been missing from this many samples, and for this many seconds.
MISSES, PATIENCE = 2, 0.7
# How far text can move from where it was expected, in its own heights a second.
SPEED = 25.0
# How alike (0 to 100) two readings of one text are at least: in the same place, and elsewhere.
ALIKE_IN_PLACE, ALIKE_ELSEWHERE = 50, 70
MAX_GROWTH = 2.0


class Tracker:
    def __init__(self) -> None:
        self.trails: list[Trail] = []
        self._misses: dict[Trail, int] = {}

    def see(self, lines: Sequence[Record], start: float, end: float) -> list[Track]:
        """Take the lines that were on screen from `start` to `end`, and give the tracks that are over."""
        runs = [_run(line, start, end) for line in lines]
        claims = self._claims(runs, start)
        for trail, indices in claims.items():
            trail.extend(_as_one([runs[index] for index in indices]), start)
        over: list[Track] = []
        alive = []
        for trail in self.trails:
            misses = 0 if trail in claims else self._misses.get(trail, 0) + 1
            self._misses[trail] = misses
            is_fragment = misses and any(_is_fragment_of(trail, other) for other in claims)
            if is_fragment or (misses and _has_lapsed(trail, misses, end)):
                over += [] if is_fragment else trail.finish()
                del self._misses[trail]
            else:
                over += trail.settle()
                alive.append(trail)
        claimed = {index for indices in claims.values() for index in indices}
        self.trails = alive + [Trail(run, start) for index, run in enumerate(runs) if index not in claimed]
        return over

    def finish(self) -> list[Track]:
        return [track for trail in self.trails for track in trail.finish()]

    def _claims(self, runs: list[Run], time: float) -> dict[Trail, list[int]]:
        """Best pairs first. A trail takes a further line only if that is another piece of its own."""
        if not runs or not self.trails:
            return {}
        quads = np.array([run.polygon for run in runs])
        heights = np.array([run.height for run in runs])
        pairs = []
        for order, trail in enumerate(self.trails):
            expected = trail.expected_quad(time)
            height = max(geometry.size_of(expected)[1], 1)
            covers, distances = _overlaps(expected, quads)
            reach = SPEED * min(time - trail.seen_at, 0.6) * height
            is_sized = (heights < MAX_GROWTH * height) & (height < MAX_GROWTH * heights)
            for index in np.flatnonzero(is_sized & (distances < reach)).tolist():
                cover = covers[index]
                if fit := _fit(trail, runs[index], cover, distances[index] / reach):
                    pairs.append((-fit, order, index, cover.max() > 0.5))
        claims: dict[Trail, list[int]] = defaultdict(list)
        taken = set()
        for _, order, index, is_in_place in sorted(pairs):
            held = claims[self.trails[order]]
            is_beside = is_in_place and all(_are_side_by_side(quads[index], quads[other]) for other in held)
            if index not in taken and (not held or is_beside):
                held.append(index)
                taken.add(index)
        return {trail: indices for trail, indices in claims.items() if indices}


def _run(line: Record, start: float, end: float) -> Run:
    text, score, polygon = line["text"], line["score"], as_polygon(line["polygon"])
    sureness = np.array(line["sureness"] if len(line["sureness"]) == len(text) else [score] * len(text))
    count = min(5 * (end - start), 10) + 1e-6
    return Run(text, sureness, score, count, start, end, polygon, max(geometry.size_of(polygon)[1], 1))


def _as_one(pieces: list[Run]) -> Run:
    if len(pieces) == 1:
        return pieces[0]
    quads = np.array([piece.polygon for piece in pieces])
    along = geometry.direction(quads.sum(0))
    read = sorted((piece for piece in pieces if piece.text), key=lambda piece: along @ piece.polygon[0])
    line = {
        "text": " ".join(piece.text for piece in read),
        "polygon": geometry.enclose(quads, along),
        "score": float(np.mean([piece.score for piece in pieces])),
        "sureness": [score for piece in read for score in (0.5, *piece.sureness)][1:],
    }
    return _run(line, pieces[0].start, pieces[0].end)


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


def _fit(trail: Trail, run: Run, cover: np.ndarray, distance: float) -> float:
    """Above 0 if the run may continue the trail, and higher the likelier that is."""
    texts = trail.recent_texts()
    alike = (
        max((fuzz.ratio(run.text, text, processor=_plain) for text in texts), default=0) if run.text else 0
    )
    is_settled = trail.sightings >= 3 and not trail.has_moved and np.hypot(*trail.velocity) < run.height
    if cover.max() > 0.5:
        is_unclear = not texts or not run.text or min(run.score, trail.runs[-1].score) < 0.6
        is_piece = cover.min() < 0.8 and any(_holds(run.text, text) for text in texts)
        fits = alike >= ALIKE_IN_PLACE or is_piece or (is_unclear and cover.min() > 0.5)
    elif is_settled:
        fits = alike == 100 and distance < 0.3
    else:
        fits = alike >= ALIKE_ELSEWHERE or (cover.max() > 0.1 and alike >= ALIKE_IN_PLACE)
    return fits * (1 + alike / 100 + cover.min() - distance / 2 + min(trail.sightings, 5) / 50)


def _plain(text: str) -> str:
    return utils.default_process(text).replace(" ", "")


def _holds(one: str, other: str) -> bool:
    return bool(one and other) and fuzz.partial_ratio(one, other, processor=_plain) >= 80


def _are_side_by_side(one: np.ndarray, other: np.ndarray) -> bool:
    along, across = np.abs(geometry.text_axes(geometry.direction(one)) @ (other.mean(0) - one.mean(0)))
    (length, height), (other_length, _) = geometry.size_of(one), geometry.size_of(other)
    return across < height / 2 and along > 0.45 * (length + other_length)


def _has_lapsed(trail: Trail, misses: int, now: float) -> bool:
    missing_for = now - trail.runs[-1].end
    return missing_for > PATIENCE and (misses >= MISSES or missing_for > 2 * PATIENCE)


def _is_fragment_of(trail: Trail, whole: Trail) -> bool:
    """A line that was at first found in pieces has left a trail for each."""
    is_no_older = trail.start >= whole.start - 0.5
    if not is_no_older or not _holds(trail.runs[-1].text, whole.runs[-1].text):
        return False
    share_of_trail, share_of_whole = _overlaps(trail.expected_quad(whole.seen_at), whole.quad[None])[0][0]
    return share_of_trail > 0.6 and share_of_whole < 0.8
