"""What a run tells the Prefect server besides its tasks, and what it keeps off the console."""

import logging
import os
import queue
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import astuple
from itertools import islice
from typing import Any
from uuid import UUID

import httpx
import prefect.settings
from prefect import get_client
from prefect.artifacts import create_markdown_artifact, create_progress_artifact, update_progress_artifact
from prefect.context import SettingsContext, get_settings_context
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound, PrefectHTTPStatusError
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run
from prefect.states import Crashed, State
from prefect.utilities.annotations import opaque

from textspot.errors import TextspotError
from textspot.flows.runtime.access import Server, without_credentials
from textspot.flows.runtime.outcome import Outcome
from textspot.storage.journal import Journal

_MOST_LISTED = 100
_BRIEF_SECONDS = 2


class _Settings(SettingsContext):
    """Prefect spells its settings out for each task and parses them again on the worker, which takes
    most of a task's cost. Pickling them as they are takes a millisecond.
    """

    def serialize(self, include_secrets: bool = True) -> dict[str, Any]:
        return {"profile": self.profile, "settings": self.settings}


def reporting_to(server: Server) -> SettingsContext:
    """A context in which flows and their tasks report to this server."""
    current = get_settings_context()
    updates: dict[Any, Any] = {
        getattr(prefect.settings, name): value for name, value in server.environment.items()
    }
    # The driver has checked the server, and a task must not fail for want of it.
    updates[prefect.settings.PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED] = False
    return _Settings(profile=current.profile, settings=current.settings.copy_with_update(updates))


def flow_run_id() -> str:
    return str(flow_run.id)


def shown(value: Any) -> Any:
    """Options as plain data of bounded size."""
    if isinstance(value, opaque):
        return shown(value.unwrap())
    if isinstance(value, Mapping):
        return {name: shown(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        more = [f"and {len(value) - _MOST_LISTED} more"] * (len(value) > _MOST_LISTED)
        return [*map(shown, value[:_MOST_LISTED]), *more]
    if isinstance(value, str | os.PathLike):
        return without_credentials(os.fspath(value)).encode(errors="backslashreplace").decode()
    return value if value is None or isinstance(value, bool | int | float) else type(value).__name__


def mark_crashed(journal: Journal) -> None:
    """A killed driver cannot say so itself, and its run would stay "Running" for ever."""
    for note in journal.running():
        if not note.is_alive:
            if note.flow_run_id:
                crashed: State[Any] = Crashed(message="The driver was killed")
                with get_client(sync_client=True) as client, suppress(ObjectNotFound, PrefectHTTPStatusError):
                    client.set_flow_run_state(UUID(note.flow_run_id), crashed)
            note.state = "crashed"
            journal.save(note)


def leave_artifact(name: str, outcome: Outcome) -> None:
    stages = {stage: astuple(counts) for stage, counts in outcome.stages.items()}
    sections = [
        f"# {name}: {outcome}",
        *map(_literal, outcome.notes),
        _table(("stage", "computed", "reused", "failed"), stages),
        _table(("score", "value"), {score: (value,) for score, value in outcome.scores.items()}),
        _table(("failed input", "reason"), {source: (why,) for source, why in outcome.failures.items()}),
    ]
    create_markdown_artifact("\n\n".join(filter(None, sections)), f"textspot-{name}", _sync=True)  # type: ignore[call-arg]


class ProgressArtifacts:
    """A progress bar for each stage, on the run's page."""

    def __init__(self) -> None:
        self._shown: dict[str, tuple[Any, tuple[int, int]]] = {}

    def __bool__(self) -> bool:
        return bool(self._shown)

    def show(self, stages: Mapping[str, tuple[int, int]]) -> None:
        for stage, (done, total) in stages.items():
            percent, text = 100 * min(done / max(total, 1), 1), f"{stage}: {done:,} of {total:,}"
            identifier: Any
            identifier, before = self._shown.get(stage, (None, None))
            if identifier is None:
                identifier = create_progress_artifact(percent, description=text, _sync=True)  # type: ignore[call-arg]
            elif before != (done, total):
                update_progress_artifact(identifier, percent, text, _sync=True)  # type: ignore[call-arg]
            self._shown[stage] = identifier, (done, total)


def give_up_on_server() -> None:
    """Drop this process's waiting logs and events, each of which Prefect would otherwise retry at exit."""
    for service in list(EventsWorker._instances.values()):  # type: ignore[misc]
        with suppress(queue.Empty):
            while True:
                service._queue.get_nowait()
        if service._loop and service._task:
            service._loop.call_soon_threadsafe(service._task.cancel)
        service._stop()


def flush() -> None:
    """Send this process's waiting logs and events, before the server goes."""
    briefly(EventsWorker.drain_all)
    briefly(APILogWorker.drain_all)


def briefly(action: Callable[[], object]) -> None:
    """Do a last chore, unless it takes too long."""

    def attempt() -> None:
        with suppress(TextspotError, httpx.HTTPError):
            action()

    thread = threading.Thread(target=copy_context().run, args=[attempt], daemon=True)
    thread.start()
    thread.join(_BRIEF_SECONDS)


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Their logs still reach the Prefect server. Here a failure is one line, without their tracebacks."""
    handlers = [*logging.getLogger().handlers, *logging.getLogger("distributed").handlers]
    consoles = [handler for handler in handlers if isinstance(handler, logging.StreamHandler)]

    def is_not_theirs(record: logging.LogRecord) -> bool:
        return not record.name.startswith(("prefect", "distributed", "EventsWorker", "APILogWorker"))

    for console in consoles:
        console.addFilter(is_not_theirs)
    try:
        yield
    finally:
        for console in consoles:
            console.removeFilter(is_not_theirs)


def _table(heads: tuple[str, ...], rows: Mapping[str, tuple[object, ...]]) -> str:
    if not rows:
        return ""
    cells = [map(_literal, (name, *row)) for name, row in islice(rows.items(), _MOST_LISTED)]
    lines = [f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *cells)]
    return "\n".join(lines) + f"\n\nand {len(rows) - _MOST_LISTED} more" * (len(rows) > _MOST_LISTED)


def _literal(value: object) -> str:
    """File names and text from photos must not become Markdown or HTML."""
    text = " ".join(str(value).encode(errors="backslashreplace").decode().split())
    return re.sub(r"[\\`*_\[\]<>|&#!~@]|:(?=/)", lambda match: f"&#{ord(match[0])};", text)
