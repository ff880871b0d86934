"""From the options of `train` to the parts that it trains, their plans, and the model that they make."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from textspot.datasets import Dataset, SampleList
from textspot.datasets.synthetic import Assets
from textspot.datasets.synthetic.fonts import find_fonts
from textspot.errors import UsageError
from textspot.evaluation import curves
from textspot.flows.plans.net_examples import alphabet_for
from textspot.flows.plans.request import Request
from textspot.flows.training.dag import samples_in
from textspot.flows.training.validation import Validation, hold_out
from textspot.io import lists
from textspot.io.files import Location
from textspot.models import Model, pack
from textspot.parts import DETECTORS, READERS
from textspot.stages import CURVE, Arrays
from textspot.tasks.step import Step

_NETWORKS = {"net_detector", "net_reader"}


class Plans(NamedTuple):
    """`goals` has the last step of each part's plan."""

    request: Request
    goals: list[Step]
    validation: Validation


@dataclass(frozen=True)
class Setup:
    """`parts` are the array files to train, and `settings` is a request that lacks only its data sets."""

    detector: str
    reader: str
    parts: list[str]
    settings: Request

    @classmethod
    def of(
        cls,
        detector: str | None,
        reader: str | None,
        model: Location | None,
        fonts: Location | None,
        words: Location | None,
        **options: Any,
    ) -> "Setup":
        """`options` are the other fields of `Request`."""
        is_shipped = model is not None and os.fspath(model) == "shipped" and not Path(model).exists()
        base = None if model is None else Model.load(None if is_shipped else model)
        detector, reader, parts = _choose(detector, reader, base)
        listed = () if words is None else tuple(lists.read_lines(words))
        settings = Request(datasets=(), fonts=(), start=base, words=listed, **options)
        if settings.classes not in (49, 62):
            raise UsageError(f"--classes is 62 or 49, not {settings.classes}")
        for option, is_given, users in (
            ("--classes", settings.classes != 62, {"bof"}),
            ("--alphabet", settings.alphabet is not None, _NETWORKS),
            ("--steps", settings.steps is not None, _NETWORKS),
        ):
            if is_given and users.isdisjoint(parts):
                user = min(users).partition("_")[0]
                raise UsageError(f"{option} is for {user}, which this run does not train")
        return cls(detector, reader, parts, replace(settings, fonts=find_fonts(fonts)))

    def plan(self, datasets: Sequence[Dataset], validation: SampleList | None) -> Plans:
        settings = self.settings
        splits = [hold_out(dataset, validation) for dataset in datasets]
        held_out = tuple(held for held, _ in splits)
        request = replace(settings, datasets=tuple(training for _, training in splits), held_out=held_out)
        goals = [import_module(f"textspot.flows.plans.{part}").plan(request) for part in self.parts]
        # Validation scenes are drawn from what was asked for, whichever model the run goes on from.
        alphabet = alphabet_for(replace(settings, start=None))
        assets = Assets(settings.fonts, alphabet=alphabet, words=settings.words)
        detects = DETECTORS.get(self.detector, DETECTORS["none"]).weights in self.parts
        return Plans(request, goals, Validation.of(held_out, assets, detects=detects, quick=settings.quick))

    def model(self, plans: Plans, weights: Sequence[Arrays]) -> Model:
        """The starting model, if there is one, with the parts just trained."""
        base = self.settings.start
        files, accounts = {}, {}
        for part, goal, arrays in zip(self.parts, plans.goals, weights, strict=True):
            files[part] = pack({name: array for name, array in arrays.items() if name != CURVE})
            accounts[part] = _account(plans.request, goal)
            if CURVE in arrays:
                accounts[part][CURVE] = curves.to_record(arrays[CURVE])
        if base:
            files, accounts = {**base.files, **files}, {**base.training, **accounts}
        return Model(self.detector, self.reader, files, accounts)


def select(
    datasets: list[Dataset], exclude: Location | Sequence[Location], validation: Location | Sequence[Location]
) -> tuple[list[Dataset], SampleList | None]:
    """The data sets without the excluded samples, and the list of those to validate on."""
    excluded, listed = (SampleList.read(paths) if paths else None for paths in (exclude, validation))
    for option, chosen in (("--exclude", excluded), ("--validation", listed)):
        if chosen and not any(sample in chosen for dataset in datasets for sample in dataset.samples):
            warnings.warn(f"{option} names none of the data sets' images", stacklevel=2)
    return [excluded.split(dataset)[1] if excluded else dataset for dataset in datasets], listed


def _choose(detector: str | None, reader: str | None, base: Model | None) -> tuple[str, str, list[str]]:
    """The new model's detector and reader, and the array files to train.

    A part that is not named comes from `base`. Without one, or if neither is named, it is the thesis's.
    """
    if base is None or not (detector or reader):
        detector, reader = detector or "phase", reader or "bof"
    chosen, parts = [], []
    for role, name, table in (("detector", detector, DETECTORS), ("reader", reader, READERS)):
        if name in (None, "none"):
            name = getattr(base, role, "none")
            needed = table.get(name, table["none"]).weights
            chosen.append(name if base and (not needed or needed in base.files) else "none")
        elif name in table and table[name].pretrained:
            raise UsageError(f"the {role} {name!r} runs a pretrained model, which cannot be trained here")
        elif name in table:
            chosen.append(name)
            parts.append(table[name].weights)
        else:
            raise UsageError(f"there is no {role} {name!r}; choose from {', '.join(table)}")
    if not any(parts):
        raise UsageError("there is nothing to train: name a detector or a reader that learns")
    return chosen[0], chosen[1], [part for part in parts if part]


def _used(request: Request, plans: Sequence[Step]) -> list[tuple[Dataset, int]]:
    """Each data set, with the number of its samples that the plans read."""
    read = {id(sample) for plan in plans for sample in samples_in(plan)}
    return [(dataset, sum(id(sample) in read for sample in dataset.samples)) for dataset in request.datasets]


def warn_of_unused(plans: Plans) -> None:
    for dataset, count in _used(plans.request, plans.goals):
        if dataset.samples and not count:
            warnings.warn(f"{dataset.name}: none of the parts being trained learns from it", stacklevel=3)


def _account(request: Request, plan: Step) -> dict[str, Any]:
    """How a part was trained, for the model's manifest. It holds no path of the user's machine."""
    settings = {name: getattr(request, name) for name in ("quick", "seed", "scenes", "alphabet", "steps")}
    datasets = [
        {"name": _short_name(dataset.name), "kind": dataset.kind, "samples": count}
        | ({"model-labelled": True} if any(sample.is_model_labelled for sample in dataset.samples) else {})
        for dataset, count in _used(request, [plan])
        if count
    ]
    return {"datasets": datasets, "fonts": len(request.fonts), **settings}


def _short_name(location: str) -> str:
    path = PurePosixPath(Path(location).as_posix())
    return f"{path.parent.name}/{path.name}" if path.name == "train" and path.parent.name else path.name
