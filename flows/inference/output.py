"""Gathering the exported parts of `batch`, and counting their inputs into the outcome."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from textspot.base import warn_of_unread_frames
from textspot.flows.inference.partitions import Partition, PartitionReader
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import TaskFuture
from textspot.tasks.export import Part
from textspot.tasks.results import Spool

_STAGE = "parts"


class Output:
    def __init__(self, run: RunContext, partitions: PartitionReader) -> None:
        self._run, self._partitions = run, partitions
        self._exports: dict[int, tuple[TaskFuture, tuple[int, int]]] = {}
        run.progress.expect(_STAGE, partitions.count)

    @property
    def exports(self) -> list[TaskFuture]:
        return [self._exports[number][0] for number in sorted(self._exports)]

    def add(self, partition: Partition, export: Any) -> None:
        self._run.cluster.watch(export, partial(self._take, partition))

    def parts(self) -> Sequence[bytes]:
        """Call it once, when all are there. It lists their failures, in input order."""
        for part in (future.result() for future in self.exports):
            for name, location, reason in part.failures:
                self._run.count_input(name, location, computed=True, error=reason)
            for record in part.animations:
                warn_of_unread_frames(record["source"], record)
            if part.foreign and (note := str(part.foreign).capitalize()) not in self._run.outcome.notes:
                self._run.outcome.notes.append(note)
        return _Spooled(self._run.spool, [self._exports[number][1] for number in sorted(self._exports)])

    def _take(self, partition: Partition, future: TaskFuture) -> None:
        part: Part = future.result()
        if part.lost:
            return self._partitions.again(partition, part.lost)
        self._exports[partition.number] = future, self._run.spool.put(part.content or b"")
        part.content = None
        for share in partition.hashed:
            share.result().inputs = b""
        for _, location, reason in part.failures:
            self._run.note_failure(location, reason)
        self._run.outcome.computed += part.computed
        self._run.outcome.reused += part.reused
        self._run.progress.advance(_STAGE)


class _Spooled(Sequence[bytes]):
    def __init__(self, spool: Spool, places: Sequence[tuple[int, int]]) -> None:
        self._spool, self._places = spool, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: Any) -> Any:
        return self._spool.get(self._places[number])
