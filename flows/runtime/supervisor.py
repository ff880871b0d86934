"""The process that runs a flow's own Prefect server, Dask scheduler and workers.

They are forked from here, so each library is imported once however many workers there are. A worker
or a server that is killed is replaced. When standard input closes, the driver is done or dead, and
everything ends.
"""

import asyncio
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
from contextlib import suppress
from functools import partial
from importlib import import_module

from textspot.flows.runtime import server as prefect_server

_SERVER_FLUSH_SECONDS = 3.0
_WATCH_SECONDS = 0.1
_CANNOT_RUN = 87
_DASK_SETTINGS = {
    # A long fit may be silent for hours, and the driver itself retries what a dead worker had.
    "distributed.scheduler.worker-ttl": None,
    "distributed.scheduler.allowed-failures": 0,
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
                _prepare_dask()
                work = partial(_work, _start_scheduler(to_driver), scratch)
                cluster = [_Child(work) for _ in range(workers)]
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


def _prepare_dask() -> None:
    import dask

    dask.config.set(_DASK_SETTINGS)
    # The scheduler needs these too, since it unpickles every task.
    for module in ("textspot.flows.runtime.context", "textspot.tasks.inference"):
        import_module(module)


def _start_scheduler(to_driver: int) -> str:
    reading, writing = os.pipe()
    _Child(lambda: asyncio.run(_schedule([to_driver, writing])))
    os.close(writing)
    os.close(to_driver)
    with os.fdopen(reading) as announcement:
        return announcement.readline().strip()


async def _schedule(listeners: list[int]) -> None:
    from distributed import Scheduler

    async with Scheduler(host="127.0.0.1", port=0, dashboard_address="127.0.0.1:0") as scheduler:
        gc.enable()
        for listener in listeners:
            with suppress(BrokenPipeError):
                os.write(listener, f"{scheduler.address}\n".encode())
        await scheduler.finished()


def _work(scheduler: str, scratch: str) -> None:
    from distributed import Worker
    from prefect.context import SyncClientContext
    from prefect.settings import PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED, temporary_settings

    async def work() -> None:
        async with Worker(
            scheduler,
            nthreads=1,
            memory_limit=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=scratch,
        ) as worker:
            await worker.finished()

    gc.enable()
    # Every task would make two clients, and load all the certificates for each. The server may not be up yet.
    with temporary_settings({PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False}), SyncClientContext():
        asyncio.run(work())


if __name__ == "__main__":
    supervise(**json.loads(sys.argv[1]))
