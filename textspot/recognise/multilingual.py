"""`--lang`: the lines that a reader cannot read go to pretrained readers of other scripts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import shapely
from numpy.typing import ArrayLike

from textspot import geometry
from textspot.protocols import LocatedWord, Reader, SupportsForeign
from textspot.recognise.columns import with_columns
from textspot.recognise.net.text_lines import TextLine, text_lines
from textspot.recognise.ppocr import PpOcrReader
from textspot.scene import Word
from textspot.stages import Arrays
from textspot.writing import is_other_script


@dataclass(frozen=True)
class HandOverSettings:
    # The first reader has read a box if words with this score cover this much of it.
    sure: float = 0.8
    covered: float = 0.8
    # A box with a lower score is not worth asking about, on a line of its own.
    least_score: float = 0.3
    # A box with this score, and no word in it with half the `sure` score, may hold another script.
    suspect_score: float = 0.75
    # Characters of another script, by their summed probability, that show an image to hold such text.
    evidence: float = 0.9
    # Two words that share more of the smaller one are readings of the same text.
    max_shared: float = 0.5


class MultilingualReader:
    def __init__(self, first: Reader, models: Sequence[Arrays]) -> None:
        self._first, self._others = first, [PpOcrReader(weights) for weights in models]
        self._rules = HandOverSettings()
        self.settings = self._rules, self._others[0].settings

    def read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        # The mark says that `lang` is worth trying, and now it has been tried.
        return [replace(word, foreign=False) for word in self._read(image, words)]

    def _read(self, image: np.ndarray, words: Sequence[LocatedWord]) -> list[Word]:
        """The other readers are slow, so they get all unread lines only if the likeliest ones are theirs."""
        read = list(self._first.read(image, words))
        suspects = self._suspects(image, words, read)
        if not suspects:
            return read
        lines = list(self._unread_lines(words, read))
        is_suspect = _coverage([line.quad for line in lines], suspects) > 0.01
        second = self._second_reading(image, list(compress(lines, is_suspect)))
        if _evidence(second) < self._rules.evidence:
            return read
        return self._merged(
            read + second + self._second_reading(image, list(compress(lines, ~is_suspect))), read
        )

    def _suspects(
        self, image: np.ndarray, located: Sequence[LocatedWord], read: Sequence[Word]
    ) -> list[ArrayLike]:
        if not isinstance(self._first, SupportsForeign):
            return [word.polygon for word in located]
        foreign: list[ArrayLike] = [word.polygon for word in read if word.foreign]
        # Kana and lone characters often pass for no script, so the largest clear blank gets a quick look.
        clear = [word for word in located if word.score >= self._rules.suspect_score]
        likely = [word.polygon for word in read if word.text and word.score >= self._rules.sure / 2]
        blanks = compress(clear, _coverage([word.polygon for word in clear], likely) < 0.2)
        if blank := max(blanks, key=lambda word: np.prod(geometry.size_of(word.polygon)), default=None):
            seen = (each for reader in self._others for each in reader.symbols(image, TextLine((blank,))))
            if foreign or any(is_other_script(symbol.text) for symbol in seen):
                return [*foreign, blank.polygon]
        return foreign

    def _unread_lines(self, located: Sequence[LocatedWord], read: Sequence[Word]) -> Iterator[TextLine]:
        sure = [word.polygon for word in read if word.text and word.score >= self._rules.sure]
        is_read = _coverage([word.polygon for word in located], sure) >= self._rules.covered
        unread = with_columns(list(compress(located, ~is_read)))
        for line in text_lines([*compress(located, is_read), *unread]):
            score = max(word.score for word in line.words)
            shares = _coverage([word.polygon for word in line.words], sure)
            if shares.min() < self._rules.covered and score >= self._rules.least_score:
                # One box, since the gaps between its own may hold marks, and characters as thin as 一.
                whole = TextLine((LocatedWord(line.quad, score),))
                yield whole.turned_over() if line.along[1] < -0.9 else whole

    def _second_reading(self, image: np.ndarray, lines: Sequence[TextLine]) -> list[Word]:
        readings = [
            reader.words_of([reader.best_reading(image, line) for line in lines]) for reader in self._others
        ]
        return [word for own in zip(*readings, strict=True) for word in max(own, key=_evidence)]

    def _merged(self, words: list[Word], first: Sequence[Word]) -> list[Word]:
        """Each reader has the last word on its own scripts, and else the better score has."""
        sure = {word for word in first if word.score >= self._rules.sure}
        words = sorted(words, key=lambda w: (_evidence([w]), bool(w.text), w in sure, w.score), reverse=True)
        quads = [word.polygon for word in words]
        own, other, shares = _overlaps(quads, quads)
        # A loose box round a tight one is the same word, whichever is kept.
        clashes = np.zeros((len(words), len(words)), bool)
        clashes[own, other] = shares > self._rules.max_shared
        kept = np.zeros(len(words), bool)
        for index in range(len(words)):
            kept[index] = not (kept & (clashes[index] | clashes[:, index])).any()
        return list(compress(words, kept))


def _evidence(words: Sequence[Word]) -> float:
    return sum(char.score for word in words for char in word.chars if is_other_script(char.text))


def _coverage(quads: Sequence[ArrayLike], others: Sequence[ArrayLike]) -> np.ndarray:
    """The share of each quadrilateral that lies under others."""
    indices, _, shares = _overlaps(quads, others)
    return np.bincount(indices, shares, len(quads))


def _overlaps(quads: Sequence[ArrayLike], others: Sequence[ArrayLike]) -> tuple[np.ndarray, ...]:
    """Each pair that meet, and the share of the first. OpenCV's clipping fails on shared edges."""
    own, over = (
        shapely.convex_hull(shapely.linestrings(np.array(each).reshape(-1, 4, 2))) for each in (quads, others)
    )
    indices, touching = shapely.STRtree(over).query(own)
    shared = shapely.area(shapely.intersection(own[indices], over[touching]))
    return indices, touching, shared / np.maximum(shapely.area(own[indices]), 1e-6)
