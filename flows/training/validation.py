"""Holding samples out of training, and scoring models on them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from textspot import metrics
from textspot.datasets import Dataset, Kind, Sample, SampleList
from textspot.datasets.synthetic import Assets
from textspot.evaluation import trials
from textspot.evaluation.trials import CROPS
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import TaskFuture, Upstream
from textspot.flows.training.dag import run_steps
from textspot.models import Model
from textspot.parts import DETECTORS, READERS
from textspot.storage.keys import key_of
from textspot.tasks.step import Step
from textspot.tasks.validation import spotter_of, tally_rendered, tally_samples

Scores = dict[str, float]

_PROTOCOLS: dict[Kind, tuple[str, ...]] = {
    "scenes": ("deteval", "end-to-end"),
    "lines": ("td500", "bag-of-words"),
    "pages": ("bag-of-words",),
    "words": ("word-accuracy",),
    "characters": ("character-accuracy",),
}
_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = {"scenes": 100, "lines": 100, "pages": 100, "words": 1000, "characters": 1000}
# Rendered scenes stand in where nothing is held out.
_SCENES, _QUICK_SCENES = 64, 16
_SCENES_PER_TASK = 8
_CROPS_PER_TASK = 250


def hold_out(dataset: Dataset, listed: SampleList | None) -> tuple[Dataset, Dataset]:
    """The samples to validate on and those to train on.

    Without a list, the hash of a sample's name decides, so new samples move no old one into training
    until the data set is large.
    """
    if listed is not None:
        return listed.split(dataset)
    # A model agrees with its own labels, so they would only ever speak for the starting weights.
    names = (sample.name for sample in dataset.samples if not sample.is_model_labelled)
    draws = sorted((int(key_of(name)[:8], 16) / 16**8, name) for name in names)
    most = min(_MOST_HELD_OUT.get(dataset.kind, 0), len(draws) // 5)
    held = {name for draw, name in draws[:most] if draw < _HELD_OUT_SHARE}
    validation = tuple(sample for sample in dataset.samples if sample.name in held)
    training = tuple(sample for sample in dataset.samples if sample.name not in held)
    return replace(dataset, samples=validation), replace(dataset, samples=training)


@dataclass(frozen=True)
class Validation:
    """What every model of one run is scored on: `samples` by kind, and `rendered` scenes from `assets`."""

    samples: Mapping[Kind, Sequence[Sample]]
    assets: Assets
    rendered: int

    @classmethod
    def of(cls, held_out: Sequence[Dataset], assets: Assets, *, detects: bool, quick: bool) -> "Validation":
        samples: dict[Kind, list[Sample]] = defaultdict(list)
        for dataset in held_out:
            if dataset.samples and dataset.kind in _PROTOCOLS:
                samples[dataset.kind] += dataset.samples
        enough = any(kind not in CROPS or not detects for kind in samples)
        return cls(dict(samples), assets, 0 if enough else _QUICK_SCENES if quick else _SCENES)

    def score(
        self, run: RunContext, models: Sequence[Model], wait_for: Sequence[Upstream]
    ) -> tuple[list[Scores], list[TaskFuture]]:
        """Each model's scores, with its default detector and reader; and the tasks that gave them."""
        plans = [list(self._steps(_essence(model))) for model in models]
        computed = run_steps(run, [step for plan in plans for _, step in plan], wait_for)
        tallies = iter(computed.arrays)
        scores = []
        for plan in plans:
            totals: dict[tuple[str, str], metrics.Totals] = defaultdict(metrics.Totals)
            for name, _ in plan:
                for protocol, rows in next(tallies).items():
                    for row in rows.tolist():
                        totals[name, protocol].add("", metrics.MatchCounts(*row))
            scores.append({f"{name} {p}": _headline(p, total) for (name, p), total in totals.items()})
        return scores, computed.futures

    def _steps(self, model: Model) -> Iterator[tuple[str, Step]]:
        version = key_of((spotter_of(model).identity(), trials.VERSION))
        for kind, samples in self.samples.items():
            size = _CROPS_PER_TASK if kind in CROPS else _SCENES_PER_TASK
            if protocols := _protocols(kind, model):
                for start in range(0, len(samples), size):
                    arguments = {"kind": kind, "samples": samples[start : start + size]}
                    yield kind, _step(tally_samples, model, version, protocols, arguments)
        for start in range(0, self.rendered, _SCENES_PER_TASK):
            scenes = {"assets": self.assets, "numbers": range(start, start + _SCENES_PER_TASK)}
            yield "rendered", _step(tally_rendered, model, version, _protocols("scenes", model), scenes)


def gain(new: Scores, old: Scores) -> float:
    """The mean rise over the scores that both have."""
    return fmean([new[name] - old[name] for name in new if name in old] or [0.0])


def _step(
    function: Any, model: Model, version: str, protocols: Sequence[str], arguments: Mapping[str, object]
) -> Step:
    dimensions = dict.fromkeys(protocols, ("image", "tally"))
    return Step(
        "validation", function, {"model": model, "protocols": protocols, **arguments}, dimensions, version
    )


def _essence(model: Model) -> Model:
    """Only what decides the scores, which keeps the tasks small and their keys steady."""
    parts = DETECTORS.get(model.detector), READERS[model.reader]
    files = {part.weights: model.files[part.weights] for part in parts if part and part.weights}
    return Model(model.detector, model.reader, files)


def _protocols(kind: Kind, model: Model) -> list[str]:
    lacking = {"text": model.reader == "none", "detection": model.detector == "none"}
    return [
        name
        for name in _PROTOCOLS[kind]
        if not lacking["text" if "text" in metrics.protocol_named(name).needs else "detection"]
    ]


def _headline(protocol: str, totals: metrics.Totals) -> float:
    rules = metrics.protocol_named(protocol)
    return round(getattr(totals.score(averaged=rules.averaged), rules.headline), 4)
