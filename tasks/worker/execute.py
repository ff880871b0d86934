"""The Prefect task that every piece of work runs as."""

import pickle
from functools import cache
from typing import Any

from distributed import get_worker
from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.states import State

from textspot import __version__
from textspot.errors import UsageError
from textspot.tasks.worker.retries import is_transient
from textspot.threads import limit_threads

RETRY_SECONDS = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0]


def version_mismatch(worker: str, theirs: str | None, ours: str) -> UsageError:
    has = f"textspot {theirs}" if theirs else "no textspot"
    return UsageError(f"worker {worker} has {has}, and this run needs {ours}; install the same on both")


@cache
def task_named(stage: str) -> Task[..., Any]:
    # The store alone says what is done, so Prefect caches and keeps nothing.
    return task(
        name=stage,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_jitter_factor=0.25,
        retry_condition_fn=_worth_retrying,
    )(execute)


def execute(version: str, call: bytes) -> Any:
    """`call` comes pickled, which spares Prefect a walk through thousands of files and labels."""
    if version != __version__:
        raise version_mismatch(get_worker().address, __version__, version)
    _use_one_thread()
    function, arguments = pickle.loads(call)
    return function(*arguments)


@cache
def _use_one_thread() -> None:
    limit_threads(1)


def _worth_retrying(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.data, BaseException) and is_transient(state.data)
