"""Running a graph of `Step`s: only those that are needed and not in the store, each as a task."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any
from uuid import UUID

from textspot.datasets.labels import Sample
from textspot.datasets.synthetic.fonts import Font
from textspot.errors import InputError
from textspot.flows.inference.hashes import hash_files
from textspot.flows.runtime.cluster import Call
from textspot.flows.runtime.context import RunContext
from textspot.io.files import File
from textspot.storage.fingerprints import HashedFile
from textspot.storage.groups import DamagedGroup, Group
from textspot.storage.keys import Hasher
from textspot.tasks.step import Step
from textspot.tasks.training import run_step

_SHOWN_CHARACTERS = 2000


def run_steps(run: RunContext, goals: Sequence[Step]) -> list[dict[str, Any]]:
    """The arrays of each goal. A damaged group on the way is dropped and computed again."""
    graph = _Graph(run, goals)
    while True:
        try:
            graph.compute()
            arrays = [dict(graph.stored(goal) or {}) for goal in goals]
        except DamagedGroup as damage:
            graph.forget(damage.path)
        else:
            graph.count()
            return arrays


class _Graph:
    """Steps with the same key are one node, named by their prefix."""

    def __init__(self, run: RunContext, goals: Sequence[Step]) -> None:
        self._run = run
        self._goals = goals
        steps = upstream_first(goals)
        self._hashed = _hash_samples(run, steps)
        hasher = step_hasher({location: each.key for location, each in self._hashed.items()})
        self._prefixes = {step: f"{run.name}-{step.stage}/{hasher.key(step).hex()}" for step in steps}
        self._steps = {self._prefixes[step]: step for step in steps}
        stages = {prefix.partition("/")[0] for prefix in self._steps}
        groups = (group for stage in stages for group in run.store.groups(stage))
        self._groups = {group.path.rpartition("/")[0]: group for group in groups}
        self._task_runs: dict[str, UUID] = {}
        self._running: set[str] = set()
        run.uses([*self._steps, *filter(None, map(self._checkpoint, self._steps))])

    def stored(self, step: Step) -> Group | None:
        return self._groups.get(self._prefixes[step])

    def forget(self, path: str) -> None:
        self._run.repair(path)
        prefix = path.rpartition("/")[0]
        if prefix in self._groups and self._groups[prefix].path == path:
            del self._groups[prefix]

    def compute(self) -> None:
        cluster = self._run.cluster
        needed = self._needed()
        self._show(needed)
        waits_for = {prefix: self._inputs(prefix) & needed.keys() for prefix in needed}
        followers = defaultdict(list)
        for prefix, inputs in waits_for.items():
            for before in inputs:
                followers[before].append(prefix)
        ready = deque(prefix for prefix in needed if not waits_for[prefix] and prefix not in self._running)
        while ready or self._running:
            # No call queues behind another, which may take hours.
            while ready and cluster.in_flight < cluster.slots:
                self._submit(ready.popleft())
            for prefix in followers.pop(self._collect(), ()):
                waits_for[prefix] = {before for before in waits_for[prefix] if before not in self._groups}
                if not waits_for[prefix] and prefix not in self._running and prefix not in self._groups:
                    ready.appendleft(prefix)

    def count(self) -> None:
        for prefix, step in self._steps.items():
            counts = self._run.outcome.stage(step.stage)
            if prefix in self._task_runs:
                counts.computed += 1
            else:
                counts.reused += 1

    def _inputs(self, prefix: str) -> set[str]:
        return {self._prefixes[step] for step in _inputs(self._steps[prefix])}

    def _checkpoint(self, prefix: str) -> str | None:
        return f"checkpoints/{prefix.partition('/')[2]}" if self._steps[prefix].resumable else None

    def _needed(self) -> dict[str, Step]:
        wanted = {self._prefixes[goal] for goal in self._goals} - self._groups.keys()
        for prefix in reversed(self._steps):
            if prefix in wanted:
                wanted |= {before for before in self._inputs(prefix) if before not in self._groups}
        return {prefix: step for prefix, step in self._steps.items() if prefix in wanted}

    def _show(self, needed: Mapping[str, Step]) -> None:
        totals = Counter(step.stage for step in self._steps.values())
        for stage, left in Counter(step.stage for step in needed.values()).items():
            self._run.progress.expect(stage, totals[stage], totals[stage] - left)

    def _submit(self, prefix: str) -> None:
        step = self._steps[prefix]
        arguments = replace_steps(dict(step.arguments), self.stored)
        checkpoint = self._checkpoint(prefix)
        sources = [self._hashed[file.location] for file in _files_of(step)]
        order = (
            self._run.store,
            prefix,
            step.function,
            arguments,
            step.dimensions,
            _shown(step),
            checkpoint,
            sources,
        )
        after = tuple(self._task_runs[before] for before in self._inputs(prefix) if before in self._task_runs)
        self._run.cluster.submit(Call(step.stage, run_step, order, about=prefix, after=after))
        self._running.add(prefix)

    def _collect(self) -> str:
        try:
            done = self._run.cluster.collect()
        finally:
            self._running = {call.about for call in self._run.cluster.running}
        if not done:
            return ""
        call, path = done
        self._groups[call.about] = self._run.store.group(path)
        self._task_runs[call.about] = call.task_run_id
        self._run.progress.advance(call.stage)
        return call.about


def samples_in(goal: Step) -> Iterator[Sample]:
    """Every sample that a plan reads."""
    return (sample for step in upstream_first([goal]) for sample in _find(step.arguments, Sample))


def _files_of(step: Step) -> Iterator[File]:
    return (file for sample in _find(step.arguments, Sample) for file in (sample.file, sample.mask) if file)


def _hash_samples(run: RunContext, steps: Sequence[Step]) -> dict[str, HashedFile]:
    hashed = {}
    for each in hash_files(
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
    return _find(step.arguments, Step)


def _find(value: object, kind: type) -> Iterator[Any]:
    """Every `kind` in nested arguments, without looking inside steps."""
    if isinstance(value, kind):
        yield value
    elif isinstance(value, Mapping):
        yield from _find(list(value.values()), kind)
    elif isinstance(value, list | tuple):
        for item in value:
            # There may be thousands of these in every step.
            if not isinstance(item, Font | str):
                yield from _find(item, kind)
    elif kind is Sample and is_dataclass(value) and not isinstance(value, Step):
        yield from _find(vars(value), kind)


def replace_steps(value: Any, replacement: Callable[[Step], object]) -> Any:
    if isinstance(value, Step):
        return replacement(value)
    if type(value) is dict:
        return {name: replace_steps(item, replacement) for name, item in value.items()}
    if type(value) in (list, tuple) and any(_find(value, Step)):
        return type(value)(replace_steps(item, replacement) for item in value)
    return value


def _shown(step: Step) -> dict[str, Any]:
    """A step's settings, for its group's attributes."""
    shown: dict[str, Any] = {"version": step.version}
    for name, value in step.arguments.items():
        if value is None or isinstance(value, bool | int | float | str):
            shown[name] = value
        elif is_dataclass(value) and not isinstance(value, Step) and len(repr(value)) < _SHOWN_CHARACTERS:
            shown[name] = repr(value)
    return shown
