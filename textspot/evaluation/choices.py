"""What an evaluation compares, and by which protocols, from its options and its data set."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from textspot.base import ImageReader
from textspot.datasets.habits import Habits, are_lines, habits_of
from textspot.datasets.labels import Dataset, Kind
from textspot.errors import UsageError
from textspot.factory import spotter_for
from textspot.metrics.protocols import PROTOCOLS, check_labels, held_by
from textspot.models import Model
from textspot.protocols import SupportsCandidates

_USUAL: dict[Kind, tuple[str, ...]] = {
    "scenes": ("deteval", "end-to-end", "iou", "read"),
    "lines": ("bag-of-words", "cer", "wer"),
    "pages": ("bag-of-words", "cer", "wer"),
    "plates": ("plate-accuracy", "iou"),
    "words": ("word-accuracy", "word-accuracy-exact", "character-accuracy"),
    "characters": ("character-accuracy", "character-accuracy-49"),
    "no-text": ("false-lines",),
}
_FOR_MASKS_ALONE = ("pixel", "atom", "cvl")


def each_of(choice: Any) -> list[Any]:
    """An option's values: one or several, of which a string may hold several between commas."""
    given = list(choice) if isinstance(choice, list | tuple) else [choice] * (choice is not None)
    return [
        value
        for item in given
        for value in ([name.strip() for name in item.split(",")] if isinstance(item, str) else [item])
    ]


def choose_systems(
    detectors: Any, readers: Any, model: Model, *, detects: bool, **options: Any
) -> dict[str, ImageReader]:
    """Each detector with each reader, by name. `options` are those of `spotter_for`."""
    systems: dict[str, ImageReader] = {}
    chosen = (each_of(detectors) or [model.detector]) if detects else ["none"]
    for detector, reader in product(chosen, each_of(readers) or [model.reader]):
        name = first = "+".join(map(_name, [detector, reader] if detects else [reader]))
        while name in systems:
            name = f"{first}#{sum(other.startswith(first) for other in systems) + 1}"
        # On crops the detector only straightens the word, which the thesis's reader is measured without.
        straightens = not detects and reader == model.detector == "net"
        systems[name] = spotter_for(model.detector if straightens else detector, reader, model, **options)
    return systems


def choose_protocols(
    asked: str | Iterable[str] | None, dataset: Dataset, systems: Mapping[str, ImageReader], *, cut_out: bool
) -> tuple[str, ...]:
    held = held_by(dataset.samples)
    names = each_of(asked if asked is None or isinstance(asked, str) else list(asked))
    if not names:
        reads = any(system.reads_text for system in systems.values())
        usual = _usual(dataset, "words" if cut_out else dataset.kind, reads and "text" in held)
        usual = _FOR_MASKS_ALONE + usual if "masks" in held and "text" not in held else usual
        possible = held if reads else held - {"text"}
        names = [name for name in usual if possible.issuperset(PROTOCOLS[name].needs)] or list(usual[:1])
    for name in names:
        check_labels(name, dataset.name, held)
        if cut_out and PROTOCOLS[name].needs != ("text",):
            raise UsageError(f"{name} does not go with --cropped, which finds no text; try word-accuracy")
        for title, system in systems.items():
            if "characters" in PROTOCOLS[name].needs and not isinstance(system.detector, SupportsCandidates):
                raise UsageError(f"{name} needs a detector that proposes characters, and {title} does not")
    return tuple(dict.fromkeys(names))


def _usual(dataset: Dataset, kind: Kind, has_text: bool) -> tuple[str, ...]:
    """Protocols that count words mean nothing for labels without spaces."""
    if kind == "lines" and not has_text:
        return ("td500",)
    if kind == "words" and are_lines([label for sample in dataset.samples for label in sample.labels]):
        return (*_usual(dataset, "lines", has_text), *_USUAL[kind])
    return ("cer",) if kind in ("lines", "pages") and Habits.NO_SPACES in habits_of(dataset) else _USUAL[kind]


def with_cheap_ones(protocols: Sequence[str], kind: Kind) -> tuple[str, ...]:
    """Cheap protocols are always tallied, so that asking for one later reads nothing again."""
    cheap = (
        [{"text"}]
        if kind in ("pages", "words", "characters")
        else [set(), {"text"}, {"places"}, {"places", "text"}]
    )
    return tuple(name for name, rules in PROTOCOLS.items() if name in protocols or set(rules.needs) in cheap)


def _name(choice: object) -> str:
    return choice if isinstance(choice, str) else type(choice).__name__
