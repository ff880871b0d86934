"""Dictionary correction (after Diaz-Escobar 2019, §7.2).

The thesis ranks words by edit distance and then by frequency. Here both are probabilities: an edit costs
what the reader's doubt about that character says, and "a word that is not in the dictionary" competes too.
Costs are negative natural logarithms.
"""

import math
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from textspot import geometry
from textspot.recognise import homoglyphs
from textspot.recognise.dictionary import Dictionary, english
from textspot.scene import Char, Word, as_polygon


@dataclass(frozen=True)
class Settings:
    # A word whose characters all have this probability stays as it is, but for homoglyphs such as 0 and O.
    sure: float = 0.9
    # A word outside the dictionary costs this, plus so much a letter. Lower keeps more names.
    unknown: float = 5.5
    unknown_letter: float = 2.0
    # What a reading gains by being in the dictionary, against a more frequent word.
    known: float = 3.0
    # Weighs the reader's probabilities against the dictionary's.
    trust: float = 1.4
    homoglyph: float = 1.5
    # Dropping a character, beyond the odds that it is right; adding one; reading two as one or one as two.
    drop: float = 5.5
    insert: float = 6.0
    regroup: float = 3.0
    # A gap this much wider than the others, in heights; adding a letter there; parting the word there.
    hole: float = 0.15
    fill: float = 3.0
    split: float = 0.0
    # An image is in another language if more than this share of its words with this score are not English.
    most_unknown: float = 0.4
    clear: float = 0.8
    # Added to the log odds of a word that was read as the dictionary has it, and of one that it lacks.
    confirmed: float = 0.8
    unconfirmed: float = -1.0


_PIECE = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_LATIN_WORD = re.compile("[A-Za-zÀ-ɏḀ-ỿ]{4,}")
_PLAIN_WORD = re.compile(r"\W*([A-Za-z]{3,})\W*")
_ADDRESS_OR_PRICE = re.compile(r"[@$£€¥%#_]|www|://|\w\.\w", re.IGNORECASE)
_QUANTITY = re.compile(
    r"\d+(st|nd|rd|th|[ap]m|[cmk]?[glm]|ft|in|oz|lbs?|mph|hrs?|mins?|[kmgt]b|s)", re.IGNORECASE
)
_REGROUPED = {"rn": "m", "m": "rn", "vv": "w", "cl": "d", "ii": "u", "ri": "n", "li": "h"}
# Their capitals differ only in size, so they say little about a word's case.
_CASELESS = set("cosuvwxzCOSUVWXZ")
_LONGEST = 30


class _Slot(NamedTuple):
    """A position in a corrected word: what was read there, and the cost of each letter."""

    char: Char
    costs: np.ndarray


