"""Forms of registration such as `AA99AAA`, which settle O against 0 and I against 1."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from textspot.errors import UsageError
from textspot.scene import Char

_FITS = {"A": str.isalpha, "9": str.isdigit, "?": str.isalnum}
# What a letter becomes where a digit must stand, or a digit where a letter must, and how likely that is.
_COUNTERPARTS = {
    **{seen: (meant, 0.5) for seen, meant in ("O0", "0O", "I1", "1I")},
    **{seen: (meant, 0.02) for seen, meant in ("B8", "8B", "S5", "5S", "Z2", "2Z", "G6", "6G", "D0", "Q0")},
    **{seen: (meant, 0.005) for seen, meant in ("A4", "4A", "T7", "7T", "L1")},
}
# The probability that a confidently read character is a badge or the plate's edge.
_STRAY = 0.003
# A form that fits worse than this is not forced on a plate.
_LEAST_FIT = 1e-4


def parse(patterns: str | Iterable[str]) -> tuple[str, ...]:
    """Spaces, hyphens and dots are for the eye, and are dropped."""
    forms = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        form = "".join(char for char in str(pattern).upper() if char not in " -.·")
        if not form or set(form) - _FITS.keys():
            raise UsageError(
                f"the pattern {pattern!r} may hold only A (a letter), 9 (a digit) and ? (either)"
            )
        forms.append(form)
    return tuple(dict.fromkeys(forms))


def conform(chars: Sequence[Char], forms: Sequence[str]) -> tuple[float, tuple[Char, ...]]:
    """How well the best form fits (0 to 1) and the characters in that form; or 0, and them as they are."""
    best_fit, best = _LEAST_FIT, None
    for form in forms:
        if not 0 <= len(chars) - len(form) <= 2:
            continue
        for kept in combinations(range(len(chars)), len(form)):
            choices = [_as_kind(chars[index], kind) for index, kind in zip(kept, form, strict=True)]
            strays = [1 - char.score + _STRAY for index, char in enumerate(chars) if index not in kept]
            fit = math.prod(odds for odds, _ in choices) * math.prod(strays)
            if fit > best_fit:
                best_fit, best = fit, tuple(char for _, char in choices)
    return (min(best_fit, 1.0), best) if best else (0.0, tuple(chars))


def _as_kind(char: Char, kind: str) -> tuple[float, Char]:
    if _FITS[kind](char.text):
        return 1.0, char
    guesses = [
        (text, probability / max(char.score, 1e-3))
        for text, probability in char.alternatives
        if _FITS[kind](text)
    ]
    text, odds = max([*guesses, _COUNTERPARTS.get(char.text, (char.text, 0.0))], key=lambda guess: guess[1])
    return min(odds, 1.0), replace(char, text=text)
