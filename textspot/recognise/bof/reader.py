"""Reading words: judge the obvious windows, try other cuts only where they fail, and vote on what is text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from textspot import geometry, stages
from textspot.protocols import LocatedWord
from textspot.recognise.bof import bag, decoding
from textspot.recognise.bof.attempts import CONFIDENT, STEMS, Attempt
from textspot.recognise.bof.classifier import ALPHABET, NOT_A_CHARACTER, CharacterClassifier
from textspot.recognise.bof.decoding import Window
from textspot.recognise.bof.windows import cut_patches
from textspot.recognise.normalising import Relighting, cut_strip
from textspot.recognise.relighting import has_shadow_at_an_end, is_uneven
from textspot.scene import Char, Word, as_polygon
from textspot.stages import Arrays

# A word is tried upside down if it is steep, or if the detector is confident of it and the reader is not.
_DOUBTFUL = 0.9
_STEEP = 0.5  # the cosine of 60°
# Text is taken to be upright by as much as this many characters' worth of confidence.
_UPRIGHT_VOTES = 1.5
# How much more confident a second attempt must be.
_TURNING_MARGIN, _INVERTING_MARGIN, _RELIGHTING_MARGIN = 0.2, 0.25, 0.08
# A word in uneven light is relit until it reads this confidently.
_SURE = 0.93
_UNREADABLE = 0.45
# In heights: how far past a word's ends its lost letters are sought.
_REACH = 1.6
_COMPLETING_MARGIN = 0.1
# The reader's vote is added to the detector's log-odds. It is bounded below, since text in another
# script reads as badly as clutter does.
_VOTE_WEIGHT, _EVEN_CONFIDENCE, _MAX_VETO = 6.0, 0.78, 1.3
# Clutter often passes for a stem or for one or two letters; each letter short of three costs this much.
_SHORT_WORD_COST = 0.7
_ALTERNATIVES = 4
# Words read together; it bounds the memory for a dense page.
_BATCH = 64


class BofReader:
    settings = (bag.VERSION,)

    def __init__(self, weights: Arrays) -> None:
        self._classifier, self._pairs = CharacterClassifier(weights), weights["pairs"]

    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        best = [Attempt.at(word.polygon, cut_strip(image, word.polygon, word.glyphs)) for word in words]
        self._read(best, _staged)
        self._relight(image, words, best)
        for relit in ("lifted", "divided"):
            words, best = self._completed(image, list(words), best, relit)
        # Without glyphs, which colour is the ink was a guess.
        guessed = [
            index
            for index, word in enumerate(words)
            if not word.glyphs and best[index].confidence < CONFIDENT
        ]
        for index, attempt in self._retry(image, words, guessed, inverted=True).items():
            if attempt.confidence > best[index].confidence + _INVERTING_MARGIN:
                best[index] = attempt
        self._turn_upright(image, words, best)
        read = (_word(word, attempt) for word, attempt in zip(words, best, strict=True))
        return [word for word in read if word]

    def _relight(self, image: np.ndarray, words: Sequence[LocatedWord], best: list[Attempt]) -> None:
        chosen = [
            index
            for index, attempt in enumerate(best)
            if attempt.fit < _SURE and is_uneven(attempt.slices.strip.intensity)
        ]
        for relit in get_args(Relighting):
            for index, attempt in self._retry(image, words, chosen, relit=relit).items():
                if attempt.beats(best[index], _RELIGHTING_MARGIN):
                    best[index] = attempt
            chosen = [index for index in chosen if best[index].fit < _SURE]

    def _completed(
        self, image: np.ndarray, words: list[LocatedWord], best: list[Attempt], relit: Relighting
    ) -> tuple[list[LocatedWord], list[Attempt]]:
        """A detector loses the letter that a shadow's edge crosses, so that a word ends there or is split."""
        wide = [replace(word, polygon=_lengthened(word.polygon)) for word in words]
        chosen = [
            index
            for index, word in enumerate(words)
            if word.glyphs and best[index].fit > _UNREADABLE and has_shadow_at_an_end(image, word.polygon)
        ]
        joined: set[int] = set()
        for index, attempt in self._retry(image, wide, chosen, relit=relit).items():
            if index in joined or (box := attempt.run_through(words[index].polygon)) is None:
                continue
            parts = [
                other
                for other, word in enumerate(words)
                if other == index or (other not in joined and _shares_a_line(box, word.polygon))
            ]
            whole = _joined(box, words[index].score, [words[part] for part in parts])
            again = list(self._retry(image, [whole], [0], relit=relit).values())
            self._relight(image, [whole], again)
            is_longer = len(again[0].path) > len(best[index].path)
            if is_longer and again[0].fit > best[index].fit - _COMPLETING_MARGIN:
                words[index], best[index] = whole, again[0]
                joined |= set(parts) - {index}
        kept = [index for index in range(len(words)) if index not in joined]
        return [words[index] for index in kept], [best[index] for index in kept]

    def _turn_upright(self, image: np.ndarray, words: Sequence[LocatedWord], best: list[Attempt]) -> None:
        """A word upside down often reads as something, so all the words vote on which way the text runs."""
        alongs = np.array([geometry.direction(word.polygon) for word in words]).reshape(-1, 2)
        doubtful = [
            index
            for index, attempt in enumerate(best)
            if alongs[index, 0] < _STEEP
            or (attempt.confidence < _DOUBTFUL and words[index].score > 0.7 and len(attempt.path) > 2)
        ]
        turned = self._retry(image, words, doubtful, turned=True)
        heading = np.array([_UPRIGHT_VOTES, 0])
        for index, attempt in enumerate(best):
            lead = attempt.confidence - (turned[index].confidence if index in turned else _DOUBTFUL)
            heading += alongs[index] * lead * len(attempt.path) * (index in turned or lead > 0)
        agreement = alongs @ heading / max(math.hypot(*heading), _UPRIGHT_VOTES)
        outvoted = [index for index in np.flatnonzero(agreement < 0).tolist() if index not in turned]
        for index, attempt in (turned | self._retry(image, words, outvoted, turned=True)).items():
            needed = best[index].confidence + _TURNING_MARGIN * agreement[index]
            if attempt.confidence > max(needed, CONFIDENT if agreement[index] > 0.5 else 0):
                best[index] = attempt

    def _retry(
        self,
        image: np.ndarray,
        words: Sequence[LocatedWord],
        chosen: list[int],
        *,
        turned: bool = False,
        inverted: bool = False,
        relit: Relighting | None = None,
    ) -> dict[int, Attempt]:
        attempts = {}
        for index in chosen:
            word = words[index]
            polygon = geometry.turned_over(word.polygon) if turned else word.polygon
            strip = cut_strip(image, polygon, word.glyphs, inverted=inverted, relit=relit)
            attempts[index] = Attempt.at(polygon, strip)
        self._read(list(attempts.values()), bag.describe)
        return attempts

    def _read(self, attempts: list[Attempt], describe: Callable[[np.ndarray], Arrays]) -> None:
        self._judge(attempts, [attempt.slices.pieces() for attempt in attempts], describe)
        for start in range(0, len(attempts), _BATCH):
            batch = attempts[start : start + _BATCH]
            self._judge(batch, [attempt.doubtful_windows() for attempt in batch], bag.describe)
        for attempt in attempts:
            windows = sorted(attempt.judged, key=lambda window: window[::-1])
            probabilities = np.array([attempt.judged[window] for window in windows])
            path = decoding.best_reading(attempt.slices, windows, probabilities, self._pairs)
            attempt.path = [(windows[index], char) for index, char in path]

    def _judge(
        self, attempts: list[Attempt], windows: list[list[Window]], describe: Callable[[np.ndarray], Arrays]
    ) -> None:
        if not any(windows):
            return
        patches, shapes = [], []
        for attempt, own in zip(attempts, windows, strict=True):
            boxes = attempt.slices.boxes_of(own)
            patches.append(cut_patches(attempt.slices.strip, boxes))
            shapes.append(attempt.slices.shapes(boxes))
        probabilities = iter(
            self._classifier.probabilities(describe(np.concatenate(patches)), np.concatenate(shapes))
        )
        for attempt, own in zip(attempts, windows, strict=True):
            attempt.judged |= {window: next(probabilities) for window in own}


