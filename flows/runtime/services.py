"""The Prefect server and the Dask cluster that a flow needs: the ones configured, or its own.

This module imports nothing heavy, so that a command can start them before it imports the flows.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, MutableMapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import IO
from urllib.parse import urlsplit
from urllib.request import getproxies, getproxies_environment, proxy_bypass

from textspot.errors import TextspotError, UsageError
from textspot.flows.runtime.access import Scheduler, Server, configured_server
from textspot.io.caches import private_cache_folder
from textspot.io.outputs import make_folder
from textspot.tasks.worker.environment import child_environment
from textspot.threads import usable_cores

_STOP_SECONDS = 5


@dataclass
class Services:
    """`workers` is the size of the local cluster, and None on the user's own."""

    server: Server
    workers: int | None
    _scheduler: str | IO[bytes]

    @cached_property
    def scheduler(self) -> Scheduler:
        """The Dask scheduler, as soon as it has an address."""
        if isinstance(self._scheduler, str):
            return Scheduler(self._scheduler)
        if announcement := self._scheduler.readline():
            return Scheduler(**json.loads(announcement))
        raise TextspotError("the local Dask cluster did not start")


_running: ContextVar[Services | None] = ContextVar("services", default=None)


@contextmanager
def services(workers: int | None = None, scheduler: str | None = None) -> Iterator[Services]:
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
        server = outer.server if outer else configured_server()
        started = _start(stack, server, None if scheduler else workers or usable_cores(), scheduler)
        stack.callback(_running.reset, _running.set(started))
        yield started


@contextmanager
def scheduling_server() -> Iterator[Server]:
    """A server without a cluster."""
    with ExitStack() as stack:
        yield configured_server() or _supervise(stack, None, None, schedules=True)[0]


def _start(stack: ExitStack, server: Server | None, workers: int | None, scheduler: str | None) -> Services:
    if server and scheduler:
        return Services(server, None, scheduler)
    server, announcement = _supervise(stack, server, workers, schedules=False)
    return Services(server, workers, scheduler or announcement)


def _supervise(
    stack: ExitStack, server: Server | None, workers: int | None, schedules: bool
) -> tuple[Server, IO[bytes]]:
    """Start a server unless there is one, and `workers`. The pipe gives their scheduler."""
    # The port is bound here and handed over, so requests wait in its queue while the server starts.
    with ExitStack() as handed_over:
        listener = None
        if not server:
            make_folder(private_cache_folder())
            _bypass_proxy(os.environ, "127.0.0.1")
            listener = handed_over.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1024))
            server = Server.own(listener.getsockname()[1])
        order = {"listener": listener and listener.fileno(), "workers": workers, "schedules": schedules}
        supervisor = subprocess.Popen(
            [sys.executable, "-P", "-m", "textspot.flows.runtime.supervisor", json.dumps(order)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[listener.fileno()] if listener else [],
            env=_environment(server),
            # Ctrl-C goes to the driver alone, which still needs the server to record it.
            start_new_session=True,
        )
    stack.callback(_stop, supervisor)
    assert supervisor.stdout
    return server, supervisor.stdout


def _environment(server: Server) -> dict[str, str]:
    """The password goes here, since every user can read a command line."""
    quiet = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL", "DASK_LOGGING__DISTRIBUTED": "critical"}
    environment = {**quiet, **child_environment(), **server.environment}
    # With no proxy variable at all, Python asks macOS for its settings, and that kills a forked process.
    if not getproxies_environment():
        environment |= {f"{scheme}_proxy": url for scheme, url in getproxies().items()}
        host = urlsplit(server.api_url).hostname
        _bypass_proxy(environment, host if host and proxy_bypass(host) else "127.0.0.1")
    return environment


def _bypass_proxy(environment: MutableMapping[str, str], host: str) -> None:
    """A company's HTTP proxy cannot reach this machine's loopback, for one."""
    exempt = environment.get("no_proxy") or environment.get("NO_PROXY", "")
    if exempt != "*" and host not in exempt:
        environment["no_proxy"] = environment["NO_PROXY"] = f"{exempt},{host}".lstrip(",")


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
