"""A run's Dask cluster: its size, its plugins, and the tasks in flight on it."""

import queue
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from textspot.errors import TextspotError, UsageError
from textspot.flows.runtime.task_runner import TaskFuture
from textspot.tasks.worker.model_plugin import ModelPlugin

_RECOUNT_SECONDS = 1.0
_PATIENCE_SECONDS = 20
_PLUGIN_PREFIX = "textspot/"


class Cluster:
    def __init__(self, client: Client, say: Callable[[str], None]) -> None:
        self.client = client
        self.in_flight = 0
        self._say = say
        self._finished: queue.SimpleQueue[tuple[TaskFuture, Callable[[TaskFuture], object]]] = (
            queue.SimpleQueue()
        )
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
    def has_room(self) -> bool:
        """Every worker has its next task waiting, and no more, so that new workers find work too."""
        return self.in_flight < 2 * self.slots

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

    def watch(self, future: Any, then: Callable[[TaskFuture], object] = TaskFuture.result) -> TaskFuture:
        """Count a submitted task as in flight, until `collect` calls `then` with its finished future.

        Prefect's `as_completed` takes a fixed list, and cannot return now and then to feed new workers.
        """
        self.in_flight += 1
        future.wrapped_future.add_done_callback(lambda _: self._finished.put((future, then)))
        return future

    def collect(self) -> None:
        """Handle the next task to finish, or return after a moment, to let new workers be fed."""
        try:
            future, then = self._finished.get(timeout=_RECOUNT_SECONDS)
        except queue.Empty:
            _ = self.slots
            return
        self.in_flight -= 1
        try:
            future.wait()
        except KilledWorker as error:
            name = str(error.task).rpartition("-")[0]
            raise TextspotError(
                f"{error.allowed_failures + 1} workers died in one task, {name}; it may need more memory"
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise _lost_scheduler() from error
        then(future)

    def collect_all(self) -> None:
        while self.in_flight:
            self.collect()

    def wait_for_room(self) -> None:
        while not self.has_room:
            self.collect()

    def _note_idleness(self) -> None:
        if self._slots:
            self._last_seen_working = self._counted
        elif self._last_seen_working and self._counted > self._last_seen_working + _PATIENCE_SECONDS:
            self._last_seen_working = None
            self._say("The cluster has no worker; waiting for one to join")


def _lost_scheduler() -> TextspotError:
    return TextspotError("the Dask scheduler is gone; run the same command again to go on")