def _lengthened(quad: np.ndarray) -> np.ndarray:
    length, height = geometry.size_of(quad)
    reach = _REACH * height / max(length, 1)
    return geometry.portion(quad, -reach, 1 + reach)


def _joined(box: np.ndarray, score: float, parts: list[LocatedWord]) -> LocatedWord:
    along = geometry.direction(box)
    polygon = geometry.enclose([box, *(part.polygon for part in parts)], along)
    in_order = sorted(parts, key=lambda part: part.polygon.mean(0) @ along)
    glyphs = tuple(glyph for part in in_order for glyph in part.glyphs)
    return LocatedWord(polygon.astype(np.float32), score, glyphs)


def _shares_a_line(box: np.ndarray, other: np.ndarray) -> bool:
    """Whether two boxes overlap, and mostly so across the first one's direction."""
    axes = geometry.text_axes(geometry.direction(box))
    lows, highs = (np.array([way(each @ axes.T, 0) for each in (box, other)]) for way in (np.min, np.max))
    along, across = highs.min(0) - lows.max(0)
    return bool(along > 0 and across > 0.55 * (highs - lows)[:, 1].max())


def _staged(patches: np.ndarray) -> Arrays:
    return stages.stage("descriptors", (bag.VERSION, patches), lambda: bag.describe(patches))


