"""Running a graph of `Step`s: only those that are needed and not in the store, each as a task."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from textspot.datasets.labels import Sample
from textspot.datasets.synthetic.fonts import Font
from textspot.errors import InputError
from textspot.flows.inference.hashes import hash_all
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import TaskFuture, Upstream
from textspot.io.files import File
from textspot.storage.fingerprints import HashedFile
from textspot.storage.groups import DamagedGroup
from textspot.storage.keys import Hasher
from textspot.tasks.step import Step, find, substitute
from textspot.tasks.training import StepInput, StepSpec, step_task

_SHOWN_CHARACTERS = 2000
# Dask orders the steps in flight. It needs more of them than workers, since many only wait.
_FEWEST_IN_FLIGHT, _IN_FLIGHT_PER_SLOT = 64, 4


class Computed(NamedTuple):
    """The arrays of each goal, and the tasks of those that were not stored."""

    arrays: list[dict[str, Any]]
    futures: list[TaskFuture]


def run_steps(run: RunContext, goals: Sequence[Step], wait_for: Sequence[Upstream] = ()) -> Computed:
    """A damaged group on the way is dropped and computed again."""
    graph = _Graph(run, goals, wait_for)
    while True:
        graph.compute()
        if (computed := graph.load()) is not None:
            graph.count()
            return computed


class _Graph:
    """Steps with the same key are one node, named by their prefix."""

    def __init__(self, run: RunContext, goals: Sequence[Step], wait_for: Sequence[Upstream]) -> None:
        self._run, self._wait_for = run, wait_for
        steps = upstream_first(goals)
        self._hashed = _hash_samples(run, steps)
        hasher = step_hasher({location: each.key for location, each in self._hashed.items()})
        self._prefixes = {step: f"{run.name}-{step.stage}/{hasher.key(step).hex()}" for step in steps}
        self._steps = {self._prefixes[step]: step for step in steps}
        self._goals = [self._prefixes[goal] for goal in goals]
        run.uses([*self._steps, *filter(None, map(self._checkpoint, self._steps))])
        stages = {prefix.partition("/")[0] for prefix in self._steps}
        groups = (group for stage in stages for group in run.store.groups(stage))
        self._paths = {group.path.rpartition("/")[0]: group.path for group in groups}
        self._futures: dict[str, TaskFuture] = {}
        self._damaged: set[str] = set()

    def compute(self) -> None:
        """Submit what is needed, each step with the futures of its inputs, until damage is met."""
        cluster, needed = self._run.cluster, self._needed()
        totals = Counter(step.stage for step in self._steps.values())
        for stage, left in Counter(self._steps[prefix].stage for prefix in needed).items():
            self._run.progress.expect(stage, totals[stage], totals[stage] - left)
        for prefix in needed:
            while cluster.in_flight >= max(_FEWEST_IN_FLIGHT, _IN_FLIGHT_PER_SLOT * cluster.slots):
                cluster.collect()
            if not self._damaged:
                self._futures[prefix] = cluster.watch(self._submit(prefix), partial(self._take, prefix))
        cluster.collect_all()

    def load(self) -> Computed | None:
        """The goals; or None, having dropped the damaged groups that stand in their way."""
        try:
            if not self._damaged:
                arrays = [dict(self._run.store.group(self._paths[goal])) for goal in self._goals]
                return Computed(
                    arrays, [self._futures[goal] for goal in self._goals if goal in self._futures]
                )
        except DamagedGroup as damage:
            self._damaged.add(damage.path)
        while self._damaged:
            self._run.repair(path := self._damaged.pop())
            self._paths.pop(path.rpartition("/")[0], None)
        return None

    def count(self) -> None:
        for prefix, step in self._steps.items():
            counts = self._run.outcome.stage(step.stage)
            if prefix in self._futures:
                counts.computed += 1
            else:
                counts.reused += 1

    def _inputs(self, prefix: str) -> list[str]:
        return list(dict.fromkeys(self._prefixes[step] for step in _inputs(self._steps[prefix])))

    def _checkpoint(self, prefix: str) -> str | None:
        return f"checkpoints/{prefix.partition('/')[2]}" if self._steps[prefix].resumable else None

    def _needed(self) -> list[str]:
        """By depth, so that steps which wait for a long one do not keep those that could run from Dask."""
        wanted = set(self._goals) - self._paths.keys()
        for prefix in reversed(self._steps):
            if prefix in wanted:
                wanted.update(before for before in self._inputs(prefix) if before not in self._paths)
        depths: dict[str, int] = {}
        for prefix in filter(wanted.__contains__, self._steps):
            depths[prefix] = 1 + max((depths.get(before, 0) for before in self._inputs(prefix)), default=0)
        return sorted(depths, key=depths.__getitem__)

    def _submit(self, prefix: str) -> Any:
        step = self._steps[prefix]
        arguments = substitute(dict(step.arguments), Step, lambda before: StepInput(self._prefixes[before]))
        locations = [file.location for file in _files_of(step)]
        sources = [self._hashed[location] for location in locations]
        spec = StepSpec(
            prefix, replace(step, arguments=arguments), _shown(step), self._checkpoint(prefix), sources
        )
        inputs: list[Any] = [
            self._futures.get(before) or self._paths[before] for before in self._inputs(prefix)
        ]
        hashed = {self._run.hashed[location][1] for location in locations}
        wait_for = [*hashed, *(() if inputs else self._wait_for)]
        return step_task(step.stage).submit(self._run.store, spec, inputs, wait_for=wait_for)

    def _take(self, prefix: str, future: TaskFuture) -> None:
        try:
            self._paths[prefix] = future.result()
        except DamagedGroup as damage:
            self._damaged.add(damage.path)
            del self._futures[prefix]
        else:
            self._run.progress.advance(self._steps[prefix].stage)


def samples_in(goal: Step) -> Iterator[Sample]:
    """Every sample that a plan reads."""
    return (sample for step in upstream_first([goal]) for sample in find(step.arguments, Sample))


def _files_of(step: Step) -> Iterator[File]:
    return (file for sample in find(step.arguments, Sample) for file in (sample.file, sample.mask) if file)


def _hash_samples(run: RunContext, steps: Sequence[Step]) -> dict[str, HashedFile]:
    hashed = {}
    for each in hash_all(
        run, list({file.location: file for step in steps for file in _files_of(step)}.values())
    ):
        if isinstance(each, InputError):
            raise each
        hashed[each.file.location] = each
    return hashed


def step_hasher(contents: Mapping[str, object]) -> Hasher:
    """Gives steps their keys. `contents` has the key of each sample's file, by location."""

    def stand_in(value: object) -> object:
        if isinstance(value, Step):
            function = f"{value.function.__module__}.{value.function.__qualname__}"
            return value.stage, function, value.version, value.arguments
        if isinstance(value, Sample):
            return (
                contents[value.file.location],
                repr(value.labels),
                value.mask and contents[value.mask.location],
            )
        if isinstance(value, Font):
            return value.family, value.style, value.file_size
        return value

    return Hasher(stand_in)


def upstream_first(goals: Sequence[Step]) -> list[Step]:
    order: dict[Step, None] = {}

    def visit(step: Step) -> None:
        if step not in order:
            for before in _inputs(step):
                visit(before)
            order[step] = None

    for goal in goals:
        visit(goal)
    return list(order)


def _inputs(step: Step) -> Iterator[Step]:
    return find(step.arguments, Step)


def _shown(step: Step) -> dict[str, Any]:
    """A step's settings, for its group's attributes."""
    shown: dict[str, Any] = {"version": step.version}
    for name, value in step.arguments.items():
        if value is None or isinstance(value, bool | int | float | str):
            shown[name] = value
        elif is_dataclass(value) and not isinstance(value, Step) and len(repr(value)) < _SHOWN_CHARACTERS:
            shown[name] = repr(value)
    return shown
