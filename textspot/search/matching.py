"""Find a phrase in a stream of words, by an edit distance that knows a reader's slips (after Sellers 1980).

Costs are in units of about one wrong letter.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from textspot.alphabet import shapes_of
from textspot.errors import UsageError
from textspot.jit import njit
from textspot.recognise.dictionary import english

MAX_PHRASE = 500
# What comes before a word.
SAME_LINE, NEW_LINE, NEW_PAGE = 0, 1, 2
# What a character may be besides a letter or a digit: a mark that parts words, and nothing at all.
_MARK, _NOTHING = 0, -1
_MOST_LETTERS = 4
_HYPHEN, _NO_GAP = ord("-"), -1.0
# Letters that Unicode does not take apart, and marks that join a word.
_PLAIN = str.maketrans(
    {**dict(zip("łøđðħŧıς", "loddhtiσ", strict=True)), "æ": "ae", "œ": "oe", "'": "", "’": ""}
)
_HOMOGLYPH = 0.2
_LOOK_ALIKES = {
    _HOMOGLYPH: "o0 il1 s5 b8 z2 g6 g9 q9",
    0.6: "ce co ao ae od oq cg ef fp fr pr br hn mn uv vy it lt t7 a4 bh",
}
# A space that only one side has, a line's end within a word, and a match that is only part of a word.
_SPACE, _LINE_BREAK, _INSIDE_WORD = 0.25, 0.7, 0.9
_ALLOWANCE_PER_LETTER, _FREE_LETTERS, _MOST_ALLOWANCE = 0.24, 1.9, 3.5


class Words(NamedTuple):
    """`text` is all the words, end to end. For each: its length, its score, and what comes before it."""

    text: str
    lengths: np.ndarray
    scores: np.ndarray
    breaks: np.ndarray


@cache
def _letters(char: str) -> str:
    """Without case and accents; a mark is a space."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", char))
    # Capitals first, since it is they that look alike across scripts.
    kept = " " if bare.isspace() else shapes_of(bare.upper()).casefold().translate(_PLAIN)
    return "".join(each if unicodedata.category(each)[0] in "LNM" else " " for each in kept)


class Phrase:
    def __init__(self, text: str) -> None:
        pieces = "".join(map(_letters, text)).split()
        self._letters = "".join(pieces)
        if not self._letters:
            raise UsageError(f"there is no letter or digit in {text!r} to search for")
        if len(self._letters) > MAX_PHRASE:
            raise UsageError(f"the phrase has more than {MAX_PHRASE} letters")
        self._opens_word = np.array([not place for piece in pieces for place in range(len(piece))] + [True])
        # Another digit makes another number, so digits earn no allowance.
        letters = sum(not char.isdigit() for char in self._letters)
        self._allowance = float(
            np.clip(_ALLOWANCE_PER_LETTER * (letters - _FREE_LETTERS), 0.26, _MOST_ALLOWANCE)
        )

    def matches(self, words: Words) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first word, the last word and the score of each match. No two share a word."""
        codes = np.frombuffer(words.text.encode("utf-32-le"), np.int32)
        present = np.zeros(codes.max(initial=0) + 1, bool)
        present[codes] = True
        numbers = {" ": _MARK}
        spellings = np.full((len(present), _MOST_LETTERS), _NOTHING, np.int32)
        for code in np.flatnonzero(present).tolist():
            spelling = [
                numbers.setdefault(char, len(numbers)) for char in _letters(chr(code))[:_MOST_LETTERS]
            ]
            spellings[code, : len(spelling)] = spelling
        costs = np.array([[_substitution(char, wanted) for wanted in self._letters] for char in numbers])
        # Scripts without spaces may begin a word anywhere.
        is_unspaced = np.array(
            [unicodedata.east_asian_width(char) == "W" or "\u0e00" <= char < "\u0f00" for char in numbers]
        )
        stream = _stream(codes, words.lengths, words.breaks, spellings, is_unspaced)
        found = _matches(*stream, words.scores, costs, self._opens_word, self._allowance)
        firsts, lasts, distances = np.array(found[1:]).reshape(-1, 3).T
        firsts, lasts, kept = firsts.astype(int), lasts.astype(int), np.ones(len(firsts), bool)
        # A slip seldom turns one real word into another: HOSTEL is no misreading of POSTAL.
        if len(respelt := np.flatnonzero((distances > 0.5) & (firsts == lasts))) and _is_english(
            self._letters
        ):
            ends = words.lengths.cumsum()[lasts[respelt]]
            spans = zip((ends - words.lengths[lasts[respelt]]).tolist(), ends.tolist(), strict=True)
            kept[respelt] = [not _is_english(words.text[start:end]) for start, end in spans]
        return firsts[kept], lasts[kept], 1 - distances[kept] / (1 + len(self._letters) / 2)


@lru_cache(maxsize=100_000)
def _is_english(text: str) -> bool:
    return "".join(map(_letters, text)).strip() in english()


@cache
def _substitution(read: str, wanted: str) -> float:
    if read == wanted:
        return 0.0
    alike = (
        cost
        for cost, groups in _LOOK_ALIKES.items()
        for group in groups.split()
        if {read, wanted} <= set(group)
    )
    return next(alike, 1.0)


@njit(nogil=True)
def _stream(
    codes: np.ndarray, lengths: np.ndarray, breaks: np.ndarray, spellings: np.ndarray, is_unspaced: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each letter, its word, and the cost of the gap before it to a phrase that has none there."""
    most = _MOST_LETTERS * len(codes) + 1
    letters, owners, gaps = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.float32)
    count, end, gap, is_hyphenated = 0, 0, 0.0, False
    for word in range(len(lengths)):
        if breaks[word] == NEW_PAGE:
            gap = np.inf
        elif not is_hyphenated:
            gap = max(gap, _LINE_BREAK if breaks[word] == NEW_LINE else _SPACE)
        end += lengths[word]
        for code in codes[end - lengths[word] : end]:
            is_hyphenated = code == _HYPHEN
            for place in range(_MOST_LETTERS):
                letter = spellings[code, place]
                if letter == _NOTHING:
                    break
                if letter == _MARK:
                    gap = max(gap, _SPACE / 4)
                    continue
                letters[count], owners[count] = letter, word
                gaps[count] = 0.0 if is_unspaced[letter] and gap < np.inf else gap
                count, gap = count + 1, 0.0 if is_unspaced[letter] else _NO_GAP
    gaps[count] = np.inf
    return letters[:count], owners[:count], gaps[: count + 1]


