"""What a place on screen said over time, from readings that are each a little wrong.

Costs are negative natural logarithms of probabilities.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Editop, Levenshtein

from textspot import geometry
from textspot.geometry import Polygon
from textspot.recognise.homoglyphs import homoglyphs

# The cost of saying that the text changed. Two confident samples with another digit outweigh it.
CHANGE = 7.0
# The most that one character can count against a text. Digits change far more often than letters.
DIGIT, LETTER = 4.0, 2.0
# A character that a reading lacks, and a whole stretch of them: detectors miss words, and things hide them.
MISSED, STRETCH = 0.7, 1.2
# A space, a mark, a homoglyph, or a letter's case.
SLIGHT = 0.2
# The least that a reading of still text counts against another text, if both are sure where they differ:
# three samples make a new caption, or five between two others. It counts less if it only lacks something or
# has one character more, and the rest is where it was: a word may be hidden, and a speck pass for a mark.
CLEAR, CLEAR_IN_PLACE = 3.4, 1.6
SURE = 0.9
_SAME_SHAPE = ["cC", "kK", "pP", "sS", "uU", "vV", "wW", "xX", "zZ", "'’‘`", '"“”', "-–—"]
# On something that moves, a new reading is more often a better view than new text.
MOVING_CHANGE = 6 * CHANGE


@dataclass
class Observation:
    """Samples that read the same. `count` is in fifths of a second, and the other figures are means."""

    text: str
    confidences: np.ndarray
    score: float
    count: float
    start: float
    end: float
    polygon: Polygon
    # Of the text where it was largest, which is where `polygon` lies. Far text is misread.
    height: float
    # Whether it is known to say the same as the observation before it.
    is_tied: bool = False

    def absorb(self, other: "Observation") -> None:
        share = other.count / (self.count + other.count)
        self.confidences = self.confidences + share * (other.confidences - self.confidences)
        self.score += share * (other.score - self.score)
        self.count += other.count
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        if other.height > 1.1 * self.height:
            self.polygon, self.height = other.polygon, other.height


def mismatch(observation: Observation, text: str) -> float:
    """The cost of one of the observation's readings, if the screen said `text`."""
    cost = 0.0
    for kind, start, end, other_start, other_end in Levenshtein.opcodes(observation.text, text).as_list():
        meant = text[other_start:other_end]
        if kind == "insert":
            cost += min(STRETCH, sum(MISSED if char.isalnum() else SLIGHT for char in meant))
        elif kind != "equal":
            for index in range(start, end):
                seen, other = observation.text[index], meant[index - start : index - start + 1]
                if (
                    not seen.isalnum()
                    or seen.lower() == other.lower()
                    or (other and other in homoglyphs(seen))
                ):
                    cost += SLIGHT
                else:
                    limit = DIGIT if seen.isdigit() and other.isdigit() else LETTER
                    cost += min(limit, -math.log(1.001 - min(observation.confidences[index], 1)))
    return cost


def clear_difference(observation: Observation, other: Observation) -> float:
    """What a reading costs at least if the screen said the same as `other`; 0 unless both are sure."""
    edits = [
        edit
        for edit in Levenshtein.editops(observation.text, other.text)
        if _is_sure(edit, observation, other)
    ]
    if not edits:
        return 0.0
    if any(edit.tag != "insert" for edit in edits) and [edit.tag for edit in edits] != ["delete"]:
        return CLEAR
    along = geometry.direction(other.polygon)
    start_moved, end_moved = (
        np.abs(np.subtract(observation.polygon, other.polygon)[:2] @ along) > 0.3 * observation.height
    )
    is_shifted = (start_moved and observation.text[0] == other.text[0]) or (
        end_moved and observation.text[-1] == other.text[-1]
    )
    return CLEAR if is_shifted or (start_moved and end_moved) else CLEAR_IN_PLACE


