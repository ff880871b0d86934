"""The training flow: each part's plan, side by side; then validation; then the model folder."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any

from textspot.datasets import Dataset, SampleList, open_dataset
from textspot.datasets.synthetic import Assets
from textspot.datasets.synthetic.fonts import find_fonts
from textspot.errors import UsageError
from textspot.flows.plans.net_examples import alphabet_for
from textspot.flows.plans.request import Request
from textspot.flows.runtime import context
from textspot.flows.runtime.outcome import Outcome
from textspot.flows.training.dag import run_steps, samples_in
from textspot.flows.training.promotion import incumbent, promote
from textspot.flows.training.screening import without_unreadable
from textspot.flows.training.validation import Validation, hold_out
from textspot.io import lists
from textspot.io.files import LocalFile, Location
from textspot.io.outputs import make_folder
from textspot.models import Model, pack
from textspot.parts import DETECTORS, READERS
from textspot.tasks.step import Step

_COUNTED_IN_FILES = ("hashes", "decoding")
_NETWORKS = {"net_detector", "net_reader"}


def train(
    datasets: Location | Sequence[Location] = (),
    *,
    out: Location,
    detector: str | None = None,
    reader: str | None = None,
    model: Location | None = None,
    fonts: Location | None = None,
    quick: bool = False,
    seed: int = 0,
    scenes: int | None = None,
    classes: int = 62,
    alphabet: str | None = None,
    words: Location | None = None,
    steps: int | None = None,
    exclude: Location | Sequence[Location] = (),
    validation: Location | Sequence[Location] = (),
    force: bool = False,
    store: Location | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Outcome:
    """Train a detector and a reader on synthetic scenes and your data sets, and write the model.

    Parameters
    ----------
    datasets : path or sequence of paths
        Labelled folders, zips or `s3://` prefixes. None is needed.
    out : path
        The model folder to write.
    detector, reader : str, optional
        What to train; "none" leaves a part out. The defaults are "phase" and "bof".
    model : path, optional
        A model to fine-tune, or "shipped". Its other parts are kept.
    fonts : path, optional
        A folder of fonts to render with, in place of the machine's.
    quick : bool
        Render less and fit less.
    seed : int
        The seed of all rendering and sampling.
    scenes : int, optional
        How many synthetic scenes to render.
    classes : {62, 49}
        For `bof`: 49 merges the letters whose two cases look alike.
    alphabet : str, optional
        For `net`: the characters to learn.
    words : path, optional
        Words to render, one on each line, in place of English.
    steps : int, optional
        For `net`: how many optimiser steps to take.
    exclude, validation : path or sequence of paths
        Lists of the images to leave out, and to validate on.
    force : bool
        Replace the model in `out` even if that one validates better.
    store : path or URL, optional
        The Zarr store. The default is `$TEXTSPOT_STORE`, or else the cache folder's.
    workers : int, optional
        The size of the local Dask cluster. The default is the usable cores.
    scheduler : str, optional
        The address of a running Dask scheduler, in place of a local cluster.

    Returns
    -------
    Outcome
        Its `scores` are the validation's, and its counts are of tasks.

    Examples
    --------
    >>> outcome = train("characters", out="model", detector="none", reader="bof", scenes=0, quick=True)
    >>> textspot.read("characters/Sample002/1.png", model="model", cropped=True).text
    '1'
    """
    options = dict(locals())
    is_shipped = model is not None and os.fspath(model) == "shipped" and not Path(model).exists()
    base = None if model is None else Model.load(None if is_shipped else model)
    detector, reader, parts = _choose(detector, reader, base)
    if classes not in (49, 62):
        raise UsageError(f"--classes is 62 or 49, not {classes}")
    for option, is_given, users in (
        ("--classes", classes != 62, {"bof"}),
        ("--alphabet", alphabet is not None, _NETWORKS),
        ("--steps", steps is not None, _NETWORKS),
    ):
        if is_given and users.isdisjoint(parts):
            raise UsageError(f"{option} is for {min(users).partition('_')[0]}, which this run does not train")
    if "://" in os.fspath(out):
        raise UsageError(f"{out}: a model goes into a local folder")
    listed = SampleList.read(validation) if validation else None
    locations = [datasets] if isinstance(datasets, str | os.PathLike) else datasets
    opened = [open_dataset(location) for location in locations]
    excluded = SampleList.read(exclude) if exclude else None
    for option, chosen in (("--exclude", excluded), ("--validation", listed)):
        if chosen and not any(sample in chosen for dataset in opened for sample in dataset.samples):
            warnings.warn(f"{option} names none of the data sets' images", stacklevel=2)
    opened = [excluded.split(dataset)[1] if excluded else dataset for dataset in opened]
    if not force:
        incumbent(Path(out))
    settings = Request(
        datasets=(),
        fonts=find_fonts(fonts),
        quick=quick,
        seed=seed,
        scenes=scenes,
        classes=classes,
        start=base,
        alphabet=alphabet,
        words=() if words is None else tuple(lists.read_lines(words)),
        steps=steps,
    )
    # Validation scenes are drawn from what was asked for, whichever model the run goes on from.
    assets = Assets(
        settings.fonts, alphabet=alphabet_for(replace(settings, start=None)), words=settings.words
    )
    detects = DETECTORS.get(detector, DETECTORS["none"]).weights in parts

    def prepare(usable: Sequence[Dataset]) -> tuple[Request, list[Step], Validation]:
        splits = [hold_out(dataset, listed) for dataset in usable]
        request = replace(settings, datasets=tuple(training for _, training in splits))
        plans = [import_module(f"textspot.flows.plans.{part}").plan(request) for part in parts]
        return (
            request,
            plans,
            Validation.of([held for held, _ in splits], assets, detects=detects, quick=quick),
        )

    # A plan that cannot be made says so now, before any work.
    prepared = prepare(opened)
    _warn_of_unused(*prepared[:2])
    folder = make_folder(out)

    with context.start("train", store, workers, scheduler) as run:
        images = [sample.file for dataset in opened for sample in dataset.samples]
        run.check_workers([*images, *(LocalFile(font.path) for font in settings.fonts)])

        def body() -> None:
            usable = without_unreadable(run, opened)
            request, plans, checks = prepare(usable) if run.outcome.failed else prepared
            weights = dict(zip(parts, map(pack, run_steps(run, plans)), strict=True))
            files = {**(base.files if base else {}), **weights}
            accounts = {part: _account(request, plan) for part, plan in zip(parts, plans, strict=True)}
            history = {**(base.training if base else {}), **accounts}
            promote(run, checks, Model(detector, reader, files, history), base, folder, force)
            tasks = [counts for stage, counts in run.outcome.stages.items() if stage not in _COUNTED_IN_FILES]
            run.outcome.computed = sum(counts.computed for counts in tasks)
            run.outcome.reused = sum(counts.reused for counts in tasks)

        return run.flow(options, body)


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


def _warn_of_unused(request: Request, plans: Sequence[Step]) -> None:
    for dataset, count in _used(request, plans):
        if dataset.samples and not count:
            warnings.warn(f"{dataset.name}: none of the parts being trained learns from it", stacklevel=3)


def _account(request: Request, plan: Step) -> dict[str, Any]:
    """How a part was trained, for the model's manifest. It holds no path of the user's machine."""
    settings = {name: getattr(request, name) for name in ("quick", "seed", "scenes", "alphabet", "steps")}
    datasets = [
        {"name": _short_name(dataset.name), "kind": dataset.kind, "samples": count}
        for dataset, count in _used(request, [plan])
        if count
    ]
    return {"datasets": datasets, "fonts": len(request.fonts), **settings}


def _short_name(location: str) -> str:
    path = PurePosixPath(Path(location).as_posix())
    return f"{path.parent.name}/{path.name}" if path.name == "train" and path.parent.name else path.name
