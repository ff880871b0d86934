"""The process that runs a flow's own Prefect server, Dask scheduler and workers.

They are forked from here, so each library is imported once however many workers there are. A worker
that dies is replaced. When standard input closes, the driver is done or dead, and everything ends.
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

from textspot.flows import server as prefect_server

_SERVER_FLUSH_SECONDS = 3.0
_WATCH_SECONDS = 0.1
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
    restarts: dict[int, Callable[[], None]] = {}
    server = None
    try:
        with tempfile.TemporaryDirectory(prefix="textspot-", ignore_cleanup_errors=True) as scratch:
            if listener is not None:
                prefect_server.configure(schedules)
            import_module("prefect")
            if listener is not None:
                server = _fork(partial(prefect_server.serve, listener), close=to_driver)
                os.close(listener)
            if workers:
                _prepare_dask()
                work = partial(_work, _start_scheduler(to_driver), scratch)
                restarts = {_fork(work): work for _ in range(workers)}
            _watch(restarts)
            for worker in restarts:
                os.kill(worker, signal.SIGKILL)
        if server:
            _let_finish(server)
    except BaseException:
        traceback.print_exc()
    finally:
        os.killpg(0, signal.SIGKILL)


def _watch(restarts: dict[int, Callable[[], None]]) -> None:
    while not select.select([sys.stdin], [], [], _WATCH_SECONDS)[0]:
        for child in list(restarts):
            if os.waitpid(child, os.WNOHANG)[0]:
                work = restarts.pop(child)
                restarts[_fork(work)] = work


def _let_finish(server: int) -> None:
    """The server still has the last task runs to record."""
    os.kill(server, signal.SIGTERM)
    deadline = time.monotonic() + _SERVER_FLUSH_SECONDS
    while not os.waitpid(server, os.WNOHANG)[0] and time.monotonic() < deadline:
        time.sleep(0.01)


def _fork(function: Callable[[], None], close: int | None = None) -> int:
    gc.freeze()
    if child := os.fork():
        return child
    try:
        if close is not None:
            os.close(close)
        threading.Thread(target=_outlive_no_driver, daemon=True).start()
        function()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _outlive_no_driver() -> None:
    """The supervisor may be killed too, and then cannot end its children."""
    select.select([sys.stdin], [], [])
    time.sleep(_SERVER_FLUSH_SECONDS + 1)
    os.killpg(0, signal.SIGKILL)


def _prepare_dask() -> None:
    import dask

    dask.config.set(_DASK_SETTINGS)
    # The scheduler needs these too, since it unpickles every task.
    for module in ("textspot.flows.runtime", "textspot.tasks.read_batch"):
        import_module(module)


def _start_scheduler(to_driver: int) -> str:
    reading, writing = os.pipe()
    _fork(lambda: asyncio.run(_schedule([to_driver, writing])))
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

    async def work() -> None:
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": scratch}
        async with Worker(scheduler, nthreads=1, memory_limit=0, **options) as worker:
            await worker.finished()

    gc.enable()
    asyncio.run(work())


if __name__ == "__main__":
    supervise(**json.loads(sys.argv[1]))
