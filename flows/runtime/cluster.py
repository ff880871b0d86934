"""Running calls as Prefect tasks on a Dask cluster, a bounded number at a time."""

import queue
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import cloudpickle
from distributed import Client, KilledWorker
from distributed.comm import CommClosedError
from prefect.client.schemas.objects import TaskRunResult
from prefect.context import FlowRunContext

from textspot import __version__
from textspot.errors import TextspotError, UsageError
from textspot.tasks.worker.execute import task_named
from textspot.tasks.worker.model_plugin import ModelPlugin

# A worker also dies for reasons of its own, so a call is blamed only when many have died under it.
_DEATHS_ALLOWED = 8
_RECOUNT_SECONDS = 1.0
_PATIENCE_SECONDS = 20
_PLUGIN_PREFIX = "textspot/"


@dataclass(eq=False)
class Call:
    """`function(*arguments)` as a task named `stage`. `after` draws its edges in Prefect's graph.

    `about` stays on the driver, for whoever collects the result.
    """

    stage: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    about: Any = None
    after: tuple[UUID, ...] = ()
    task_run_id: UUID = field(init=False)
    deaths: int = field(default=0, init=False)


class Cluster:
    def __init__(self, client: Client, say: Callable[[str], None]) -> None:
        self.client = client
        self._say = say
        self._running: dict[Call, Any] = {}
        self._finished: queue.SimpleQueue[Call] = queue.SimpleQueue()
        self._broadcast: dict[int, tuple[object, str]] = {}
        self._slots = 0
        self._counted = 0.0
        self._last_seen_working: float | None = time.monotonic()

    @property
    def slots(self) -> int:
        """How many tasks can run at once. Workers come and go, so it is counted afresh."""
        if time.monotonic() > self._counted + _RECOUNT_SECONDS or not self._slots:
            try:
                self._slots = sum(self.client.nthreads().values())
            except (OSError, AttributeError, CancelledError) as error:
                raise _lost_scheduler() from error
            self._counted = time.monotonic()
            self._note_idleness()
        return max(self._slots, 1)

    @property
    def in_flight(self) -> int:
        return len(self._running)

    @property
    def running(self) -> list[Call]:
        return list(self._running)

    def broadcast(self, thing: object) -> str:
        """Send something to every worker, present and future, once. Gives the plugin's name."""
        if id(thing) not in self._broadcast:
            name = f"{_PLUGIN_PREFIX}{self.client.id}/{len(self._broadcast)}"
            try:
                pickled = cloudpickle.dumps(thing)
            except Exception as error:
                raise UsageError(f"the detector or reader cannot be sent to the workers ({error})") from error
            self._broadcast[id(thing)] = thing, name
            self.client.register_plugin(ModelPlugin(name, pickled))
        return self._broadcast[id(thing)][1]

    def clear_plugins(self) -> None:
        """Take this run's plugins off the cluster, and those of any driver that was killed."""
        prefix, own = _PLUGIN_PREFIX, self.client.id

        # Defined here so that it travels as code: the scheduler need not have textspot.
        def abandoned(dask_scheduler: Any) -> list[str]:
            senders = {
                n: n[len(prefix) :].partition("/")[0]
                for n in dask_scheduler.worker_plugins
                if n.startswith(prefix)
            }
            return [
                name
                for name, sender in senders.items()
                if sender == own or sender not in dask_scheduler.clients
            ]

        with suppress(Exception):  # the scheduler may be gone, or another driver may be clearing too
            for name in self.client.run_on_scheduler(abandoned):
                self.client.unregister_worker_plugin(name)

    def wait_for_a_worker(self) -> None:
        while self.slots and not self._slots:
            time.sleep(_RECOUNT_SECONDS / 4)

    def map(self, calls: Iterable[Call]) -> Iterator[tuple[Call, Any]]:
        """Each call with its result, as they finish. Every worker has its next call waiting."""
        for call in calls:
            self.submit(call)
            while self.in_flight >= 2 * self.slots:
                if done := self.collect():
                    yield done
        while self.in_flight:
            if done := self.collect():
                yield done

    def submit(self, call: Call) -> None:
        context = FlowRunContext.get()
        assert context, "tasks are submitted from inside a flow"
        parameters = {"version": __version__, "call": cloudpickle.dumps((call.function, call.arguments))}
        edges: Any = {"call": {TaskRunResult(id=task_run_id) for task_run_id in call.after}}
        future = context.task_runner.submit(task_named(call.stage), parameters, dependencies=edges)
        call.task_run_id = future.task_run_id
        self._running[call] = future
        future.wrapped_future.add_done_callback(lambda _: self._finished.put(call))

    def collect(self) -> tuple[Call, Any] | None:
        """The next call to finish, with its result; or None after a moment, to let new workers be fed.

        A call's error is raised here. A call whose worker died is submitted again.
        """
        try:
            call = self._finished.get(timeout=_RECOUNT_SECONDS)
        except queue.Empty:
            _ = self.slots
            return None
        try:
            return call, self._running.pop(call).result()
        except KilledWorker as error:
            call.deaths += 1
            if call.deaths > _DEATHS_ALLOWED:
                raise TextspotError(
                    f"{call.deaths} workers died in one task of stage {call.stage}; it may need more memory"
                ) from error
            self.submit(call)
            return None
        except (CancelledError, CommClosedError) as error:
            raise _lost_scheduler() from error

    def _note_idleness(self) -> None:
        if self._slots:
            self._last_seen_working = self._counted
        elif self._last_seen_working and self._counted > self._last_seen_working + _PATIENCE_SECONDS:
            self._last_seen_working = None
            self._say("The cluster has no worker; waiting for one to join")


def _lost_scheduler() -> TextspotError:
    return TextspotError("the Dask scheduler is gone; run the same command again to go on")
