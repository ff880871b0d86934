"""How a spotter and its model reach the workers: once each, through the scheduler, late joiners included."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from distributed import WorkerPlugin

from textspot.errors import TextspotError
from textspot.tasks.worker.sandbox import Died, Sandbox

_contents: dict[str, bytes] = {}
_idle: list[Sandbox] = []
_lock = threading.Lock()


class ModelPlugin(WorkerPlugin):
    def __init__(self, name: str, pickled: bytes) -> None:
        self.name = name
        self.pickled = pickled

    def setup(self, worker: Any) -> None:
        with _lock:
            if not _contents:
                # The model loads while the driver still waits for the Prefect server.
                _idle.append(Sandbox())
                threading.Thread(target=_warm, args=(_idle[-1], self.pickled), daemon=True).start()
            _contents[self.name] = self.pickled

    def teardown(self, worker: Any) -> None:
        _contents.pop(self.name, None)
        _stop_if_unused()


def contents(name: str) -> bytes:
    if name not in _contents:
        raise TextspotError("the run has ended")
    return _contents[name]


@contextmanager
def borrowed_sandbox() -> Iterator[Sandbox]:
    with _lock:
        sandbox = _idle.pop() if _idle else Sandbox()
    try:
        yield sandbox
    finally:
        _idle.append(sandbox)
        _stop_if_unused()


def _stop_if_unused() -> None:
    with _lock:
        while _idle and not _contents:
            _idle.pop().stop()


def _warm(sandbox: Sandbox, pickled: bytes) -> None:
    # The first task meets the same fault, and can report it.
    with suppress(Died, TextspotError):
        sandbox.load(pickled)