class Corrector:
    """Corrects against `lexicon` (words in lower case), or against the built-in English list."""

    def __init__(self, lexicon: Sequence[str] | None = None, settings: Settings | None = None) -> None:
        self.lexicon = lexicon
        self.settings = settings or Settings()
        self._loaded: Dictionary | None = None
        self._loading = threading.Lock()

    @property
    def dictionary(self) -> Dictionary:
        with self._loading:
            if self._loaded is None:
                self._loaded = Dictionary(dict.fromkeys(self.lexicon, 1)) if self.lexicon else english()
            return self._loaded

    def correct_all(self, words: Sequence[Word]) -> list[Word]:
        """An image's words. The English list leaves them all alone if the clear ones are not English."""
        if not self.lexicon and self._is_another_language(words):
            return list(words)
        return [self._rescored(each) for word in words for each in self.correct(word)]

    def _rescored(self, word: Word) -> Word:
        """A misreading is seldom a word, so the dictionary is evidence about a reader's probability."""
        plain = _PLAIN_WORD.fullmatch(word.text)
        if not plain or not word.chars or word.text != (word.raw or word.text):
            return word
        is_known = plain[1].lower() in self.dictionary
        # A lexicon is seldom all that an image may say.
        ratio = math.exp(
            self.settings.confirmed if is_known else 0 if self.lexicon else self.settings.unconfirmed
        )
        return replace(word, score=ratio * word.score / (ratio * word.score + 1 - word.score))

    def _is_another_language(self, words: Sequence[Word]) -> bool:
        clear = [
            piece.lower()
            for word in words
            if word.score > self.settings.clear
            for piece in _PIECE.findall(word.text)
            if _LATIN_WORD.fullmatch(piece)
        ]
        unknown = sum(not piece.isascii() or piece not in self.dictionary for piece in clear)
        return unknown > self.settings.most_unknown * len(clear) + 0.5

    def correct(self, word: Word) -> list[Word]:
        """The word, corrected or as it is; or several, if they were run together."""
        if not word.text or _ADDRESS_OR_PRICE.search(word.text):
            return [word]
        chars = list(word.each_char())
        for piece in reversed(list(_PIECE.finditer(word.text))):
            read = chars[piece.start() : piece.end()]
            if not self._is_doubtful(read):
                continue
            cost, better = self._best(read)
            if cut := self._cut(read, cost):
                return [part for half in _halves(word, piece.start() + cut) for part in self.correct(half)]
            chars[piece.start() : piece.end()] = better
        if _text(chars) == word.text:
            return [word]
        corrected = tuple(chars) if word.chars else ()
        return [replace(word, text=_text(chars), raw=word.raw or word.text, chars=corrected)]

    def _is_doubtful(self, chars: list[Char]) -> bool:
        text = _text(chars)
        digits = sum(char.isdigit() for char in text)
        is_code = digits and (2 * digits > len(text) or len(text) < 3 or _QUANTITY.fullmatch(text))
        if is_code or not 2 <= len(text) <= _LONGEST:
            return False
        return any(map(self._is_unsure, chars)) or bool(homoglyphs.misplaced(text) or self._hole(chars))

    def _is_unsure(self, char: Char) -> bool:
        other_case = sum(
            probability
            for alternative, probability in char.alternatives
            if alternative == char.text.swapcase()
        )
        return char.score + other_case < self.settings.sure

    def _cost(self, text: str) -> float:
        unknown = self.settings.unknown + self.settings.unknown_letter * len(text)
        return min(self.dictionary.cost(text.lower()) - self.settings.known, unknown)

    def _best(self, chars: list[Char]) -> tuple[float, list[Char]]:
        text = _text(chars)
        budget = self._cost(text) - 1e-3
        is_foreign = self.lexicon is None and not text.isascii()
        if is_foreign:
            return budget, chars
        # With a digit that is surely there, it is a code unless its homoglyphs alone make it a word.
        homoglyphs_only = any(char.text.isdigit() and not self._is_unsure(char) for char in chars)
        odd, may_change = homoglyphs.misplaced(text), not homoglyphs_only and any(map(self._is_unsure, chars))
        slots = [
            _Slot(char, self._letter_costs(char, may_change, index in odd))
            for index, char in enumerate(chars)
        ]
        best = chars
        reshaped = () if homoglyphs_only or text[-1].isdigit() else self._reshaped(slots)
        for penalty, variant in [(0.0, slots), *reshaped]:
            costs = np.array([slot.costs for slot in variant])
            if found := self.dictionary.cheapest(costs, budget - penalty):
                budget, best = found[0] + penalty, _respelt([slot.char for slot in variant], found[1])
        return budget, best

    def _letter_costs(self, char: Char, may_change: bool, may_be_homoglyph: bool) -> np.ndarray:
        alphabet = self.dictionary.alphabet
        probabilities = np.zeros(len(alphabet), np.float32)
        own = max(char.score, 1e-3)
        if may_change:
            likely, rest = homoglyphs.probabilities(char)
            own = max(own, sum(likely.get(case, 0) for case in {char.text, char.text.swapcase()}))
            probabilities += 0 if char.text.isdigit() else rest / 26
            for letter, probability in likely.items():
                if letter.lower() in alphabet:
                    probabilities[alphabet[letter.lower()]] += probability
        with np.errstate(divide="ignore"):
            costs = self.settings.trust * np.maximum(np.log(own) - np.log(probabilities), 0).astype(
                np.float32
            )
        for homoglyph in homoglyphs.homoglyphs(char.text).lower() if may_change or may_be_homoglyph else "":
            if homoglyph in alphabet:
                costs[alphabet[homoglyph]] = min(costs[alphabet[homoglyph]], self.settings.homoglyph)
        if char.text.lower() in alphabet:
            costs[alphabet[char.text.lower()]] = 0
        return costs

    def _reshaped(self, slots: list[_Slot]) -> Iterator[tuple[float, list[_Slot]]]:
        """The word with one character fewer or more, and the cost of that."""
        settings, alphabet = self.settings, self.dictionary.alphabet
        unsure = [self._is_unsure(slot.char) for slot in slots]
        if len(slots) < 3:
            return
        hole = self._hole([slot.char for slot in slots])
        for index, (char, _) in enumerate(slots):
            if unsure[index] and not char.text.isdigit():
                odds = math.log(max(char.score, 0.5) / (1 - max(char.score, 0.5)))
                yield settings.drop + settings.trust * odds, slots[:index] + slots[index + 1 :]
        anything = np.zeros(len(alphabet), np.float32)
        for index in range(len(slots) + 1) if any(unsure) else [hole] if hole else []:
            beside = slots[max(index - 1, 0)].char
            place = (1, 1.5) if index else (-0.5, 0)
            added = Char(text="", polygon=as_polygon(geometry.portion(beside.polygon, *place)), score=0)
            cost = settings.fill if index == hole else settings.insert
            yield cost, [*slots[:index], _Slot(added, anything), *slots[index:]]
        text = "".join(slot.char.text.lower()[0] for slot in slots)
        for seen, meant in _REGROUPED.items():
            for match in re.finditer(seen, text):
                start, end = match.span()
                if any(unsure[start:end]) and set(meant) <= alphabet.keys():
                    whole = _joined([slot.char for slot in slots[start:end]], meant)
                    fixed = [_Slot(char, self.dictionary.only(char.text)) for char in whole.each_char()]
                    yield settings.regroup, slots[:start] + fixed + slots[end:]

    def _cut(self, chars: list[Char], cost: float) -> int | None:
        """Where two dictionary words meet, if that is at a hole and they are likelier than one."""
        cut = self._hole(chars)
        if cut is None or min(cut, len(chars) - cut) < 2:
            return None
        total = self.settings.split
        for half in (chars[:cut], chars[cut:]):
            half_cost, better = self._best(half)
            own_cost = self.dictionary.cost(_text(better).lower())
            total += max(half_cost, own_cost)
        return cut if total < cost else None

    def _hole(self, chars: Sequence[Char]) -> int | None:
        """The character after a gap so wide that a letter or a space may have been missed."""
        if len(chars) < 4:
            return None
        corners = np.array([char.polygon for char in chars])
        along = corners @ geometry.direction(corners.sum(0))
        gaps = along[1:].min(1) - along[:-1].max(1)
        is_wide = gaps.max() - np.median(gaps) > self.settings.hole * geometry.size_of(corners.mean(0))[1]
        return int(gaps.argmax()) + 1 if is_wide else None


