"""What a data set's labels leave out by habit, so that a reader need not learn to leave it out too."""

import enum
import re
from collections.abc import Sequence
from statistics import median

from textspot.datasets.labels import Dataset, Label

# Fewer labels than this may all lack something by chance.
_TELLING = 30
_LONG_WORD, _LONG_LINE = 12, 200
# Too long for a word, or for a word of Chinese.
_RUN_TOGETHER = re.compile(r"\S{13,}|[\u3040-\u9fff]{4,}")
_TO_PLAIN = str.maketrans("‘’“”„–—×", '\'\'"""--x')


class Habits(enum.IntFlag):
    NO_CASE = enum.auto()
    NO_MARKS = enum.auto()
    NO_SPACES = enum.auto()
    PLAIN_MARKS = enum.auto()


def as_labelled(char: str, habits: Habits) -> str:
    """What labels with these habits write for a character; perhaps nothing."""
    if habits & (Habits.NO_SPACES if char == " " else 0 if char.isalnum() else Habits.NO_MARKS):
        return ""
    if habits & Habits.NO_CASE and len(char.upper()) == 1:
        char = char.upper()
    return char.translate(_TO_PLAIN) if habits & Habits.PLAIN_MARKS else char


def as_plain(text: str) -> str:
    """With the quotes and dashes of a keyboard."""
    return text.translate(_TO_PLAIN)


def habits_of(dataset: Dataset) -> Habits:
    if dataset.kind == "plates":
        return Habits.NO_MARKS | Habits.NO_SPACES
    texts = _texts([label for sample in dataset.samples for label in sample.labels])
    is_plain = _hardly_any([text != text.translate(_TO_PLAIN) for text in texts])
    habits = Habits.PLAIN_MARKS if is_plain else Habits(0)
    if len(texts) < _TELLING or dataset.kind == "characters":
        return habits
    if _hardly_any([text != text.upper() for text in texts]):
        habits |= Habits.NO_CASE
    if _hardly_any([not text.replace(" ", "").isalnum() for text in texts]):
        habits |= Habits.NO_MARKS
    # Words have no spaces to leave out.
    is_long = dataset.kind == "lines" or median(map(len, texts)) > _LONG_WORD
    if is_long and _hardly_any([" " in text for text in texts]):
        habits |= Habits.NO_SPACES
    return habits


def are_lines(labels: Sequence[Label]) -> bool:
    """Whether labels hold whole lines, with their spaces or without. Sets of words have a few such too."""
    texts = _texts(labels)
    spaced, run_together = (
        sum(" " in text for text in texts),
        sum(map(bool, map(_RUN_TOGETHER.search, texts))),
    )
    return len(texts) >= _TELLING and (spaced > 0.25 * len(texts) or run_together > 0.12 * len(texts))


def are_pages(labels: Sequence[Label]) -> bool:
    """Whether the texts of whole images have several lines, or more than a line can hold."""
    texts = _texts(labels)
    return sum("\n" in text or len(text) > _LONG_LINE for text in texts) > 0.25 * len(texts)


def _texts(labels: Sequence[Label]) -> list[str]:
    return [label.text for label in labels if label.text and not label.ignore]


def _hardly_any(facts: list[bool]) -> bool:
    return sum(facts) < 0.01 * len(facts)
