"""Running a flow on a schedule, as a Prefect deployment."""

import asyncio
import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any, get_args

import psutil
from prefect import Flow, get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.states import State
from prefect.types.entrypoint import EntrypointType
from tzlocal import get_localzone_name

from textspot.errors import TextspotError, UsageError
from textspot.flows import FlowName
from textspot.flows.runtime import preflight, reporting
from textspot.flows.runtime.access import Server
from textspot.flows.runtime.services import scheduling_server
from textspot.io.atomic import replacing
from textspot.io.caches import private_cache_folder
from textspot.io.outputs import make_folder
from textspot.storage.keys import key_of

_POLL_SECONDS = 2
_SERVED_BY = "TEXTSPOT_SERVED_BY"
# Prefect limits the size of a run's parameters.
_MOST_INPUTS = 100


def __getattr__(name: str) -> Flow[..., Any]:
    """The entry points of `serve`: each flow, with hooks that tie it to the command and report there."""
    if name not in get_args(FlowName):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _flow(name).with_options(on_running=[_join_command], on_completion=[_tell], on_failure=[_tell])


def serve(
    command: FlowName,
    options: dict[str, Any],
    *,
    cron: str | None = None,
    interval: float | None = None,
    name: str | None = None,
) -> None:
    """Run a flow on a schedule until interrupted. A run that falls due during another is skipped."""
    parameters = {option: value for option, value in options.items() if option != "json"}
    schedule = _schedule(cron, interval)
    name = name or f"{command}-{key_of((command, options, str(Path.cwd())))[:8]}"
    if len(parameters.get("inputs", ())) > _MOST_INPUTS:
        parameters["inputs"] = list(_in_lists(parameters["inputs"]))
    try:
        deployment: Any = _flow(command).to_deployment(
            name,
            schedule=schedule,
            parameters=parameters,
            concurrency_limit=ConcurrencyLimitConfig(
                limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW, grace_period_seconds=60
            ),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    except ValueError as error:
        raise UsageError(f"--name {name}: {str(error).splitlines()[0]}") from error
    deployment.entrypoint = f"{__name__}.{command}"
    served_by = {"process": os.getpid(), "folder": str(Path.cwd()), "json": options.get("json")}
    with scheduling_server() as server, reporting.reporting_to(server), reporting.quiet_libraries():
        preflight.check_server(server)
        os.environ.update({_SERVED_BY: json.dumps(served_by), **server.environment})
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        asyncio.run(_serve(deployment, server))


async def _serve(deployment: RunnerDeployment, server: Server) -> None:
    runner = Runner(query_seconds=_POLL_SECONDS, prefetch_seconds=0, limit=None)
    identifier = await runner.aadd_deployment(deployment)
    if server.is_own:
        # The server that lent the one slot to a killed run is gone, and cannot take it back.
        async with get_client() as client:
            free = GlobalConcurrencyLimitUpdate(active_slots=0)
            await client.update_global_concurrency_limit(f"deployment:{identifier}", free)
    page = server.link(f"/deployments/deployment/{identifier}")
    print(f"Serving {deployment.name} until Ctrl-C. Prefect: {page}", file=sys.stderr)
    await runner.start()


def _schedule(cron: str | None, interval: float | None) -> Schedule:
    if (cron is None) == (interval is None):
        raise UsageError("give either --cron or --interval")
    if interval is not None:
        if not 1 <= interval <= 10**9:
            raise UsageError(f"--interval must be at least 1 second, not {interval}")
        return Interval(interval)
    try:
        return Cron(str(cron), timezone=get_localzone_name() or "UTC")
    except ValueError as error:
        raise UsageError(f"--cron {cron!r} is not a cron expression such as '0 2 * * *'") from error


def _flow(name: str) -> Flow[..., Any]:
    return getattr(import_module(f"textspot.flows.{name}_flow"), f"{name}_flow")


def _in_lists(inputs: Sequence[str]) -> Iterator[str]:
    """The same arguments, with each run of those that a line can hold as an `@list` in the cache."""

    def fits_a_line(path: str) -> bool:
        return path.isprintable() and path == path.strip(' "') and not path.startswith(("@", "#", "-"))

    for fit, paths in ((fit, list(run)) for fit, run in groupby(inputs, fits_a_line)):
        if fit:
            listing = make_folder(private_cache_folder() / "served") / f"{key_of(paths)}.txt"
            with replacing(listing) as stream:
                stream.write("\n".join(paths).encode())
        yield from [f"@{listing}"] if fit else paths


def _join_command(flow: object, flow_run: object, state: object) -> None:
    if served_by := json.loads(os.environ.get(_SERVED_BY, "{}")):
        os.chdir(served_by["folder"])
        threading.Thread(target=_end_with, args=[served_by["process"]], daemon=True).start()


def _tell(flow: Flow[..., Any], flow_run: object, state: State[Any]) -> None:
    # Only the goodbye to the server is left, and Ctrl-C would turn that into a traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    outcome = state.result(raise_on_failure=False, _sync=True)  # type: ignore[call-overload]
    if isinstance(outcome, TextspotError):
        print(f"textspot: {outcome}", file=sys.stderr)
    elif isinstance(outcome, BaseException):
        traceback.print_exception(outcome)
    else:
        print(*outcome.notes, f"{flow.name}: {outcome}", sep="\n", file=sys.stderr)
        if json.loads(os.environ.get(_SERVED_BY, "{}")).get("json"):
            print(json.dumps(outcome.to_record()), flush=True)


def _end_with(server: int) -> None:
    """A run does not outlive the command that serves it. The next one goes on from the store."""
    with suppress(psutil.Error):
        process = psutil.Process(server)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            threading.Event().wait(0.5)
    os.kill(os.getpid(), signal.SIGKILL)