@njit(nogil=True)
def _matches(
    letters: np.ndarray,
    owners: np.ndarray,
    gaps: np.ndarray,
    scores: np.ndarray,
    costs: np.ndarray,
    opens_word: np.ndarray,
    allowance: float,
) -> list[tuple[int, int, float]]:
    """`distances[j]` is the least cost of the phrase's first j letters up to here, from word `starts[j]`.

    Only the first `active` are within the allowance (Ukkonen 1985). The first match is a placeholder.
    """
    size = costs.shape[1]
    distances: Any = np.zeros(size + 1)
    starts: Any = np.zeros(size + 1, np.int64)
    found, active, inside, inside_start = [(-1, -1, 0.0)], 1, np.inf, 0
    for index, letter in enumerate(letters):
        word, gap = owners[index], gaps[index]
        # The surer the reader was of a word, the less likely is a slip in it.
        slip = 0.5 + scores[word] ** 2
        part_of_word = _INSIDE_WORD + slip / 2
        if gap != _NO_GAP:
            active = 1 if gap == np.inf else min(active, size)
            distances[0], starts[0], j = 0.0, word, 1
            while j < active or (j < size and j * slip <= allowance):
                carried = distances[j] + (0.0 if opens_word[j] else gap) if j < active else np.inf
                distances[j], starts[j] = min(carried, j * slip), starts[j] if carried < j * slip else word
                j += 1
            active = j

        diagonal, diagonal_start = distances[0], starts[0]
        distances[0] = min(distances[0] + slip, part_of_word)
        j = reached = 1
        while j <= size and (j <= active or j == reached):
            cost, start = costs[letter, j - 1], diagonal_start
            cost = diagonal + (cost * slip if cost > _HOMOGLYPH else cost)
            cost += _SPACE if j > 1 and opens_word[j - 1] and gap == _NO_GAP else 0.0
            diagonal, diagonal_start = distances[j] if j < active else np.inf, starts[j]
            if diagonal + slip < cost:  # a letter too many
                cost, start = diagonal + slip, diagonal_start
            if distances[j - 1] + slip < cost:  # a letter missed
                cost, start = distances[j - 1] + slip, starts[j - 1]
            distances[j], starts[j] = cost, start
            j += 1
            reached = j if cost <= allowance else reached
        active = reached

        is_end = gaps[index + 1] != _NO_GAP
        if active > size:
            cost = distances[size] + (0.0 if is_end else part_of_word)
            if cost < inside:
                inside, inside_start = cost, starts[size]
        if is_end:
            if inside <= allowance:
                # Of equal spellings, the surer reading comes first.
                _keep(found, (inside_start, np.int64(word), inside + 0.1 * (1 - scores[word])))
            inside = np.inf
    return found


@njit(nogil=True)
def _keep(found: list[tuple[int, int, float]], match: Any) -> None:
    """Of two matches that share a word, only the better."""
    if found[-1][1] < match[0]:
        found.append(match)
    elif match[2] < found[-1][2] and found[-2][1] < match[0]:
        found[-1] = match
