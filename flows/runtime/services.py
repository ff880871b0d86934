"""The Prefect server and the Dask cluster that a flow needs: the ones configured, or its own.

This module imports nothing heavy, so that a command can start them before it imports the flows.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import IO

from textspot.errors import TextspotError, UsageError
from textspot.io.caches import cache_folder
from textspot.io.outputs import make_folder
from textspot.tasks.worker.environment import child_environment
from textspot.threads import usable_cores

_STOP_SECONDS = 5


@dataclass
class Services:
    """`workers` is the size of the local cluster, and None on the user's own."""

    api_url: str
    own_server: bool
    workers: int | None
    _scheduler: str | IO[bytes]

    @cached_property
    def scheduler(self) -> str:
        """The Dask scheduler's address, as soon as it has one."""
        if isinstance(self._scheduler, str):
            return self._scheduler
        if address := self._scheduler.readline().decode().strip():
            return address
        raise TextspotError("the local Dask cluster did not start")


_running: ContextVar[Services | None] = ContextVar("services", default=None)


@contextmanager
def services(
    workers: int | None = None, scheduler: str | None = None, api_url: str | None = None
) -> Iterator[Services]:
    """Start what is not configured, without waiting for it. Flows inside the block share it."""
    if workers is not None and scheduler:
        raise UsageError("--workers sizes a local cluster, so it cannot go with --scheduler")
    if workers is not None and workers < 1:
        raise UsageError(f"--workers must be at least 1, not {workers}")
    outer = _running.get()
    if outer and workers in (None, outer.workers) and (not scheduler or scheduler == outer._scheduler):
        yield outer
        return
    with ExitStack() as stack:
        api_url = outer.api_url if outer else api_url or os.environ.get("PREFECT_API_URL")
        started = _start(stack, api_url, None if scheduler else workers or usable_cores(), scheduler)
        stack.callback(_running.reset, _running.set(started))
        yield started


@contextmanager
def scheduling_server() -> Iterator[tuple[str, bool]]:
    """A server without a cluster: its API's URL, and whether it was started here."""
    if configured := os.environ.get("PREFECT_API_URL"):
        yield configured, False
        return
    with ExitStack() as stack:
        yield _supervise(stack, None, None, schedules=True)[0], True


def _start(stack: ExitStack, api_url: str | None, workers: int | None, scheduler: str | None) -> Services:
    if api_url and scheduler:
        return Services(api_url, False, None, scheduler)
    own_url, announcement = _supervise(stack, api_url, workers, schedules=False)
    return Services(own_url, not api_url, workers, scheduler or announcement)


def _supervise(
    stack: ExitStack, api_url: str | None, workers: int | None, schedules: bool
) -> tuple[str, IO[bytes]]:
    """Start a server unless there is an `api_url`, and `workers`. The pipe gives their scheduler."""
    # The port is bound here and handed over, so requests wait in its queue while the server starts.
    with ExitStack() as handed_over:
        listener = None
        if not api_url:
            make_folder(cache_folder())
            _bypass_proxies()
            listener = handed_over.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1024))
            api_url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        order = {"listener": listener and listener.fileno(), "workers": workers, "schedules": schedules}
        supervisor = subprocess.Popen(
            [sys.executable, "-P", "-m", "textspot.flows.runtime.supervisor", json.dumps(order)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[listener.fileno()] if listener else [],
            env=_environment(api_url),
            # Ctrl-C goes to the driver alone, which still needs the server to record it.
            start_new_session=True,
        )
    stack.callback(_stop, supervisor)
    assert supervisor.stdout
    return api_url, supervisor.stdout


def _environment(api_url: str) -> dict[str, str]:
    quiet = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL", "DASK_LOGGING__DISTRIBUTED": "critical"}
    return {**quiet, **child_environment(), "PREFECT_API_URL": api_url}


def _bypass_proxies() -> None:
    """A company's HTTP proxy cannot reach this machine's loopback."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if exempt != "*" and "127.0.0.1" not in exempt:
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{exempt},127.0.0.1".lstrip(",")


def _stop(supervisor: subprocess.Popen[bytes]) -> None:
    """The supervisor ends everything when its input closes, as it also does if this process is killed."""
    assert supervisor.stdin and supervisor.stdout
    try:
        supervisor.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            supervisor.wait(_STOP_SECONDS)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(supervisor.pid, signal.SIGKILL)
        supervisor.wait()
        supervisor.stdout.close()
