"""The process that runs a flow's own Prefect server, Dask scheduler and workers.

They are forked from here, so each library is imported once however many workers there are: Dask's
`LocalCluster` takes over four times the CPU to start eight, and twice the memory. A worker or a server that
is killed is replaced. When standard input closes, the driver is done or dead, and everything ends.
"""

import gc
import json
import os
import select
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from importlib import import_module

from textspot.flows.runtime import server as prefect_server

_SERVER_FLUSH_SECONDS = 3.0
_WATCH_SECONDS = 0.1
_CANNOT_RUN = 87
_FEW_WORKERS = 4
_DASK_SETTINGS = {
    # A long fit may be silent for hours.
    "distributed.scheduler.worker-ttl": None,
    # A worker also dies for reasons of its own, so a task is blamed only when many have died under it.
    "distributed.scheduler.allowed-failures": 8,
    # Watching itself a hundred times a second would take a few percent of a worker's core.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "2s",
}


def supervise(listener: int | None, workers: int | None, schedules: bool) -> None:
    to_driver = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Collecting during imports frees nothing and takes a fifth of their time.
    gc.disable()
    server: list[_Child] = []
    cluster: list[_Child] = []
    try:
        with tempfile.TemporaryDirectory(prefix="textspot-", ignore_cleanup_errors=True) as scratch:
            if listener is not None:
                prefect_server.configure(schedules)
            import_module("prefect")
            if listener is not None:
                server = [_Child(partial(prefect_server.serve, listener), unwanted=to_driver)]
            if workers:
                cluster = _start_cluster(workers, to_driver, scratch)
            while not select.select([sys.stdin], [], [], _WATCH_SECONDS)[0]:
                for child in (*server, *cluster):
                    child.restart_if_dead()
            for child in cluster:
                os.kill(child.pid, signal.SIGKILL)
        for child in server:
            _let_finish(child.pid)
    except BaseException:
        traceback.print_exc()
    finally:
        os.killpg(0, signal.SIGKILL)


class _Child:
    """A forked process. It closes the descriptor `unwanted`, whose other end must not be kept waiting."""

    def __init__(self, function: Callable[[], object], unwanted: int | None = None) -> None:
        self._function = function
        self.pid = self._fork(unwanted)

    def restart_if_dead(self) -> None:
        ended, status = os.waitpid(self.pid, os.WNOHANG)
        if ended and os.waitstatus_to_exitcode(status) == _CANNOT_RUN:
            os.killpg(0, signal.SIGKILL)
        if ended:
            self.pid = self._fork(None)

    def _fork(self, unwanted: int | None) -> int:
        gc.freeze()
        if pid := os.fork():
            return pid
        try:
            if unwanted is not None:
                os.close(unwanted)
            threading.Thread(target=_outlive_no_driver, daemon=True).start()
            self._function()
            os._exit(0)
        except BaseException as error:
            print(f"textspot: the local Prefect server or Dask cluster failed: {error!r}", file=sys.stderr)
        finally:
            os._exit(_CANNOT_RUN)


def _let_finish(server: int) -> None:
    """The server still has the last task runs to record."""
    os.kill(server, signal.SIGTERM)
    deadline = time.monotonic() + _SERVER_FLUSH_SECONDS
    while not os.waitpid(server, os.WNOHANG)[0] and time.monotonic() < deadline:
        time.sleep(0.01)


def _outlive_no_driver() -> None:
    """The supervisor may be killed too, and then cannot end its children."""
    select.select([sys.stdin], [], [])
    time.sleep(_SERVER_FLUSH_SECONDS + 1)
    os.killpg(0, signal.SIGKILL)


def _start_cluster(workers: int, to_driver: int, scratch: str) -> list[_Child]:
    """Gives the workers."""
    import dask

    dask.config.set({**_DASK_SETTINGS, "temporary-directory": scratch})
    # The scheduler needs these too, since it unpickles every task.
    import_module("textspot.flows.batch_flow")
    if workers > _FEW_WORKERS:
        # Arrow imports it in each worker that writes a table.
        import_module("pandas")
    from distributed import Security

    from textspot.flows.runtime import local_cluster

    security = Security.temporary()
    reading, writing = os.pipe()
    _Child(partial(local_cluster.schedule, security, [to_driver, writing]))
    os.close(writing)
    os.close(to_driver)
    with os.fdopen(reading) as announcement:
        address = json.loads(announcement.readline())["address"]
    return [_Child(partial(local_cluster.work, address, security, scratch)) for _ in range(workers)]


if __name__ == "__main__":
    supervise(**json.loads(sys.argv[1]))