def _text(chars: Sequence[Char]) -> str:
    return "".join(char.text for char in chars)


def _respelt(chars: list[Char], spelling: str) -> list[Char]:
    """Characters that stay keep their case, and the others take the word's."""
    stays = [char.text.lower() == letter for char, letter in zip(chars, spelling, strict=True)]
    later = [char.text for char, kept in zip(chars[1:], stays[1:], strict=True) if kept]
    votes = sum((1 if text.isupper() else -1) * (0.3 if text in _CASELESS else 1) for text in later)
    in_capitals = votes > 0 or (votes == 0 and _text(chars).isupper())
    first = chars[0].text
    # A first `l` that turns out to be an `i` was a capital, and the other way round.
    is_tall = first.isupper() or first.isdigit() or (first, spelling[0]) == ("l", "i")
    is_titled = is_tall and not (first in "I1" and spelling[0] == "l")
    return [
        char
        if kept
        else replace(char, text=letter.upper() if in_capitals or (is_titled and not index) else letter)
        for index, (char, letter, kept) in enumerate(zip(chars, spelling, stays, strict=True))
    ]


def _joined(chars: Sequence[Char], text: str) -> Word:
    corners = np.array([char.polygon for char in chars])
    polygon = geometry.enclose(corners, geometry.direction(corners.sum(0)))
    score = float(np.mean([char.score for char in chars]))
    return Word(text=text, raw=text, polygon=as_polygon(polygon), score=score, chars=tuple(chars))


def _halves(word: Word, cut: int) -> list[Word]:
    has_glyph_each = len(word.glyphs) == len(word.chars)
    return [
        replace(
            _joined(word.chars[part], word.text[part]),
            score=word.score,
            glyphs=word.glyphs[part] if has_glyph_each else (),
        )
        for part in (slice(cut), slice(cut, None))
    ]
