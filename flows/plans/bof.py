"""The plan for reader `bof`.

characters → descriptors → vocabulary → histograms → projection → SVM. A first, small SVM learns from
rendered and isolated characters, and finds the characters in real words for the final one.
"""

from collections.abc import Iterator, Sequence

from textspot.datasets.labels import Sample
from textspot.errors import UsageError
from textspot.flows.plans.request import Request
from textspot.recognise.bof import bag, training, training_characters
from textspot.recognise.bof.training import SvmParams
from textspot.tasks.step import Step

_SCENES, _QUICK_SCENES, _SCENES_PER_BATCH = 800, 120, 50
_CROPS_PER_BATCH, _PHOTOS_PER_BATCH, _BACKGROUNDS_PER_BATCH = 400, 60, 8
_VOCABULARY, _COMPONENTS = 300, 124
# Rows of each class: for the final SVM, and for the first one, the search and --quick.
_ROWS, _FEW_ROWS = 540, 100
# The thesis's size. A fit's time grows with its square.
_MAX_ROWS = 1000
# Few isolated characters are multiplied up to about this many by distortion.
_ISOLATED, _MAX_COPIES = 20_000, 20

SEARCH = (SvmParams(gamma=1.0), SvmParams(gamma=1.7), SvmParams(gamma=2.8))


def plan(request: Request) -> Step:
    seed, classes = request.seed, request.classes
    characters = [*_rendered(request), *_isolated(request)]
    if not characters:
        raise UsageError("`bof` needs rendered scenes or a folder of single characters to start from")
    described = {batch: _described(batch) for batch in characters}
    arguments = {"described": list(described.values()), "size": _VOCABULARY, "seed": seed}
    vocabulary = Step("vocabulary", training.fit_vocabulary, arguments, {"vocabulary": ("word", "entry")})

    def counted(batch: Step) -> Step:
        own = {"characters": batch, "described": described.get(batch) or _described(batch)}
        return Step(
            "histograms", training.encode_histograms, own | {"vocabulary": vocabulary, "classes": classes}
        )

    histograms = [counted(batch) for batch in characters]
    projection = Step(
        "projection", training.fit_pca, {"counted": histograms, "size": _COMPONENTS, "seed": seed}
    )

    def reduce(batch: Step) -> Step:
        return Step("components", training.reduce, {"counted": batch, "projection": projection})

    def reader(batches: list[Step], reduced: list[Step], grid: Sequence[SvmParams], rows: int) -> Step:
        shared = {"reduced": reduced, "seed": seed}
        trials = [
            Step("svm-search", training.score_svm_params, shared | {"params": params, "limit": _FEW_ROWS})
            for params in grid
        ]
        svm = Step("svm", training.fit_best, shared | {"grid": grid, "trials": trials, "limit": rows})
        parts = {"svm": svm, "vocabulary": vocabulary, "projection": projection}
        return Step("reader", training.weights, parts | {"characters": batches, "classes": classes})

    reduced = [reduce(batch) for batch in histograms]
    words = [
        *_batches(request.samples("words"), _CROPS_PER_BATCH),
        *_batches(request.samples("scenes"), _PHOTOS_PER_BATCH),
    ]
    if words:
        first = reader(characters, reduced, [SvmParams()], _FEW_ROWS)
        real = [
            Step(
                "characters",
                training_characters.aligned,
                {"samples": batch, "weights": first, "seed": (seed, number)},
                version=2,
            )
            for number, batch in enumerate(words)
        ]
        characters, reduced = characters + real, reduced + [reduce(counted(batch)) for batch in real]
    # More scenes than usual would be wasted without more rows.
    rows = _ROWS * max(request.scenes or 0, _SCENES) // _SCENES
    return reader(characters, reduced, SEARCH, 2 * _FEW_ROWS if request.quick else min(rows, _MAX_ROWS))


def _described(characters: Step) -> Step:
    dimensions = {
        "cells": ("character", "row", "column", "orientation"),
        "contour": ("character", "row", "column"),
    }
    return Step("descriptors", training.describe, {"characters": characters}, dimensions, bag.VERSION)


def _rendered(request: Request) -> Iterator[Step]:
    wanted = (_QUICK_SCENES if request.quick else _SCENES) if request.scenes is None else request.scenes
    backgrounds = _batches(request.samples("no-text"), _BACKGROUNDS_PER_BATCH) or [[]]
    for number, done in enumerate(range(0, wanted, _SCENES_PER_BATCH)):
        arguments = {
            "fonts": request.fonts,
            "backgrounds": backgrounds[number % len(backgrounds)],
            "seed": (request.seed, number),
            "words": request.words,
        }
        yield Step(
            "characters",
            training_characters.rendered,
            arguments | {"count": min(_SCENES_PER_BATCH, wanted - done)},
            version=5,
        )


def _isolated(request: Request) -> Iterator[Step]:
    samples = request.samples("characters")
    copies = min(max(_ISOLATED // max(len(samples), 1), 1), _MAX_COPIES)
    for number, batch in enumerate(_batches(samples, _CROPS_PER_BATCH * 4 // copies)):
        yield Step(
            "characters",
            training_characters.isolated,
            {"samples": batch, "copies": copies, "seed": (request.seed, number)},
            version=2,
        )


def _batches(samples: Sequence[Sample], size: int) -> list[Sequence[Sample]]:
    """Dealt like cards, since a folder may be sorted by class."""
    count = -(-len(samples) // size)
    return [samples[start::count] for start in range(count)]
