"""Labels for a photo that has none: the words on which several views of it agree."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from textspot import geometry, layout
from textspot.metrics.overlap import Overlaps
from textspot.scene import Record, Word, as_polygon
from textspot.spotter import Spotter


class View(NamedTuple):
    """A turn in degrees, and a stretch across and down. Only a thorough view looks hard for small text."""

    turn: float = 0.0
    across: float = 1.0
    down: float = 1.0
    is_thorough: bool = False


@dataclass(frozen=True)
class Agreement:
    views: tuple[View, ...] = (View(), View(is_thorough=True), View(0, 0.35, 0.42), View(25), View(-25, 1.2))
    # Words of two views are one if their boxes overlap this much.
    same_place: float = 0.45
    # A text needs this many views, and its views' scores this much more in all than any other text's.
    votes: int = 2
    lead: float = 0.8
    # A word that this share of lies inside a surer one is a piece of it.
    inside: float = 0.5


class _Place(NamedTuple):
    """The best reading of one place, by how much it leads, and whether that settles it."""

    word: Word
    lead: float
    is_agreed: bool


def label(spotter: Spotter, rgb: np.ndarray, rules: Agreement) -> Record:
    """A record whose words are labels. Its `doubt` says how much a correction would teach."""
    seen = [list(_read(spotter, rgb, view)) for view in rules.views]
    places = _without_pieces([_judged(words, rules) for words in _by_place(seen, rules)], rules)
    ignored = {place.word for place in places if not place.is_agreed}
    lines = [
        {**line.to_record(), "words": [_record(word, word in ignored) for word in line.words]}
        for line in layout.arrange([place.word for place in places])
    ]
    # Text that is surely there and cannot be settled teaches most, and a speck hardly counts.
    doubt = math.fsum(word.score for word in ignored)
    return {"width": rgb.shape[1], "height": rgb.shape[0], "doubt": round(doubt, 3), "lines": lines}


def _record(word: Word, is_ignored: bool) -> Record:
    return word.to_record() | ({"ignore": True} if is_ignored else {})


def _read(spotter: Spotter, rgb: np.ndarray, view: View) -> Iterator[Word]:
    size = np.array(rgb.shape[1::-1])
    # Resized apart from the turn, which would alias.
    scaled = np.maximum(size * (view.across, view.down), 1).round().astype(int)
    small = cv2.resize(rgb, scaled.tolist(), interpolation=cv2.INTER_AREA)
    turn = cv2.getRotationMatrix2D((0, 0), view.turn, 1)[:, :2]
    image, shift = geometry.on_canvas(small, turn)
    back = np.linalg.inv(turn).T * (size / scaled)
    for line in (_thorough(spotter) if view.is_thorough else spotter).read_lines(image):
        for word in line.words:
            polygon, outline = (
                (np.reshape(each, (-1, 2)) - shift) @ back for each in (word.polygon, word.outline)
            )
            yield replace(word, polygon=as_polygon(polygon), outline=as_polygon(outline), chars=())


@lru_cache(maxsize=1)
def _thorough(spotter: Spotter) -> Spotter:
    parts = spotter.detector_choice, spotter.reader_choice, spotter.model
    return Spotter(
        *parts, lexicon=spotter.lexicon, correct=spotter.correct, effort="thorough", lang=spotter.lang
    )


def _by_place(seen: Sequence[Sequence[Word]], rules: Agreement) -> list[list[Word]]:
    """Each place has at most one word of each view."""
    places: list[list[Word]] = []
    for words in seen:
        iou = Overlaps.of_polygons([place[0] for place in places], words).iou
        for column, word in enumerate(words):
            if len(iou) and iou[row := iou[:, column].argmax(), column] > rules.same_place:
                places[row].append(word)
                iou[row] = 0
            else:
                places.append([word])
    return places


def _judged(words: Sequence[Word], rules: Agreement) -> _Place:
    by_text: dict[str, list[Word]] = defaultdict(list)
    for word in words:
        by_text[word.text].append(word)
    totals = {text: sum(word.score for word in own) for text, own in by_text.items() if text}
    best = max(totals, key=totals.__getitem__, default="")
    lead = totals.pop(best, 0) - max(totals.values(), default=0)
    # The first view is not distorted, so its box is the truest.
    return _Place(by_text[best][0], lead, len(by_text[best]) >= rules.votes and lead >= rules.lead)


def _without_pieces(places: list[_Place], rules: Agreement) -> list[_Place]:
    """Views may cut a text into different words. The surest cut stands, unless a rival is as sure."""
    places = sorted(places, key=lambda place: (not place.is_agreed, -place.lead))
    words = [place.word for place in places]
    overlaps = Overlaps.of_polygons(words, words)
    clashes = np.maximum(overlaps.recall, overlaps.precision) > rules.inside
    kept: dict[int, _Place] = {}
    for number, place in enumerate(places):
        rivals = [other for other in np.flatnonzero(clashes[number]).tolist() if other in kept]
        for other in rivals:
            if place.is_agreed and kept[other].lead - place.lead < rules.lead:
                kept[other] = kept[other]._replace(is_agreed=False)
        if (
            not any(kept[other].is_agreed for other in rivals)
            and not (overlaps.recall[number, rivals] > 0.8).any()
        ):
            kept[number] = place._replace(is_agreed=place.is_agreed and not rivals)
    return list(kept.values())