def _vote(attempt: Attempt) -> float:
    letters = sum(ALPHABET[char].isalnum() and ALPHABET[char] not in STEMS for _, char in attempt.path)
    vote = _VOTE_WEIGHT * (attempt.confidence - _EVEN_CONFIDENCE) - _SHORT_WORD_COST * max(3 - letters, 0)
    return max(vote, -_MAX_VETO)


def _word(located: LocatedWord, attempt: Attempt) -> Word | None:
    confidence = attempt.confidence
    # A detector that is certain, as for a cropped word, is not overruled.
    if located.score < 1 and math.log(max(located.score, 1e-6) / (1 - located.score)) + _vote(attempt) < 0:
        return None
    polygon = as_polygon(attempt.polygon)
    glyphs = located.glyphs if attempt.polygon is located.polygon else located.glyphs[::-1]
    if (confidence < _UNREADABLE and located.score < 1) or not attempt.slices.strip.ink.any():
        return Word(text="", polygon=polygon, score=located.score, glyphs=glyphs)
    quads = attempt.slices.strip.in_image(attempt.boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])
    chars = tuple(
        _char(attempt.judged[window], char, quad)
        for (window, char), quad in zip(attempt.path, quads, strict=True)
    )
    text = "".join(char.text for char in chars)
    return Word(text=text, polygon=polygon, score=confidence, chars=chars, glyphs=glyphs)


def _char(probabilities: np.ndarray, char: int, quad: np.ndarray) -> Char:
    likeliest = np.argsort(-probabilities[:NOT_A_CHARACTER], kind="stable")[: _ALTERNATIVES + 1].tolist()
    alternatives = [(ALPHABET[other], float(probabilities[other])) for other in likeliest if other != char]
    return Char(
        text=ALPHABET[char],
        polygon=as_polygon(quad),
        score=float(probabilities[char]),
        alternatives=tuple(
            alternative for alternative in alternatives[:_ALTERNATIVES] if alternative[1] > 0.001
        ),
    )
