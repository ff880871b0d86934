"""Running one step of a plan on a worker, and saving the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from prefect import Task, task

from textspot.evaluation import curves
from textspot.models import Model
from textspot.stages import Arrays
from textspot.storage.checkpoints import StoredCheckpoint
from textspot.storage.fingerprints import HashedFile
from textspot.storage.store import Store
from textspot.tasks.step import Step, substitute
from textspot.tasks.worker.options import ON_DRIVER, ON_WORKER, prepare_worker


@dataclass(frozen=True)
class StepInput:
    """Stands in a step's arguments for the step whose arrays are under `prefix`."""

    prefix: str


@dataclass(frozen=True)
class StepSpec:
    """`prefix` has the step's key, which stands for its `sources` as they were."""

    prefix: str
    step: Step
    attributes: Mapping[str, Any]
    checkpoint_prefix: str | None
    sources: Sequence[HashedFile]


@task(**ON_WORKER)
def run_step(store: Store, spec: StepSpec, inputs: Sequence[str]) -> str:
    """Compute a step from the groups at `inputs`, store it, and give its group's path."""
    prepare_worker(store)
    # Dask runs a finished task again if the worker that had its answer dies.
    if stored := store.groups(spec.prefix):
        return stored[-1].path
    checkpoint = StoredCheckpoint(store, spec.checkpoint_prefix) if spec.checkpoint_prefix else None
    compute = partial(_compute, store, spec.step, inputs, checkpoint)
    if spec.step.team_size > 1:
        # Imported here, since it needs PyTorch.
        from textspot.tasks.team import leading

        arrays = leading(compute, spec.step.team_size)
    else:
        arrays = compute()
    for source in spec.sources:
        source.check_unchanged()
    path = store.write(spec.prefix, arrays, spec.step.dimensions, spec.attributes).path
    if checkpoint:
        checkpoint.clear()
    return path


def _compute(
    store: Store, step: Step, inputs: Sequence[str], checkpoint: StoredCheckpoint | None, **more: object
) -> Arrays:
    prepare_worker(store)
    groups = {StepInput(path.rpartition("/")[0]): store.group(path) for path in inputs}
    arguments = substitute(dict(step.arguments), StepInput, groups.__getitem__)
    return step.function(**arguments, **({"checkpoint": checkpoint} if checkpoint else {}), **more)


@cache
def step_task(stage: str) -> Task[..., str]:
    """`run_step` under the name and key of a stage, since plans are data and name their own."""
    named = run_step.with_options(name=stage)
    named.task_key = f"{stage}-{run_step.task_key}"
    return named


@task(**ON_DRIVER)
def save_model(model: Model, out: Path) -> None:
    model.save(out)
    curves.save(model.training, out)
