"""Reading words: judge the obvious windows, try other cuts only where they fail, and vote on what is text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from textspot import geometry, stages
from textspot.protocols import LocatedWord
from textspot.recognise.bof import bag, decoding
from textspot.recognise.bof.classifier import ALPHABET, NOT_A_CHARACTER, CharacterClassifier
from textspot.recognise.bof.decoding import Window
from textspot.recognise.bof.windows import Slices, cut_patches, slice_strip
from textspot.recognise.normalising import cut_strip, deshear
from textspot.scene import Char, Word, as_polygon
from textspot.stages import Arrays

# A piece of ink that is this surely a character is not cut or joined.
SURE = 0.85
# A word read with less confidence is tried upside down, if the detector is sure of it or it is steep.
_DOUBTFUL = 0.55
_STEEP = 60
_TURNING_MARGIN = 0.15
_UNREADABLE = 0.2
# The reader's confidence above or below even counts this much against the detector's log-odds.
VOTE_WEIGHT = 6.0
EVEN_CONFIDENCE = 0.62
_RIVALS = 4
# Words read together; it bounds the memory for a dense page.
_BATCH = 64


@dataclass
class _Attempt:
    """One word in one orientation, and the windows judged so far."""

    polygon: np.ndarray
    slices: Slices
    judged: dict[Window, np.ndarray] = field(default_factory=dict)
    path: list[tuple[Window, int]] = field(default_factory=list)

    @property
    def confidence(self) -> float:
        """The mean chance of the characters, whatever their case, over all the word's ink."""
        ink = self.slices.ink
        read = sum(ink[a : b + 1].sum() * _caseless(self.judged[a, b], char) for (a, b), char in self.path)
        return float(read / ink.sum())

    def doubtful_windows(self) -> list[Window]:
        doubtful = np.zeros(len(self.slices.piece), bool)
        for (first, last), chances in self.judged.items():
            doubtful[first : last + 1] = _caseless(chances, int(chances[:NOT_A_CHARACTER].argmax())) < SURE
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


class BofReader:
    def __init__(self, weights: Arrays) -> None:
        self._classifier, self._pairs = CharacterClassifier(weights), weights["pairs"]

    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        upright = [_attempt(image, word, word.polygon) for word in words]
        self._read(upright, _staged)
        retried = [index for index, word in enumerate(words) if _worth_turning(word, upright[index])]
        turned = [
            _attempt(image, words[index], geometry.turned_over(words[index].polygon)) for index in retried
        ]
        self._read(turned, bag.describe)
        best = list(upright)
        for index, attempt in zip(retried, turned, strict=True):
            margin = 0 if _steep(attempt.polygon) else _TURNING_MARGIN
            if attempt.confidence > max(upright[index].confidence + margin, _DOUBTFUL):
                best[index] = attempt
        read = (_word(word, attempt) for word, attempt in zip(words, best, strict=True))
        return [word for word in read if word]

    def _read(self, attempts: list[_Attempt], describe: Callable[[np.ndarray], Arrays]) -> None:
        self._judge(attempts, [attempt.slices.pieces() for attempt in attempts], describe)
        for start in range(0, len(attempts), _BATCH):
            batch = attempts[start : start + _BATCH]
            self._judge(batch, [attempt.doubtful_windows() for attempt in batch], bag.describe)
        for attempt in attempts:
            windows = sorted(attempt.judged, key=lambda window: window[::-1])
            chances = np.array([attempt.judged[window] for window in windows])
            path = decoding.best_reading(attempt.slices, windows, chances, self._pairs)
            attempt.path = [(windows[index], char) for index, char in path]

    def _judge(
        self, attempts: list[_Attempt], windows: list[list[Window]], describe: Callable[[np.ndarray], Arrays]
    ) -> None:
        if not any(windows):
            return
        patches, shapes = [], []
        for attempt, own in zip(attempts, windows, strict=True):
            boxes = attempt.slices.boxes_of(own)
            patches.append(cut_patches(attempt.slices.strip, boxes))
            shapes.append(attempt.slices.shapes(boxes))
        chances = iter(self._classifier.chances(describe(np.concatenate(patches)), np.concatenate(shapes)))
        for attempt, own in zip(attempts, windows, strict=True):
            attempt.judged |= {window: next(chances) for window in own}


def _attempt(image: np.ndarray, word: LocatedWord, polygon: np.ndarray) -> _Attempt:
    return _Attempt(polygon, slice_strip(deshear(cut_strip(image, polygon, word.glyphs))))


def _staged(patches: np.ndarray) -> Arrays:
    return stages.stage("descriptors", (bag.VERSION, patches), lambda: bag.describe(patches))


def _caseless(chances: np.ndarray, char: int) -> float:
    alike = {"0": "0Oo", "O": "0Oo", "1": "1Il", "I": "1Iil", "L": "Ll"}.get(ALPHABET[char].upper())
    alike = "1Il" if ALPHABET[char] == "l" else alike or {ALPHABET[char].upper(), ALPHABET[char].lower()}
    return min(1.0, float(sum(chances[ALPHABET.index(other)] for other in alike)))


def _steep(polygon: np.ndarray) -> bool:
    return abs(geometry.angle_of(polygon)) > _STEEP


def _worth_turning(word: LocatedWord, attempt: _Attempt) -> bool:
    if _steep(word.polygon):
        return True
    return attempt.confidence < _DOUBTFUL and word.score > 0.7 and len(attempt.path) > 2


def _word(located: LocatedWord, attempt: _Attempt) -> Word | None:
    confidence = attempt.confidence
    # A detector that is certain, as for a cropped word, is not overruled.
    if located.score < 1:
        evidence = VOTE_WEIGHT * (confidence - EVEN_CONFIDENCE)
        if math.log(max(located.score, 1e-6) / (1 - located.score)) + evidence < 0:
            return None
    polygon = as_polygon(attempt.polygon)
    glyphs = located.glyphs if attempt.polygon is located.polygon else located.glyphs[::-1]
    if (confidence < _UNREADABLE and len(attempt.path) > 1) or not attempt.slices.strip.ink.any():
        return Word(text="", polygon=polygon, score=located.score, glyphs=glyphs)
    boxes = attempt.slices.boxes_of([window for window, _ in attempt.path])
    quads = attempt.slices.strip.in_image(boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])
    chars = tuple(
        _char(attempt.judged[window], char, quad)
        for (window, char), quad in zip(attempt.path, quads, strict=True)
    )
    text = "".join(char.text for char in chars)
    return Word(text=text, polygon=polygon, score=confidence, chars=chars, glyphs=glyphs)


def _char(chances: np.ndarray, char: int, quad: np.ndarray) -> Char:
    likeliest = np.argsort(-chances[:NOT_A_CHARACTER], kind="stable")[: _RIVALS + 1].tolist()
    rivals = [(ALPHABET[other], float(chances[other])) for other in likeliest if other != char]
    return Char(
        text=ALPHABET[char],
        polygon=as_polygon(quad),
        score=float(chances[char]),
        rivals=tuple(rival for rival in rivals[:_RIVALS] if rival[1] > 0.001),
    )
