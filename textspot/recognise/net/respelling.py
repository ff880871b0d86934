"""What the steps that choose among a character's guesses share."""

from collections.abc import Sequence
from dataclasses import replace

from textspot.scene import Char, Word


def guesses(char: Char) -> tuple[tuple[str, float], ...]:
    """What was read and then the alternatives, each with its probability."""
    return (char.text, char.score), *char.alternatives


def respelt(word: Word, chars: Sequence[Char]) -> Word:
    text = "".join(char.text for char in chars)
    return word if text == word.text else replace(word, text=text, chars=tuple(chars))
