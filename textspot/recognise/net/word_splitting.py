"""Cut a line's characters into words, by the reader's spaces and the detector's gaps together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from textspot import geometry
from textspot.nets.encoding import UNREADABLE
from textspot.recognise.net import ctc
from textspot.recognise.net.ctc import Symbol
from textspot.recognise.net.text_lines import TextLine
from textspot.scene import Char, Word, as_polygon

# In heights of the line: half a space, and half of a narrow character.
_HALF_SPACE, _HALF_MARK = 0.14, 0.12
_STRONG_EVIDENCE = 2.05
_JOINTS = "-_"
_HOMOGLYPHS = str.maketrans("01I|вкмнтЗзб", "olllbkmht336")


@dataclass(frozen=True)
class WordRules:
    # How likely a space must be to part two words: inside one of the detector's boxes, between two,
    # and beside a dash or an underscore.
    space_inside: float = 0.2
    space_between: float = 0.02
    space_at_joint: float = 0.35
    # Boxes this many heights apart are two words, whatever the reader says.
    certain_gap: float = 0.6
    # Text is kept if the detector's score plus the reader's confidence reaches this. Each of the first few
    # letters or digits adds to the sum, as does a sure neighbour in the line.
    min_evidence: float = 1.7
    per_character: float = 0.1
    for_company: float = 0.4
    # Among this many sure words, as in a table, a lone character or mark needs this much less.
    crowd: int = 6
    for_crowd: float = 0.35
    # Any speck reads as a sure dot or dash, so a line of marks alone needs this score from the detector.
    lone_mark: float = 0.7
    # Text whose characters are less likely than this, in the geometric mean, is a guess.
    min_confidence: float = 0.72
    # A box that cannot be read is kept, with no text, if the detector's score reaches this.
    clearly_text: float = 0.93
    # So many unknown characters, by their summed probability, in so sure a box are another script.
    foreign_characters: float = 1.5
    foreign_box: float = 0.8


def words_of(lines: Sequence[tuple[TextLine, list[Symbol]]], rules: WordRules) -> list[list[Word]]:
    """The words of each of an image's lines."""
    sure = sum(
        sum(word.score > 0.8 for word in line.words)
        for line, symbols in lines
        if len(symbols) > 2 and ctc.confidence(symbols) > 0.9
    )
    allowance = rules.for_crowd * min(sure / rules.crowd, 1)
    return [list(_line_words(line, symbols, rules, allowance)) for line, symbols in lines]


def _line_words(line: TextLine, symbols: list[Symbol], rules: WordRules, allowance: float) -> Iterator[Word]:
    if len(symbols) > 1 and symbols[0].text in "–—" and symbols[1].text.isdigit():
        # Whatever its length, a dash that opens an amount is its sign.
        symbols = [replace(symbols[0], text="-"), *symbols[1:]]
    owners = line.words_at([symbol.place for symbol in symbols])
    silent = set(range(len(line.words)))
    spans = list(_spans(line, symbols, owners, rules))
    scores = [_located(line, symbols, owners, start, end) for start, end in spans]
    evidence = [
        score + _own_evidence(symbols[start:end], rules)
        for score, (start, end) in zip(scores, spans, strict=True)
    ]
    company = rules.for_company * (max(evidence, default=0) > _STRONG_EVIDENCE)
    for (start, end), located, found in zip(spans, scores, evidence, strict=True):
        if found < rules.min_evidence - max(company, allowance * (end - start < 3)):
            continue
        own, boxes = symbols[start:end], sorted(set(owners[start:end]))
        if located < rules.lone_mark and not any(
            each.text.isalnum() or each.text == UNREADABLE for each in symbols
        ):
            continue
        silent -= set(boxes)
        quad = _outline(line, symbols, owners, start, end)
        whole_boxes = sum(map(owners.count, boxes)) == len(own)
        glyphs = tuple(glyph for box in boxes for glyph in line.words[box].glyphs) if whole_boxes else ()
        # Whoever is certain of the box, as of a crop's, wants the guess too.
        is_guess = (
            located < 1
            and ctc.confidence([_with_homoglyphs(symbol) for symbol in own]) < rules.min_confidence
        )
        unreadable = [symbol.probability for symbol in own if symbol.text == UNREADABLE]
        is_unreadable = 2 * len(unreadable) >= len(own)
        if is_guess or is_unreadable:
            foreign = (
                is_unreadable and sum(unreadable) >= rules.foreign_characters and located >= rules.foreign_box
            )
            yield Word(text="", polygon=as_polygon(quad), score=0.5 * located, glyphs=glyphs, foreign=foreign)
            continue
        chars = tuple(char for char in _chars(line, quad, own) if char.text != UNREADABLE)
        # A word with a character of another script in it is not the whole truth.
        score = (
            located
            * ctc.probability(own)
            * _parted(symbols, start, end)
            * (1 if len(chars) == len(own) else 0.5)
        )
        text = "".join(char.text for char in chars)
        yield Word(text=text, polygon=as_polygon(quad), score=score, chars=chars, glyphs=glyphs)
    for word in (line.words[box] for box in sorted(silent)):
        if word.score >= rules.clearly_text:
            yield Word(text="", polygon=as_polygon(word.polygon), score=0.5 * word.score, glyphs=word.glyphs)


