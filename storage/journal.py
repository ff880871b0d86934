"""The store's notes on runs: which are under way, which prefixes each uses, and which inputs failed."""

import json
import os
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

import psutil

from textspot.storage.keys import key_of
from textspot.storage.store import Store

T = TypeVar("T")

FOLDER = "journal"
HEARTBEAT_SECONDS = 30
RUNS_KEPT = 10
# Long enough for an outage of the store, and for clocks that differ between machines.
_SILENCE_SECONDS = 900


def _this_machine() -> str:
    """Containers may share a host name, but they count their processes apart."""
    namespace = "/proc/self/ns/pid"
    return f"{socket.gethostname()} {os.readlink(namespace) if os.path.lexists(namespace) else ''}".strip()  # noqa: PTH115


@dataclass
class RunNote:
    """`state` is "running", then "completed", "failed" or "crashed". Times are seconds since 1970.

    `series` has the prefixes that the run made or asked for. It only looks into those `borrowed`, which
    leaves them as old.
    """

    flow: str
    name: str = field(default_factory=lambda: f"{time.time_ns():016x}-{uuid.uuid4().hex[:8]}")
    machine: str = field(default_factory=_this_machine)
    process: int = field(default_factory=os.getpid)
    started: float = field(default_factory=time.time)
    seen: float = 0.0
    state: str = "running"
    flow_run_id: str | None = None
    series: list[str] = field(default_factory=list)
    borrowed: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def is_alive(self) -> bool:
        if self.state != "running":
            return False
        if self.machine != _this_machine():
            return time.time() < self.seen + _SILENCE_SECONDS
        try:
            process = psutil.Process(self.process)
            return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < self.started + 2
        except psutil.Error:
            return False


@dataclass
class Failure:
    location: str
    reason: str
    time: float = field(default_factory=time.time)


class Journal:
    def __init__(self, store: Store) -> None:
        self._objects = store.objects

    def save(self, run: RunNote) -> None:
        if run.state != "crashed":
            run.seen = time.time()
        ended = run.state != "running"
        self._put(f"{'ended' if ended else 'running'}/{run.name}", run)
        if ended:
            self._objects.delete(f"{FOLDER}/running/{run.name}.json")

    def running(self) -> list[RunNote]:
        """The runs that have not said that they ended. Some may have been killed."""
        return list(self._notes("running", RunNote))

    def runs(self) -> list[RunNote]:
        """All runs, oldest first."""
        notes = {note.name: note for note in (*self.running(), *self._notes("ended", RunNote))}
        return [notes[name] for name in sorted(notes)]

    def forget_run(self, run: RunNote) -> None:
        for folder in ("running", "ended"):
            self._objects.delete(f"{FOLDER}/{folder}/{run.name}.json")

    def trim(self) -> None:
        """Forget the older runs, but for those that show when a prefix was last used."""
        used_since: set[str] = set()
        for age, run in enumerate(sorted(self._notes("ended", RunNote), key=lambda run: -run.seen), 1):
            if age > RUNS_KEPT and used_since.issuperset(run.series):
                self.forget_run(run)
            used_since.update(run.series)

    def living(self) -> dict[str, RunNote]:
        return {run.name: run for run in self.running() if run.is_alive}

    def in_use(self, *, but_for: str = "") -> set[str]:
        """The prefixes that living runs need, but for the run of that name."""
        others = (run for name, run in self.living().items() if name != but_for)
        return {prefix for run in others for prefix in (*run.series, *run.borrowed)}

    def record_failure(self, location: str, reason: str) -> None:
        self._put(f"failures/{key_of(location)}", Failure(location, reason))

    def failures(self) -> list[Failure]:
        return sorted(self._notes("failures", Failure), key=lambda failure: failure.location)

    def forget_failure(self, location: str) -> None:
        self._objects.delete(f"{FOLDER}/failures/{key_of(location)}.json")

    def _put(self, name: str, note: Any) -> None:
        self._objects.put(f"{FOLDER}/{name}.json", json.dumps(asdict(note)).encode())

    def _notes(self, folder: str, kind: type[T]) -> Iterator[T]:
        for entry in self._objects.entries(f"{FOLDER}/{folder}"):
            # No result depends on a note, so a damaged one is passed over.
            with suppress(ValueError, TypeError):
                yield kind(**json.loads(bytes(self._objects.get(entry.path) or b"")))
