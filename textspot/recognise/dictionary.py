"""Words and how likely each is, searched for the one that fits a reading best."""

import gzip
import json
import re
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

# The list was counted in film subtitles. A power below 1 lifts the rarer words, which signs favour.
FLATTENING = 0.6

# The list is American. Each pair turns its spelling into the British one.
_BRITISH = (
    (
        r"(arm|behavi|col|fav|flav|harb|hon|hum|lab|neighb|parl|rum|vap)or(s|ed|ing|ful|ites?|hood)?",
        r"\1our\2",
    ),
    (r"(cent|fib|lit|theat|(?:centi|kilo|milli)?met)er(s)?", r"\1re\2"),
    (r"(defen|licen|offen)se(s)?", r"\1ce\2"),
    (r"(\w{4,})iz(e|es|ed|ing|ations?)", r"\1is\2"),
)
# Common on signs, and not in the list.
_SIGN_WORDS = "cafe com email grey jewellery online programme tv tyre tyres uk usa website wifi www"


class _Shelf(NamedTuple):
    """The words of one length, likeliest first. `letters` has a row of alphabet indices for each position."""

    costs: np.ndarray
    letters: np.ndarray


class Dictionary:
    """`counts` has words in lower case. A cost is a negative natural logarithm of a probability.

    It keeps only arrays, which take a tenth of the memory of `counts`.
    """

    def __init__(self, counts: Mapping[str, float]) -> None:
        weights = np.fromiter(counts.values(), np.float32, len(counts)) ** FLATTENING
        self._costs = -np.log(weights / weights.sum())
        self._lengths = np.fromiter(map(len, counts), np.int32, len(counts))
        self._starts = np.cumsum(self._lengths, dtype=np.int32) - self._lengths
        codes = np.frombuffer("".join(counts).encode("utf-32-le", "replace"), np.uint32)
        self._text = codes.astype(np.min_scalar_type(codes.max()))
        is_used = np.zeros(codes.max() + 1, bool)
        is_used[self._text] = True
        self._codes = np.flatnonzero(is_used)
        self.alphabet = {chr(code): index for index, code in enumerate(self._codes)}
        self._shelves: dict[int, _Shelf] = {}
        self._spellings: dict[int, np.ndarray] = {}

    def __contains__(self, word: str) -> bool:
        if not word or not self.alphabet.keys() >= set(word):
            return False
        if len(word) not in self._spellings:
            rows = np.ascontiguousarray(self._shelf(len(word)).letters.T)
            self._spellings[len(word)] = np.sort(rows.view(f"S{2 * len(word)}").ravel())
        spellings = self._spellings[len(word)]
        wanted = np.array([self.alphabet[letter] for letter in word], np.uint16).view(spellings.dtype)
        return (
            bool(spellings.take(spellings.searchsorted(wanted), mode="clip") == wanted)
            if len(spellings)
            else False
        )

    def cost(self, word: str) -> float:
        if not word or not self.alphabet.keys() >= set(word):
            return np.inf
        found = self.cheapest(np.array([self.only(letter) for letter in word]), np.inf)
        return found[0] if found else np.inf

    def only(self, letter: str) -> np.ndarray:
        """The letter costs of a position that allows nothing else."""
        costs = np.full(len(self.alphabet), np.inf, np.float32)
        costs[self.alphabet[letter]] = 0
        return costs

    def cheapest(self, letter_costs: np.ndarray, budget: float) -> tuple[float, str] | None:
        """The word whose own cost plus its letters' is least, if that is under `budget`.

        `letter_costs` has a row for each position and a column for each letter of the alphabet.
        """
        shelf = self._shelf(len(letter_costs))
        totals = shelf.costs[: shelf.costs.searchsorted(np.float32(budget))]
        words = None
        # The surest positions rule out the most words.
        for position in np.argsort((letter_costs < 6).sum(1)):
            row = shelf.letters[position]
            totals = totals + letter_costs[position].take(row[: len(totals)] if words is None else row[words])
            (kept,) = (totals < budget).nonzero()
            if not len(kept):
                return None
            totals, words = totals[kept], kept if words is None else words[kept]
        assert words is not None
        best = totals.argmin()
        return float(totals[best]), "".join(map(chr, self._codes[shelf.letters[:, words[best]]]))

    def _shelf(self, length: int) -> _Shelf:
        if length not in self._shelves:
            words = np.flatnonzero(self._lengths == length)
            words = words[np.argsort(self._costs[words], kind="stable")]
            index_of = np.zeros(self._codes[-1] + 1, np.uint16)
            index_of[self._codes] = np.arange(len(self._codes))
            letters = index_of[self._text[self._starts[words] + np.arange(length)[:, None]]]
            self._shelves[length] = _Shelf(self._costs[words], letters)
        return self._shelves[length]


@cache
def english() -> Dictionary:
    """pyspellchecker's frequency list. Its own class would take four times as long to load it."""
    package = find_spec("spellchecker")
    assert package and package.origin
    counts = json.loads(gzip.decompress((Path(package.origin).parent / "resources/en.json.gz").read_bytes()))
    common = "\n".join([word for word, count in counts.items() if count > 500])
    for american, british in _BRITISH:
        for match in re.finditer(f"^{american}$", common, re.MULTILINE):
            counts.setdefault(match.expand(british), counts[match[0]] / 2)
    for word in _SIGN_WORDS.split():
        counts.setdefault(word, 5000)
    return Dictionary(counts)