def _located(line: TextLine, symbols: list[Symbol], owners: list[int], start: int, end: int) -> float:
    """The detector's word on some characters. Among other words, it has little say against them."""
    boxed = [
        line.words[owners[at]].score
        for at in range(start, end)
        if not _outside(line, symbols[at], owners[at])
    ]
    # A first or last I is only a bar to the detector, and a word to the reader.
    is_letter_beside = boxed and end - start == 1 < len(symbols) and symbols[start].text in "I1"
    return max([*boxed, 0.75 if is_letter_beside else 0.55 if start > 0 and end < len(symbols) else 0.0])


def _parted(symbols: list[Symbol], start: int, end: int) -> float:
    """That the word has no space in it, and one at each end. A gap between boxes speaks for those too."""
    ends = [symbols[at - 1].space for at in (start, end) if 0 < at < len(symbols)]
    return (
        math.prod(1 - symbol.space for symbol in symbols[start : end - 1]) * max(math.prod(ends), 0.05) ** 0.3
    )


def _own_evidence(symbols: list[Symbol], rules: WordRules) -> float:
    characters = sum(symbol.text.isalnum() or symbol.text == UNREADABLE for symbol in symbols)
    return ctc.confidence([_with_homoglyphs(symbol) for symbol in symbols]) + rules.per_character * min(
        characters, 4
    )


def _with_homoglyphs(symbol: Symbol) -> Symbol:
    """Doubt between 0 and O, or x and X, is no doubt that this is text."""
    if not symbol.alternatives:
        return symbol
    shape = symbol.text.translate(_HOMOGLYPHS).lower()
    alike = sum(
        probability
        for text, probability in symbol.alternatives
        if text.translate(_HOMOGLYPHS).lower() == shape
    )
    return replace(symbol, probability=min(symbol.probability + alike, 1.0))


def _spans(
    line: TextLine, symbols: list[Symbol], owners: list[int], rules: WordRules
) -> Iterator[tuple[int, int]]:
    cuts = [0]
    for index, (before, after) in enumerate(pairwise(owners), 1):
        gap = line.boxes[after, 0] - line.boxes[before, 2] if after != before else 0
        # A detector parts its boxes at a dash or an underscore, with or without a space.
        is_joint = symbols[index - 1].text in _JOINTS or symbols[index].text in _JOINTS
        needed = (
            rules.space_at_joint
            if is_joint
            else rules.space_inside
            if after == before
            else rules.space_between
        )
        bridged = any(_outside(line, symbols[at], owners[at]) for at in (index - 1, index))
        if symbols[index - 1].space > needed or (gap > rules.certain_gap * line.height and not bridged):
            cuts.append(index)
    return pairwise([*cuts, len(symbols)] if symbols else [])


def _outside(line: TextLine, symbol: Symbol, owner: int) -> bool:
    return not line.boxes[owner, 0] <= symbol.place <= line.boxes[owner, 2]


def _outline(line: TextLine, symbols: list[Symbol], owners: list[int], start: int, end: int) -> np.ndarray:
    """The detector's boxes, cut where they hold more than this word and stretched where they miss a mark."""
    first, last = symbols[start], symbols[end - 1]
    boxes = line.boxes[sorted(set(owners[start:end]))]
    (left, top), (right, bottom) = boxes[:, :2].min(0), boxes[:, 2:].max(0)
    space, mark = _HALF_SPACE * line.height, _HALF_MARK * line.height
    if start > 0 and owners[start - 1] == owners[start]:
        left = max(left, min((symbols[start - 1].place + first.place) / 2 + space, first.place - mark))
    if end < len(symbols) and owners[end] == owners[end - 1]:
        right = min(right, max((symbols[end].place + last.place) / 2 - space, last.place + mark))
    if first.place < left:
        left = first.place - mark
    if last.place > right:
        right = last.place + mark
    if len(boxes) == 1 and (left, right) == tuple(boxes[0, ::2]):
        return line.words[owners[start]].polygon
    return geometry.upright_box(left, top, max(right, left + mark), bottom) @ geometry.text_axes(line.along)


def _chars(line: TextLine, quad: np.ndarray, symbols: list[Symbol]) -> Iterator[Char]:
    left, right = quad[[0, 3]].mean(0) @ line.along, quad[[1, 2]].mean(0) @ line.along
    middles = [(before.place + after.place) / 2 for before, after in pairwise(symbols)]
    edges = [0.0, *np.clip((np.array(middles) - left) / max(right - left, 1e-6), 0, 1), 1.0]
    tops, bottoms = (
        quad[[0, 3], None] + np.outer(edges, [1, 1]) * (quad[[1, 2]] - quad[[0, 3]])[:, None]
    ).tolist()
    for number, symbol in enumerate(symbols):
        polygon = tops[number], tops[number + 1], bottoms[number + 1], bottoms[number]
        yield Char(
            text=symbol.text, polygon=polygon, score=symbol.probability, alternatives=symbol.alternatives
        )
