"""Settle each word's script, since the network reads shapes that Latin, Cyrillic and Greek share."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from textspot.alphabet import RESEMBLING, SHARED
from textspot.recognise.net.respelling import guesses
from textspot.scene import Char, Word

# Against each script, in natural logarithms, where the rest of the image says nothing. Plain is a to z.
_PRIOR_COSTS = {"plain": 0.0, "latin": 0.7, "cyrillic": 2.0, "greek": 2.5}
# The probability of a letter that the reader did not offer.
_UNOFFERED = 1e-4
# How often a shape stands for a letter that only resembles it, and for the other case of its own.
_RESEMBLANCE, _OTHER_CASE = 0.2, 0.02
# Against a digit between two letters, which a code has and a word has not.
_INNER_DIGIT = 0.02
# Units and formulas put these into any script.
_SYMBOLS = "μΩ"
# Their capitals differ only in size.
_ONE_SHAPE = "вгджзийклмнопстхцчшщъыьэюяєκοπψ"
_PIECE = re.compile(r"[^\W_]+")

Letters = dict[str, dict[str, float]]


class Scripts:
    def __init__(self, alphabet: str) -> None:
        own = {char: _script_of(char) for char in alphabet}
        # For each script, the letters that each of the reader's shapes may be in it, and how likely each is.
        self._letters: list[Letters] = []
        for script in _PRIOR_COSTS:
            fitting = (None, script, "plain" if script == "latin" else None)
            letters = {char: {char: 1.0} for char in alphabet if own[char] in fitting}
            if script in SHARED and any(own[char] == script and char not in _SYMBOLS for char in alphabet):
                pairs = zip(*SHARED[script], strict=True)
                letters |= {shape: {letter: 1.0} for letter, shape in pairs if letter not in alphabet}
                for meant in letters.values():
                    meant |= {own.swapcase(): _OTHER_CASE for own in meant if own.lower() in _ONE_SHAPE}
                for letter, shape in zip(*RESEMBLING[script], strict=True):
                    letters.setdefault(shape, {}).setdefault(letter, _RESEMBLANCE)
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
                for span, cost, vote in reversed(pieces):
                    others = own_votes - vote
                    context = others + (everywhere - own_votes) / max(everywhere.sum(), 3) * 2
                    script = (cost + _prior_costs(context, word.text[span])).argmin()
                    chars[span] = _spelt(chars[span], self._letters[script])
                # Without a letter that only another script has, the word is not the whole truth.
                score = word.score * (1 if len(chars) == len(word.chars) else 0.5)
                text = "".join(char.text for char in chars)
                settled.append(replace(word, text=text, chars=tuple(chars), score=score))
        return settled

    def _costs(self, word: Word) -> list[tuple[slice, np.ndarray, np.ndarray]]:
        """Each run of letters and digits, how much less likely it is in each script, and its vote."""
        pieces = []
        for found in _PIECE.finditer(word.text):
            if not found[0].isdigit():
                span = slice(*found.span())
                cost = np.array([_cost(word.chars[span], letters) for letters in self._letters])
                pieces.append((span, cost, _vote(cost)))
        return pieces


def _script_of(char: str) -> str | None:
    if not char.isalpha() or char in _SYMBOLS:
        return None
    script = "plain" if char.isascii() else unicodedata.name(char, "").partition(" ")[0].lower()
    return script if script in _PRIOR_COSTS else None


def _offers(chars: Sequence[Char], letters: Letters) -> Iterator[list[tuple[str, float]]]:
    """For each character, what it may be in a script and how likely that is, best first."""
    for place, char in enumerate(chars):
        is_inner = 0 < place < len(chars) - 1 and (chars[place - 1].text + chars[place + 1].text).isalpha()
        offered: dict[str, float] = defaultdict(float)
        for shape, probability in guesses(char):
            meant = letters.get(shape, {})
            for letter, share in meant.items():
                is_rival = is_inner and letter.isdigit() and len(meant) > 1 and len(chars) > 3
                offered[letter] += probability * (_INNER_DIGIT if is_rival else share)
        yield sorted(offered.items(), key=lambda each: -each[1])


def _cost(chars: Sequence[Char], letters: Letters) -> float:
    best = (offered[0][1] if offered else 0 for offered in _offers(chars, letters))
    return -sum(math.log(max(probability, _UNOFFERED)) for probability in best)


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


def _spelt(chars: Sequence[Char], letters: Letters) -> list[Char]:
    return [
        char
        if tuple(offered) == guesses(char)
        else replace(char, text=offered[0][0], score=min(offered[0][1], 1), alternatives=tuple(offered[1:]))
        for char, offered in zip(chars, _offers(chars, letters), strict=True)
        if offered
    ]
