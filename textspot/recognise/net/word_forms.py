"""Most words are all digits, all capitals or all small but for the first letter. Doubt leans that way."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from textspot.recognise.net.respelling import guesses, respelt
from textspot.scene import Char, Word

_PIECE = re.compile(r"[^\W_]{2,}")
# Most Cyrillic and some Greek capitals differ only in size, so there a mixed word is far more often an error.
_BY_SIZE = 6.0
# What the first character, and each later one, is in a usual word.
_FORMS: tuple[tuple[Callable[[str], bool], Callable[[str], bool]], ...] = (
    (str.isdigit, str.isdigit),
    (str.isupper, str.isupper),
    (str.isalpha, str.islower),
)


def in_usual_form(word: Word, oddity: float) -> Word:
    """`oddity` is how much less likely a form such as `RoW` or `2O19` is, as a natural logarithm."""
    chars = list(word.chars)
    for piece in _PIECE.finditer(word.text):
        span = slice(*piece.span())
        if not any(first(piece[0][0]) and all(map(later, piece[0][1:])) for first, later in _FORMS):
            cost, better = min(
                (_conformed(chars[span], *form) for form in _FORMS), key=lambda found: found[0]
            )
            is_long = len(piece[0]) > 3 and re.fullmatch("[\u0370-\u04ff]+", piece[0])
            chars[span] = better if cost < oddity * (_BY_SIZE if is_long else 1) else chars[span]
    return respelt(word, chars)


def _conformed(
    chars: Sequence[Char], first: Callable[[str], bool], later: Callable[[str], bool]
) -> tuple[float, list[Char]]:
    cost, conformed = 0.0, []
    for place, char in enumerate(chars):
        offered = guesses(char)
        best = next((each for each in offered if (later if place else first)(each[0])), None)
        if best is None:
            return math.inf, []
        cost += math.log(max(char.score, best[1], 1e-6) / max(best[1], 1e-6))
        conformed.append(
            replace(
                char,
                text=best[0],
                score=best[1],
                alternatives=tuple(each for each in offered if each is not best),
            )
        )
    return cost, conformed
