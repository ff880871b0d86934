"""What a data set's labels leave out by habit, so that a reader need not learn to leave it out too."""

import enum
from collections.abc import Sequence
from statistics import median

from textspot.datasets.labels import Dataset, Label

# Fewer labels than this may all lack something by chance.
_TELLING = 30
_LONG_WORD = 12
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
    if median(map(len, texts)) > _LONG_WORD and _hardly_any([" " in text for text in texts]):
        habits |= Habits.NO_SPACES
    return habits


def are_lines(labels: Sequence[Label]) -> bool:
    """Whether labels hold whole lines. Sets of words have a space in a few labels too."""
    texts = _texts(labels)
    return len(texts) >= _TELLING and sum(" " in text for text in texts) > 0.25 * len(texts)


def _texts(labels: Sequence[Label]) -> list[str]:
    return [label.text for label in labels if label.text and not label.ignore]


def _hardly_any(facts: list[bool]) -> bool:
    return sum(facts) < 0.01 * len(facts)
