"""The table of protocols, and the two calls that apply one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from textspot.datasets.labels import Label
from textspot.errors import UsageError
from textspot.metrics import detection, reading
from textspot.metrics.subjects import Found, Text, Truth
from textspot.metrics.totals import Measure, Score, Tally, Totals
from textspot.scene import Scene

Need = Literal["places", "text", "masks", "characters"]
Labels = Truth | Sequence[Label]
Result = Found | Scene | Sequence[Text]


@dataclass(frozen=True)
class Protocol:
    """`needs` is what the labels must hold. `headline` is the measure to quote, and `title` its usual name."""

    tally: Callable[[Truth, Found], Tally]
    needs: tuple[Need, ...]
    headline: Measure = "hmean"
    title: str = "F"
    averaged: bool = False


def _accuracy(tally: Callable[[Truth, Found], Tally]) -> Protocol:
    return Protocol(tally, ("text",), "recall", "accuracy")


PROTOCOLS = {
    "deteval": Protocol(detection.deteval, ("places",)),
    "iou": Protocol(detection.iou, ("places",)),
    "icdar2003": Protocol(detection.icdar2003, ("places",), averaged=True),
    "td500": Protocol(detection.td500, ("places",)),
    "false-lines": Protocol(detection.false_lines, (), "results_per_image", "lines per image"),
    "end-to-end": Protocol(reading.end_to_end, ("places", "text")),
    "word-spotting": Protocol(reading.word_spotting, ("places", "text")),
    "read": Protocol(reading.read, ("places", "text")),
    "word-accuracy": _accuracy(reading.word_accuracy),
    "word-accuracy-exact": _accuracy(reading.exact_word_accuracy),
    "character-accuracy": _accuracy(reading.character_accuracy),
    "character-accuracy-49": _accuracy(partial(reading.character_accuracy, merged=True)),
    "plate-accuracy": _accuracy(reading.plate_accuracy),
}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise UsageError(f"there is no protocol {name!r}; choose from {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]


def tally(protocol: str, labels: Labels, result: Result) -> Tally:
    """Score one image. `result` is a `Scene`, or anything with a `polygon` and a `text` for each word."""
    truth = labels if isinstance(labels, Truth) else Truth(labels)
    return protocol_named(protocol).tally(truth, Found.of(result))


def score(protocol: str, pairs: Iterable[tuple[Labels, Result]]) -> Score:
    """Score many images, each given as its labels and its result."""
    totals = Totals()
    for index, (labels, result) in enumerate(pairs):
        totals.add(str(index), tally(protocol, labels, result))
    return totals.score(averaged=protocol_named(protocol).averaged)
