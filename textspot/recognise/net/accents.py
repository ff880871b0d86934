"""A line's clear accents tell its language, and the language tells which of the unclear ones are likely."""

from collections.abc import Sequence
from dataclasses import replace

from textspot.alphabet import ACCENTED, VIETNAMESE_VOWELS
from textspot.recognise.net.respelling import guesses, respelt
from textspot.scene import Char, Word

_LANGUAGES = [
    {char for char in letters if not char.isascii()}
    for letters in (*ACCENTED.values(), "".join(VIETNAMESE_VOWELS) + "đ")
]
_ALL, _COMMON = set().union(*_LANGUAGES), set(ACCENTED["western"])
# The network's odds are for text in any language, where most accented letters are this much rarer.
_RARITY = 12.0
_CLEAR = 0.9


def in_one_language(words: Sequence[Word]) -> list[Word]:
    clear = _ALL & {char.text.lower() for word in words for char in word.chars if char.score > _CLEAR}
    letters = set().union(*(language for language in _LANGUAGES if clear and clear <= language))
    if not letters:
        return list(words)
    return [respelt(word, [_likeliest(char, letters) for char in word.chars]) for word in words]


def _likeliest(char: Char, letters: set[str]) -> Char:
    def weight(text: str) -> float:
        if text.lower() in letters:
            return 1 if text.lower() in _COMMON else _RARITY
        return 1 / _RARITY if text.lower() in _ALL else 1

    offered = sorted(guesses(char), key=lambda each: -each[1] * weight(each[0]))
    text, probability = offered[0]
    if text == char.text:
        return char
    total = sum(each[1] * weight(each[0]) for each in offered)
    return replace(char, text=text, score=probability * weight(text) / total, alternatives=tuple(offered[1:]))
