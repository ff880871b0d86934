"""What a character may really be, given how a reader saw it."""

import re
from collections import defaultdict

from textspot.scene import Char

# Drawn alike in many fonts, so that only the context tells them apart.
HOMOGLYPHS = ("0Oo", "1Il")
# Alike when small, blurred or partly hidden.
_CONFUSABLE_GROUPS = (
    "0ODQ 0oec 1Ilitj 1ILTJ7 2Zz 3B8 3E 4A 5Ss 6Gb 8BS 9gq CGO EFB FPT HNM KXR PRB UVY UJ UO VW "
    "aoes hbnk mnw nuar ft rt vyu vwx pq dq"
)
_MISPLACED = re.compile(
    r"""[01]+(?=[^\W\d])                               # digits before a letter
      | (?<=[a-z])I(?![A-Z])                           # I among small letters
      | (?<=[A-Z]{2})l(?![a-z]) | (?<![a-z])l(?=[A-Z]) # l among capitals
      | ^l(?=[dfmnrst])                                # l before a consonant""",
    re.VERBOSE,
)


def _neighbours(groups: list[str]) -> dict[str, str]:
    return {
        char: "".join(sorted({other for group in groups if char in group for other in group} - {char}))
        for char in "".join(groups)
    }


_HOMOGLYPHS = _neighbours(list(HOMOGLYPHS))
_CONFUSABLES = _neighbours([*HOMOGLYPHS, *_CONFUSABLE_GROUPS.split()])


def homoglyphs(char: str) -> str:
    return _HOMOGLYPHS.get(char, "")


def misplaced(text: str) -> set[int]:
    """Where a homoglyph does not fit among its neighbours: `0PEN`, `EXlT`, `heIp`; but not `PART1`."""
    return {index for match in _MISPLACED.finditer(text) for index in range(*match.span())}


def confusables(char: str) -> str:
    return _CONFUSABLES.get(char, "")


def probabilities(char: Char) -> tuple[dict[str, float], float]:
    """The probability of each likely character, and what is left for all the others.

    Most of the doubt that the reader gave to no alternative goes to look-alikes.
    """
    likely = defaultdict(float, char.alternatives)
    likely[char.text] += char.score
    doubt = max(0.0, 1 - sum(likely.values()))
    similar = confusables(char.text)
    for other in similar:
        likely[other] += 0.6 * doubt / len(similar)
    return likely, 0.4 * doubt if similar else doubt
