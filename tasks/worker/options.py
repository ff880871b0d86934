"""What all tasks share: their Prefect options, and the checks that a worker makes before one."""

import traceback
from functools import cache
from typing import Any

from distributed import get_worker
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.states import State

from textspot import __version__
from textspot.errors import TextspotError, UsageError
from textspot.storage.store import Store
from textspot.tasks.worker.retries import is_transient
from textspot.threads import limit_threads

RETRY_SECONDS = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0]


def _worth_retrying(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.data, BaseException) and is_transient(state.data)


def _keep_traceback(_task: object, _run: object, state: State[Any]) -> None:
    """An exception is pickled on its way to the driver, which loses its traceback but not its notes."""
    error = state.result(raise_on_failure=False, _sync=True)  # type: ignore[call-overload]
    if isinstance(error, Exception) and not isinstance(error, TextspotError):
        note = "On the worker:\n" + "".join(traceback.format_tb(error.__traceback__))
        if note not in getattr(error, "__notes__", ()):
            error.add_note(note)


# The store alone says what is done, so Prefect caches and keeps nothing.
ON_DRIVER: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}
ON_WORKER: dict[str, Any] = {
    **ON_DRIVER,
    "retries": len(RETRY_SECONDS),
    "retry_delay_seconds": RETRY_SECONDS,
    "retry_jitter_factor": 0.25,
    "retry_condition_fn": _worth_retrying,
    "on_failure": [_keep_traceback],
}


def prepare_worker(store: Store) -> None:
    """A worker that joined late has missed the driver's checks."""
    context = FlowRunContext.get()
    if context and context.flow and context.flow.version != __version__:
        raise version_mismatch(get_worker().address, __version__, str(context.flow.version))
    store.check_seen()
    _use_one_thread()


def version_mismatch(worker: str, theirs: str | None, ours: str) -> UsageError:
    has = f"textspot {theirs}" if theirs else "no textspot"
    return UsageError(f"worker {worker} has {has}, and this run needs {ours}; install the same on both")


@cache
def _use_one_thread() -> None:
    limit_threads(1)
