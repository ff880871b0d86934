"""How scripts are written: with spaces or without, and from the left or from the right."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# Chinese characters, kana, their punctuation and the full-width forms.
_UNSPACED = "\u2e80-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"
_NEEDLESS_SPACE = re.compile(f"(?<=[{_UNSPACED}]) | (?=[{_UNSPACED}])")
# Unicode's bidirectional classes, as left to right, right to left and number. The rest are neutral.
_DIRECTIONS = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N"}


def joined(words: Iterable[str]) -> str:
    """The text of a line. Chinese and Japanese take no spaces."""
    return _NEEDLESS_SPACE.sub("", " ".join(filter(None, words)))


def is_other_script(text: str) -> bool:
    """Whether it has a letter that is not Latin, Greek or Cyrillic."""
    return any(char.isalpha() and char > "\u052f" and not "\u1d00" <= char < "\u2e80" for char in text)


def has_leftward_letters(text: str) -> bool:
    return "R" in _directions(text)


def logical_order(pieces: Sequence[str], *, within_word: bool = False) -> list[int]:
    """The order in which to read a line's words, or a word's characters, given as they lie from the left.

    It undoes Unicode's bidirectional algorithm (UAX #9) for text without embeddings, taking the direction
    of most of the letters for that of the whole.
    """
    order = list(range(len(pieces)))
    letters = _directions("".join(pieces))
    if "R" not in letters:
        return order
    kinds = "".join(min(_directions(piece) + ".", key="RLN.".index) for piece in pieces)
    # Digits run from the left in any script, but one number follows another as words do.
    number = r"N(?:\.?N)*" if within_word else "N"
    is_leftwards = letters.count("R") >= letters.count("L")
    for run in re.finditer(".+" if is_leftwards else r"R(?:[^L]*R)?", kinds):
        for inner in re.compile(rf"L(?:[^R]*[LN])?|{number}").finditer(kinds, *run.span()):
            order[inner.start() : inner.end()] = reversed(order[inner.start() : inner.end()])
        order[run.start() : run.end()] = reversed(order[run.start() : run.end()])
    return order


def _directions(text: str) -> str:
    return "".join(_DIRECTIONS.get(unicodedata.bidirectional(char), "") for char in text)
