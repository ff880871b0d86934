"""The table of protocols, and the calls that apply one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from textspot.datasets.formats.tree import Entry
from textspot.datasets.labels import Label, Sample
from textspot.errors import UsageError
from textspot.metrics import characters, detection, recognition
from textspot.metrics.annotations import GroundTruth, Prediction, Text
from textspot.metrics.totals import MatchCounts, Measure, Score, Totals
from textspot.scene import Scene

Need = Literal["places", "text", "masks", "characters"]
_NEEDS = {"places": "boxes", "text": "text", "masks": "masks", "characters": "character boxes"}
Labels = GroundTruth | Sequence[Label]
Result = Prediction | Scene | Sequence[Text]


@dataclass(frozen=True)
class Protocol:
    """`needs` is what the labels must hold. `headline` is the measure to quote; `title` names it."""

    tally: Callable[[GroundTruth, Prediction], MatchCounts]
    needs: tuple[Need, ...]
    headline: Measure = "hmean"
    title: str = "F"
    averaged: bool = False
    counts_errors: bool = False

    def quote(self, score: Score) -> tuple[float, float, float]:
        """The headline and its interval, as papers give them: a share in percent, or a count."""
        unit = 1 if self.headline == "results_per_image" else 100
        low, high = score.intervals[self.headline]
        return unit * getattr(score, self.headline), unit * low, unit * high


def _accuracy(tally: Callable[[GroundTruth, Prediction], MatchCounts]) -> Protocol:
    return Protocol(tally, ("text",), "recall", "accuracy")


PROTOCOLS = {
    "deteval": Protocol(detection.deteval, ("places",)),
    "iou": Protocol(detection.iou, ("places",)),
    "icdar2003": Protocol(detection.icdar2003, ("places",), averaged=True),
    "td500": Protocol(detection.td500, ("places",)),
    "false-lines": Protocol(detection.false_lines, (), "results_per_image", "lines per image"),
    "end-to-end": Protocol(recognition.end_to_end, ("places", "text")),
    "word-spotting": Protocol(recognition.word_spotting, ("places", "text")),
    "read": Protocol(recognition.read, ("places", "text")),
    "bag-of-words": Protocol(recognition.bag_of_words, ("text",)),
    "cer": Protocol(
        partial(recognition.error_rate, of_words=False), ("text",), "recall", "error rate", counts_errors=True
    ),
    "wer": Protocol(
        partial(recognition.error_rate, of_words=True), ("text",), "recall", "error rate", counts_errors=True
    ),
    "word-accuracy": _accuracy(recognition.word_accuracy),
    "word-accuracy-exact": _accuracy(recognition.exact_word_accuracy),
    "character-accuracy": _accuracy(recognition.character_accuracy),
    "character-accuracy-49": _accuracy(partial(recognition.character_accuracy, merged=True)),
    "plate-accuracy": _accuracy(recognition.plate_accuracy),
    "candidates": Protocol(characters.candidate_recall, ("characters",), "recall", "recall"),
    "candidates-iou": Protocol(
        partial(characters.candidate_recall, cells=False), ("characters",), "recall", "recall"
    ),
    "pixel": Protocol(characters.pixel, ("masks",)),
    "atom": Protocol(characters.atom, ("masks",)),
    "cvl": Protocol(characters.detection_rate, ("masks",), "recall", "detection rate"),
    "cvl-mean": Protocol(characters.detection_rate, ("masks",), "recall", "detection rate", averaged=True),
}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise UsageError(f"there is no protocol {name!r}; choose from {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]


def check_labels(protocol: str, location: object, held: set[Need]) -> None:
    """Refuse a protocol for which the labels would give a meaningless score."""
    # False lines need no labels at all, but a crop's text without a place gives nothing to be false against.
    for need in protocol_named(protocol).needs or (("places",) if "text" in held else ()):
        if need not in held:
            raise UsageError(f"{location}: {protocol} needs labels with {_NEEDS[need]}, and these have none")


def held_by(images: Iterable[Sample | Entry]) -> set[Need]:
    held: set[Need] = set()
    for image in images:
        cared_for = [label for label in image.labels if not label.ignore]
        present: dict[Need, object] = {
            "places": any(label.polygon for label in cared_for),
            "text": any(label.text for label in cared_for),
            "characters": any(label.chars for label in cared_for),
            "masks": image.mask,
        }
        held.update(need for need, there in present.items() if there)
    return held


def tally(protocol: str, labels: Labels, result: Result) -> MatchCounts:
    """Score one image. `result` is a `Scene`, or anything with a `polygon` and a `text` for each word."""
    truth = labels if isinstance(labels, GroundTruth) else GroundTruth(labels)
    return protocol_named(protocol).tally(truth, Prediction.of(result))


def score(protocol: str, pairs: Iterable[tuple[Labels, Result]]) -> Score:
    """Score predictions against ground truth, over many images.

    Parameters
    ----------
    protocol : str
        A name in `PROTOCOLS`, such as "deteval" or "end-to-end".
    pairs : iterable of (labels, result)
        Each image's labels, and a `Scene` or anything with a `polygon` and a `text` for each word.

    Returns
    -------
    Score
        `precision`, `recall` and `hmean`, with their bootstrap `intervals`.

    Examples
    --------
    >>> first = Label(((0, 0), (40, 0), (40, 10), (0, 10)), "OPEN")
    >>> second = Label(((0, 20), (40, 20), (40, 30), (0, 30)), "DAILY")
    >>> found = score("end-to-end", [([first, second], [first])])
    >>> found.precision, found.recall
    (1.0, 0.5)
    """
    totals = Totals()
    for index, (labels, result) in enumerate(pairs):
        totals.add(str(index), tally(protocol, labels, result))
    return totals.score(averaged=protocol_named(protocol).averaged)
