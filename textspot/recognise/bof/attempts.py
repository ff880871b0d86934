"""One way of reading one word: the windows judged so far, and how well they account for it."""

from dataclasses import dataclass, field

import numpy as np

from textspot import geometry
from textspot.recognise.bof.classifier import ALPHABET, NOT_A_CHARACTER
from textspot.recognise.bof.decoding import Window
from textspot.recognise.bof.windows import Slices, slice_strip
from textspot.recognise.normalising import MARGIN, TEXT_HEIGHT, Strip, deshear

# A piece of ink that is this confidently a character is not cut or joined.
CONFIDENT = 0.85
STEMS = "Il1"
# A longer stretch of a word's box without a character is lost text.
_WIDEST_GAP = 0.5 * TEXT_HEIGHT
# A letter beyond the box must be this likely to belong to the word.
_NEIGHBOUR = 0.6
_ALIKE = [
    [
        index
        for index, other in enumerate(ALPHABET)
        if other.upper() == char.upper()
        or any({char, other} <= set(homoglyphs) for homoglyphs in ("0Oo", STEMS))
    ]
    for char in ALPHABET
]


@dataclass
class Attempt:
    """One word in one orientation, and the windows judged so far."""

    polygon: np.ndarray
    slices: Slices
    judged: dict[Window, np.ndarray] = field(default_factory=dict)
    path: list[tuple[Window, int]] = field(default_factory=list)

    @classmethod
    def at(cls, polygon: np.ndarray, strip: Strip) -> "Attempt":
        return cls(polygon, slice_strip(deshear(strip)))

    @property
    def confidence(self) -> float:
        """The mean probability of the characters, whatever their case, over all the word's ink."""
        ink = self.slices.ink
        read = sum(ink[a : b + 1].sum() * _caseless(self.judged[a, b], char) for (a, b), char in self.path)
        return float(read / ink.sum())

    @property
    def fit(self) -> float:
        """The confidence, less for empty stretches: half of a word, lost in shadow, leaves the rest sure."""
        boxes, end = self.boxes, self.slices.strip.ink.shape[1] - MARGIN
        gaps = np.append(boxes[:, 0], end) - np.append(MARGIN, boxes[:, 2])
        lost = gaps[gaps > _WIDEST_GAP].sum() / (end - MARGIN)
        return self.confidence * max(1 - lost, 0) ** 0.5

    def beats(self, other: "Attempt", margin: float) -> bool:
        longest = max(len(self.path), len(other.path), 1)
        own, others = (each.fit * min(len(each.path) / longest + 0.2, 1) ** 0.5 for each in (self, other))
        return own > others + margin

    def run_through(self, part: np.ndarray) -> np.ndarray | None:
        """The box of the closely set characters that go on from those in `part`, if there are any."""
        boxes = self.boxes
        corners = self.slices.strip.from_image(part)
        start, end = corners[[0, 3], 0].mean(), corners[[1, 2], 0].mean()
        middles = boxes[:, [0, 2]].mean(1)
        inner = np.flatnonzero((middles > start) & (middles < end))
        if not len(inner):
            return None
        gaps = boxes[1:, 0] - boxes[:-1, 2]
        widest = 2 + 1.5 * (np.median(gaps[inner[:-1]]) if len(inner) > 1 else 3)
        is_letter = [
            ALPHABET[char].isalnum() and _caseless(self.judged[window], char) > _NEIGHBOUR
            for window, char in self.path
        ]
        first, last = inner[[0, -1]]
        while first > 0 and is_letter[first - 1] and gaps[first - 1] <= widest:
            first -= 1
        while last < len(gaps) and is_letter[last + 1] and gaps[last] <= widest:
            last += 1
        if last - first < len(inner):
            return None
        left, right = min(boxes[first, 0] - 1, start), max(boxes[last, 2] + 1, end)
        return geometry.portion(part, (left - start) / (end - start), (right - start) / (end - start))

    @property
    def boxes(self) -> np.ndarray:
        """Those of the characters read, in the strip."""
        return self.slices.boxes_of([window for window, _ in self.path])

    def doubtful_windows(self) -> list[Window]:
        doubtful = np.zeros(len(self.slices.piece), bool)
        for (first, last), probabilities in self.judged.items():
            doubtful[first : last + 1] = (
                _caseless(probabilities, int(probabilities[:NOT_A_CHARACTER].argmax())) < CONFIDENT
            )
        whole = set(self.judged)
        starts, ends = {first for first, _ in whole}, {last for _, last in whole}
        return [
            (first, last)
            for first, last in self.slices.windows()
            if (first, last) not in whole
            and doubtful[first : last + 1].any()
            and (doubtful[first] or first in starts)
            and (doubtful[last] or last in ends)
        ]


def _caseless(probabilities: np.ndarray, char: int) -> float:
    """The probability of a character or of one that only its neighbours can tell from it."""
    return min(1.0, float(probabilities[_ALIKE[char]].sum()))
