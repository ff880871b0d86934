"""What a character may really be, given how a reader saw it."""

from collections import defaultdict

from textspot.scene import Char

# Drawn alike in many fonts, so that only the context tells them apart.
TWINS = ("0Oo", "1Il")
# Alike when small, blurred or partly hidden.
_COUSINS = (
    "0ODQ 0oec 1Ilitj 1ILTJ7 2Zz 3B8 3E 4A 5Ss 6Gb 8BS 9gq CGO EFB FPT HNM KXR PRB UVY UJ UO VW "
    "aoes hbnk mnw nuar ft rt vyu vwx pq dq"
)


def _neighbours(groups: list[str]) -> dict[str, str]:
    return {
        char: "".join(sorted({other for group in groups if char in group for other in group} - {char}))
        for char in "".join(groups)
    }


_TWINS = _neighbours(list(TWINS))
_LOOKALIKES = _neighbours([*TWINS, *_COUSINS.split()])


def twins(char: str) -> str:
    return _TWINS.get(char, "")


def lookalikes(char: str) -> str:
    return _LOOKALIKES.get(char, "")


def chances(char: Char) -> tuple[dict[str, float], float]:
    """The probability of each likely character, and what is left for all the others.

    Most of the doubt that the reader gave to no rival goes to look-alikes.
    """
    likely = defaultdict(float, char.rivals)
    likely[char.text] += char.score
    doubt = max(0.0, 1 - sum(likely.values()))
    similar = lookalikes(char.text)
    for other in similar:
        likely[other] += 0.6 * doubt / len(similar)
    return likely, 0.4 * doubt if similar else doubt
