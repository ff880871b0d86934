"""Protocols that ask what the text says. A label or result without text takes no part in them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from textspot.datasets.habits import as_plain
from textspot.datasets.labels import Label
from textspot.metrics.annotations import GroundTruth, Prediction, Text
from textspot.metrics.overlap import Overlaps, first_free
from textspot.metrics.totals import MatchCounts

MARKS = "!?.:,*\"()·[]/'"
# The thesis's 49 classes: letters whose two cases look alike are one class, and 0 is O.
_MERGED = str.maketrans("cikopsuvwxyz0", "CIKOPSUVWXYZO")


def end_to_end(truth: GroundTruth, found: Prediction) -> MatchCounts:
    return _spotted(truth.labels, found.like(truth), _equal_but_for_marks)


def word_spotting(truth: GroundTruth, found: Prediction) -> MatchCounts:
    labels = [replace(label, text=_dictionary_word(label.text)) for label in truth.labels]
    return _spotted(labels, found.like(truth), lambda label, result: label.upper() == result.upper())


def read(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """Words with the right text and IoU > 0.2, which is fair to tools that pad their boxes."""
    overlaps, labels, results = _readable(truth.labels, found.like(truth))
    fits = overlaps.iou > 0.2
    for row, column in zip(*fits.nonzero(), strict=True):
        fits[row, column] = core(labels[row].text) == core(results[column].text)
    matches = len(first_free(fits))
    return MatchCounts(matches, len(labels), matches, len(results))


def bag_of_words(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """The right words wherever they lie, in either case and less their end marks. It suits line labels."""
    if any(not label.polygon for label in truth.labels):
        labels, results = [label for label in truth.labels if not label.ignore], list(found.words)
    else:
        _, labels, results = _readable(truth.labels, found.words)
    wanted, given = (
        Counter(core(word) for each in texts for word in each.text.split()) for texts in (labels, results)
    )
    matches = (wanted & given).total()
    return MatchCounts(matches, wanted.total(), matches, given.total())


def word_accuracy(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """Letters and digits alone, in either case, as the literature on cropped words compares them."""
    return _accuracy(truth, found, lambda text: letters(text) or text)


def exact_word_accuracy(truth: GroundTruth, found: Prediction) -> MatchCounts:
    return _accuracy(truth, found, str)


def character_accuracy(truth: GroundTruth, found: Prediction, merged: bool = False) -> MatchCounts:
    """One less the edit distance per labelled character; for single characters, the share read right."""
    table = _MERGED if merged else {}
    pairs = [(label.translate(table), result.translate(table)) for label, result in transcripts(truth, found)]
    right = sum(max(len(label) - Levenshtein.distance(label, result), 0) for label, result in pairs)
    total = sum(len(label) for label, _ in pairs)
    return MatchCounts(right, total, right, total)


def error_rate(truth: GroundTruth, found: Prediction, *, of_words: bool) -> MatchCounts:
    """The edits that turn the reading into the labels, in place of the labels recalled.

    Case and spaces count only if the image's labels have any. A result that lies on no label is all edits.
    """
    pairs = _paired_texts(truth, found)
    labelled = " ".join(label for label, _ in pairs)
    has_spaces = any(" " in label or "\n" in label for label, _ in pairs) or of_words

    def units(text: str) -> Sequence[str]:
        text = as_plain(text.upper() if labelled.isupper() else text)
        return text.split() if of_words else (" " * has_spaces).join(text.split())

    edits = sum(Levenshtein.distance(units(label), units(result)) for label, result in pairs)
    total = sum(len(units(label)) for label, _ in pairs)
    return MatchCounts(edits, total, edits, total)


def _paired_texts(truth: GroundTruth, found: Prediction) -> list[tuple[str, str]]:
    """Each label with the words that lie mostly in it, however the reader parted its lines."""
    if any(not label.polygon for label in truth.labels):
        return transcripts(truth, found)
    overlaps, labels, words = _readable(truth.labels, found.words)
    inside, precision = defaultdict(list), overlaps.precision
    for column, word in enumerate(words):
        shares = precision[:, column]
        inside[int(shares.argmax()) if shares.max(initial=0) > 0.3 else -1].append(word.text)
    return [
        ("", " ".join(inside[-1])),
        *((label.text, " ".join(inside[row])) for row, label in enumerate(labels)),
    ]


def plate_accuracy(truth: GroundTruth, found: Prediction) -> MatchCounts:
    """Plates read exactly, among as many of the best results as there are plates. O equals 0."""
    plates = [_plate(label.text) for label in truth.labels if label.text and not label.ignore]
    best = {_plate(line.text) for line in found.lines[: len(plates)]}
    right = sum(plate in best for plate in plates)
    return MatchCounts(right, len(plates), right, len(plates))


def transcripts(truth: GroundTruth, found: Prediction) -> list[tuple[str, str]]:
    """Each label's text beside what was read there: all of a crop, or the result with IoU > 0.5."""
    if any(not label.polygon for label in truth.labels):
        whole = " ".join(word.text for word in found.words if word.text)
        return [(label.text, whole) for label in truth.labels if label.text and not label.ignore]
    overlaps, labels, results = _readable(truth.labels, found.like(truth))
    read_as = {row: results[column].text for row, column in first_free(overlaps.iou > 0.5)}
    return [(label.text, read_as.get(row, "")) for row, label in enumerate(labels)]


def _readable(labels: Sequence[Label], results: Sequence[Text]) -> tuple[Overlaps, list[Label], list[Text]]:
    results = [result for result in results if result.text]
    ignored = [label.ignore or not label.text for label in labels]
    overlaps, rows, columns = Overlaps.of_polygons(labels, results).cared_for(ignored)
    return overlaps, [labels[row] for row in rows], [results[column] for column in columns]


def _spotted(
    labels: Sequence[Label], results: Sequence[Text], equal: Callable[[str, str], bool]
) -> MatchCounts:
    overlaps, labels, results = _readable(labels, results)
    right = sum(
        equal(labels[row].text, results[column].text) for row, column in first_free(overlaps.iou > 0.5)
    )
    return MatchCounts(right, len(labels), right, len(results))


def _accuracy(truth: GroundTruth, found: Prediction, normal: Callable[[str], str]) -> MatchCounts:
    pairs = transcripts(truth, found)
    right = sum(normal(label) == normal(result) for label, result in pairs)
    return MatchCounts(right, len(pairs), right, len(pairs))


def _equal_but_for_marks(label: str, result: str) -> bool:
    label = label.upper()
    starts, ends = {0, int(label[0] in MARKS)}, {len(label), len(label) - (label[-1] in MARKS)}
    return any(label[start:end] == result.upper() for start in starts for end in ends)


def _dictionary_word(text: str) -> str:
    """The label as a dictionary would hold it, or "" if none would."""
    word = re.sub(r"'[sS]$", "", text).strip("-").translate(dict.fromkeys(map(ord, MARKS), " ")).strip()
    return word if len(word) >= 3 and all(char.isalpha() or char == "-" for char in word) else ""


def letters(text: str) -> str:
    """Its letters and digits alone, in one case."""
    return re.sub(r"[\W_]", "", text).casefold()


def core(text: str) -> str:
    """A word less its case, and the marks at its ends."""
    return (re.sub(r"^[\W_]+|[\W_]+$", "", text) or text).casefold()


def _plate(text: str) -> str:
    return re.sub(r"[\W_]", "", text).upper().replace("O", "0")