def _is_sure(edit: Editop, observation: Observation, other: Observation) -> bool:
    """Spaces, homoglyphs, and marks or capitals of the same shape are often misread with no doubt."""
    sides = [(observation, edit.src_pos)] * (edit.tag != "insert") + [(other, edit.dest_pos)] * (
        edit.tag != "delete"
    )
    chars = [each.text[index] for each, index in sides]
    is_look_alike = len(chars) == 2 and (
        chars[1] in homoglyphs(chars[0]) or any(set(chars) <= set(group) for group in _SAME_SHAPE)
    )
    is_certain = all(each.confidences[index] >= SURE for each, index in sides if each.text[index] != " ")
    return is_certain and not is_look_alike and set(chars) != {" "}


def spells(observations: Sequence[Observation], is_moving: bool) -> list[list[Observation]]:
    """Cut observations, in time order, where the text really changed: the cheapest path through them."""
    texts = [observation for observation in pooled(observations) if observation.text]
    if len(texts) < 2:
        return [list(observations)]
    totals = np.zeros(len(texts))
    came_from = []
    for observation in observations:
        leader = int(totals.argmin())
        changed = (
            math.inf if observation.is_tied else totals[leader] + (MOVING_CHANGE if is_moving else CHANGE)
        )
        came_from.append(np.where(totals <= changed, np.arange(len(texts)), leader))
        totals = np.minimum(totals, changed)
        if observation.text:
            costs = np.array([mismatch(observation, other.text) for other in texts])
            if not is_moving:
                costs = np.maximum(costs, [clear_difference(observation, other) for other in texts])
            totals += observation.count * costs
    path = [int(totals.argmin())]
    for sources in came_from[:0:-1]:
        path.append(int(sources[path[-1]]))
    steps = groupby(zip(reversed(path), observations, strict=True), key=lambda step: step[0])
    return [[observation for _, observation in spell] for _, spell in steps]


def consensus(observations: Sequence[Observation]) -> str:
    """Vote on each character of the most central reading, so the result can beat every single one."""
    read = pooled([observation for observation in observations if observation.text])
    if len(read) < 2:
        return read[0].text if read else ""
    tallest = max(observation.height for observation in read) or 1
    weights = [observation.count * (observation.height / tallest) ** 2 for observation in read]
    pivot = min(
        read, key=lambda one: np.dot(weights, [mismatch(observation, one.text) for observation in read])
    ).text
    # Even places are the gaps between the pivot's characters, and odd places the characters.
    ballots: dict[int, dict[str, float]] = defaultdict(Counter)  # type: ignore[arg-type]
    for observation, weight in zip(read, weights, strict=True):
        for place, (choice, confidences) in _choices(observation, pivot).items():
            ballots[place][choice] += weight * confidences**2
    winners = (max(ballots[place], key=ballots[place].__getitem__) for place in sorted(ballots))
    return " ".join("".join(winners).split())


def pooled(observations: Sequence[Observation]) -> list[Observation]:
    """One observation for each distinct reading."""
    by_text: dict[str, Observation] = {}
    for observation in observations:
        if observation.text in by_text:
            by_text[observation.text].absorb(observation)
        else:
            by_text[observation.text] = replace(observation)
    return list(by_text.values())


def _choices(observation: Observation, pivot: str) -> dict[int, tuple[str, float]]:
    usual = float(observation.confidences.mean())
    choices = dict.fromkeys(range(0, 2 * len(pivot) + 1, 2), ("", usual))
    for kind, start, end, pivot_start, pivot_end in Levenshtein.opcodes(observation.text, pivot).as_list():
        places = range(2 * pivot_start + 1, 2 * pivot_end, 2)
        if kind == "delete":
            choices[2 * pivot_start] = (
                observation.text[start:end],
                float(observation.confidences[start:end].mean()),
            )
        elif kind == "insert":
            # A reading that lacks a whole word says little about that word.
            choices |= dict.fromkeys(places, ("", usual if len(places) < 3 else 0.3 * usual))
        else:
            for place, index in zip(places, range(start, end), strict=True):
                choices[place] = (
                    observation.text[index],
                    usual if observation.text[index] == " " else observation.confidences[index],
                )
    return choices
