"""Running a flow on a schedule, as a Prefect deployment."""

import asyncio
import json
import os
import signal
import sys
import threading
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

import psutil
from prefect import flow, get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.states import Completed, Failed, State
from prefect.types.entrypoint import EntrypointType
from tzlocal import get_localzone_name

from textspot import flows
from textspot.errors import TextspotError, UsageError
from textspot.flows import FlowName
from textspot.flows.runtime import preflight, reporting
from textspot.flows.runtime.access import Server
from textspot.flows.runtime.services import scheduling_server
from textspot.storage.keys import key_of

_POLL_SECONDS = 2
_SERVED_BY = "TEXTSPOT_SERVED_BY"


@flow(name="textspot", persist_result=False)
def scheduled(command: FlowName, options: dict[str, Any], folder: str = ".") -> State[Any]:
    """Run a flow with these keywords. Relative paths start from `folder`."""
    if _SERVED_BY in os.environ:
        threading.Thread(target=_end_with, args=(int(os.environ[_SERVED_BY]),), daemon=True).start()
    keywords = {name: value for name, value in options.items() if name != "json"}
    try:
        with chdir(folder):
            outcome = getattr(flows, command)(**keywords)
    except TextspotError as error:
        print(f"textspot: {error}", file=sys.stderr)
        return Failed(message=str(error))
    finally:
        if _SERVED_BY in os.environ:
            # Only the goodbye to the server is left, and Ctrl-C would turn that into a traceback.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    print(*outcome.notes, f"{command}: {outcome}", sep="\n", file=sys.stderr)
    if options.get("json"):
        print(json.dumps(outcome.to_record()), flush=True)
    return Completed(message=str(outcome))


def serve(
    command: FlowName,
    options: dict[str, Any],
    *,
    cron: str | None = None,
    interval: float | None = None,
    name: str | None = None,
) -> None:
    """Run a flow on a schedule until interrupted. A run that falls due during another is skipped."""
    parameters = {"command": command, "options": options, "folder": str(Path.cwd())}
    schedule = _schedule(cron, interval)
    try:
        deployment: Any = scheduled.to_deployment(
            name or f"{command}-{key_of(parameters)[:8]}",
            schedule=schedule,
            parameters=parameters,
            concurrency_limit=ConcurrencyLimitConfig(
                limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW, grace_period_seconds=60
            ),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    except ValueError as error:
        raise UsageError(f"--name {name}: {str(error).splitlines()[0]}") from error
    with scheduling_server() as server, reporting.reporting_to(server), reporting.quiet_libraries():
        preflight.check_server(server)
        os.environ.update({_SERVED_BY: str(os.getpid()), **server.environment})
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


def _end_with(server: int) -> None:
    """A run does not outlive the command that serves it. The next one goes on from the store."""
    with suppress(psutil.Error):
        process = psutil.Process(server)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            threading.Event().wait(0.5)
    os.kill(os.getpid(), signal.SIGKILL)
