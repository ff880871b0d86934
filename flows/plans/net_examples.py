"""What the plans of both networks share: the alphabet, the backgrounds, rendering and fitting."""

import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec

import numpy as np

from textspot.alphabet import ALPHABET, shapes_of
from textspot.datasets.labels import Sample
from textspot.errors import UsageError
from textspot.flows.plans.request import Request
from textspot.nets.encoding import SPECIAL_CLASSES
from textspot.nets.training import tiles
from textspot.stages import CURVE, Arrays
from textspot.tasks.step import Step

_MAX_BACKGROUNDS = 320
_BACKGROUNDS_PER_STEP = 40
# Each worker of a fit takes at least this many steps: from random weights, few large steps learn little.
_STEPS_PER_WORKER, _STEPS_PER_WORKER_AFRESH = 200, 3000
# All weights pass through the team's leader.
_LARGEST_TEAM = 8


def require_pytorch() -> None:
    if not all(find_spec(name) for name in ("torch", "onnx")):
        raise UsageError(
            "training `net` needs PyTorch: install textspot's extra `train` (pip install '.[train]')"
        )


def starting_weights(request: Request, part: str) -> Arrays | None:
    return request.start.weights(part) if request.start and part in request.start.files else None


def step_count(request: Request, continuing: bool) -> int:
    if request.steps is not None:
        return request.steps
    return 20 if request.quick else 500 if continuing else 6000


def alphabet_for(request: Request) -> str:
    """The option; or else what the starting reader knows, and whatever the labels and words use."""
    if request.alphabet:
        characters = unicodedata.normalize("NFC", "".join(request.alphabet.split()))
    else:
        start = starting_weights(request, "net_reader")
        if start is not None:
            characters = "".join(map(chr, start["alphabet"]))
        else:
            characters = string.digits + string.punctuation if request.words else ALPHABET
        samples = request.samples("scenes", "lines", "pages", "words", "characters")
        listed = " ".join(request.words)
        texts = [label.text for sample in samples for label in sample.labels if not label.ignore]
        used = set(
            unicodedata.normalize("NFC", "".join(" ".join([*texts, listed.upper(), listed.lower()]).split()))
        )
        characters += "".join(sorted(char for char in used if shapes_of(char, characters) not in characters))
    return "".join(char for char in dict.fromkeys(characters) if char not in SPECIAL_CLASSES)


def bounded_batches(samples: Sequence[Sample], most: int, size: int, seed: int) -> list[list[Sample]]:
    """At most `most` samples, drawn at random, in batches of `size`."""
    kept = [samples[index] for index in sorted(np.random.default_rng(seed).permutation(len(samples))[:most])]
    return [kept[start : start + size] for start in range(0, len(kept), size)]


def rendering(
    request: Request,
    stage: str,
    function: Callable[..., Arrays],
    dimensions: Mapping[str, tuple[str, ...]],
    *,
    total: int,
    per_step: int,
) -> list[Step]:
    photos = request.samples("no-text", "scenes")
    backgrounds = [
        Step(
            "backgrounds", tiles.blank_photos, {"samples": batch}, {"photos": ("photo", "y", "x", "channel")}
        )
        for batch in bounded_batches(photos, _MAX_BACKGROUNDS, _BACKGROUNDS_PER_STEP, request.seed)
    ]
    assets = {"fonts": request.fonts, "alphabet": alphabet_for(request), "words": request.words}
    return [
        Step(
            stage,
            function,
            # Each step reads two groups of backgrounds, in turn.
            {
                **assets,
                "backgrounds": _in_turn(backgrounds, start // per_step),
                "seed": (request.seed, start),
                "count": min(per_step, total - start),
            },
            dimensions,
            version=6,
        )
        for start in range(0, total, per_step)
    ]


def fitting(
    stage: str,
    function: Callable[..., Arrays],
    arguments: Mapping[str, object],
    steps: int,
    dimensions: Mapping[str, tuple[str, ...]],
) -> Step:
    dimensions = {**dimensions, "graph": ("byte",), CURVE: ("check", "measure")}
    each = _STEPS_PER_WORKER_AFRESH if arguments["start"] is None else _STEPS_PER_WORKER
    team_size = min(max(steps // each, 1), _LARGEST_TEAM)
    return Step(stage, function, arguments, dimensions, version=5, resumable=True, team_size=team_size)


def _in_turn(backgrounds: list[Step], number: int) -> list[Step]:
    return (
        backgrounds
        if len(backgrounds) <= 2
        else [backgrounds[(number + offset) % len(backgrounds)] for offset in (0, 1)]
    )
