"""The training flow: each part's plan, side by side; then validation; then the model folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from prefect import flow

from textspot.errors import UsageError
from textspot.flows.runtime import context
from textspot.flows.runtime.entry import FLOW_OPTIONS, with_services
from textspot.flows.runtime.outcome import Outcome
from textspot.flows.runtime.task_runner import on_driver, result_of
from textspot.flows.training.dag import run_steps
from textspot.flows.training.promotion import incumbent, promote
from textspot.flows.training.screening import without_unreadable
from textspot.flows.training.setup import Setup, select, warn_of_unused
from textspot.io.files import LocalFile, Location
from textspot.io.outputs import make_folder
from textspot.tasks.listing import open_datasets

_COUNTED_IN_FILES = ("hashes", "decoding")


@flow(name="train", description="Train a detector and a reader, and write the model.", **FLOW_OPTIONS)
def train_flow(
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
    options = {"quick": quick, "seed": seed, "scenes": scenes, "classes": classes, "steps": steps}
    setup = Setup.of(detector, reader, model, fonts, words, alphabet=alphabet, **options)
    opened = on_driver(open_datasets, [datasets] if isinstance(datasets, str | os.PathLike) else datasets)
    selected, listed = select(result_of(opened), exclude, validation)
    # A plan that cannot be made says so now, before any work.
    warn_of_unused(plans := setup.plan(selected, listed))
    folder = _model_folder(out, force)

    with context.start(store, workers, scheduler) as run:
        images = [sample.file for dataset in selected for sample in dataset.samples]
        run.check_workers([*images, *(LocalFile(font.path) for font in setup.settings.fonts)])
        usable = without_unreadable(run, selected, wait_for=[opened])
        if run.outcome.failed:
            plans = setup.plan(usable, listed)
        weights, fitted = run_steps(run, plans.goals)
        trained = setup.model(plans, weights)
        promote(run, plans.validation, trained, setup.settings.start, folder, force, wait_for=fitted)
        run.compact()
        _count_tasks(run.outcome)
        return run.outcome


train = with_services(train_flow)


def _model_folder(out: Location, force: bool) -> Path:
    if "://" in os.fspath(out):
        raise UsageError(f"{out}: a model goes into a local folder")
    if not force:
        incumbent(Path(out))
    return make_folder(out)


def _count_tasks(outcome: Outcome) -> None:
    tasks = [counts for stage, counts in outcome.stages.items() if stage not in _COUNTED_IN_FILES]
    outcome.computed = sum(counts.computed for counts in tasks)
    outcome.reused = sum(counts.reused for counts in tasks)
