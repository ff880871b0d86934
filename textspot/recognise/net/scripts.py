"""Settle each word's script, since the network reads shapes that Latin, Cyrillic and Greek share."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textspot.alphabet import SHARED
from textspot.recognise.net.respelling import guesses, respelt
from textspot.scene import Char, Word

# Against each script, in natural logarithms, where the rest of the image says nothing. Plain is a to z.
_PRIOR_COSTS = {"plain": 0.0, "latin": 0.7, "cyrillic": 2.0, "greek": 2.5}
# The probability of a letter that the reader did not offer.
_UNOFFERED = 1e-4
# Units and formulas put these into any script.
_SYMBOLS = "μΩ"
_PIECE = re.compile(r"[^\W_]+")


class Scripts:
    def __init__(self, alphabet: str) -> None:
        own = {char: _script_of(char) for char in alphabet}
        # For each script, the letter that each of the reader's shapes is in it.
        self._letters: list[dict[str, str]] = []
        for script in _PRIOR_COSTS:
            fitting = (None, script, "plain" if script == "latin" else None)
            letters = {char: char for char in alphabet if own[char] in fitting}
            if script in SHARED and any(own[char] == script and char not in _SYMBOLS for char in alphabet):
                pairs = zip(*SHARED[script], strict=True)
                letters |= {shape: letter for letter, shape in pairs if letter not in alphabet}
            self._letters.append(letters)

    def settle(self, lines: Sequence[Sequence[Word]]) -> list[Word]:
        """A word that several scripts can spell follows its line, or else the other lines."""
        costs = [[self._costs(word) for word in line] for line in lines]
        votes = [sum((vote for word in line for _, _, vote in word), np.zeros(4)) for line in costs]
        everywhere = sum(votes, np.zeros(4))
        settled = []
        for line, line_costs, own_votes in zip(lines, costs, votes, strict=True):
            for word, pieces in zip(line, line_costs, strict=True):
                chars = list(word.chars)
                for span, cost, vote in pieces:
                    others = own_votes - vote
                    context = others + (everywhere - own_votes) / max(everywhere.sum(), 3) * 2
                    script = (cost + _prior_costs(context, word.text[span])).argmin()
                    chars[span] = [_spelt(char, self._letters[script]) for char in chars[span]]
                settled.append(respelt(word, chars))
        return settled

    def _costs(self, word: Word) -> list[tuple[slice, np.ndarray, np.ndarray]]:
        """Each run of letters and digits, how much less likely it is in each script, and its vote."""
        pieces = []
        for found in _PIECE.finditer(word.text):
            if not found[0].isdigit():
                span = slice(*found.span())
                chars = word.chars[span]
                cost = np.array([sum(_cost(char, letters) for char in chars) for letters in self._letters])
                pieces.append((span, cost, _vote(cost)))
        return pieces


def _script_of(char: str) -> str | None:
    if not char.isalpha() or char in _SYMBOLS:
        return None
    script = "plain" if char.isascii() else unicodedata.name(char, "").partition(" ")[0].lower()
    return script if script in _PRIOR_COSTS else None


def _best(char: Char, letters: dict[str, str]) -> tuple[str, float]:
    return next(((letters[text], p) for text, p in guesses(char) if text in letters), (char.text, _UNOFFERED))


def _cost(char: Char, letters: dict[str, str]) -> float:
    return 0.0 if char.text in letters else math.log(max(char.score, _UNOFFERED) / _best(char, letters)[1])


def _vote(costs: np.ndarray) -> np.ndarray:
    """Up to 1 for the script that alone spells a word well. Plain letters are Latin too."""
    best = costs.argmin()
    rivals = np.delete(costs, [0, 1] if best == 0 else best)
    return np.eye(4)[best] * min(max(rivals.min() - costs[best] - 2, 0) / 4, 1)


def _prior_costs(votes: np.ndarray, text: str) -> np.ndarray:
    likely = np.exp(-np.array([*_PRIOR_COSTS.values()]))
    # Codes and plates are typed in Latin letters in every country.
    if not any(map(str.isdigit, text)):
        likely += 3 * (votes + np.array([votes[1], 0, 0, 0]))
    return -np.log(likely)


def _spelt(char: Char, letters: dict[str, str]) -> Char:
    text, probability = _best(char, letters)
    if text == char.text and all(letters.get(other) == other for other, _ in char.alternatives):
        return char
    others = tuple((letters[other], p) for other, p in char.alternatives if letters.get(other, text) != text)
    return replace(
        char, text=text, score=char.score if text == char.text else probability, alternatives=others
    )
