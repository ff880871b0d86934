"""Prefect's Dask task runner, fitted to a cluster that the flow itself chooses and to very many tasks.

With `reporting._Settings`, a batch costs the driver a seventh of what it does on the plain runner, and a
worker a fifth.
"""

import uuid
from collections.abc import Iterable
from typing import Any

from distributed import Future
from prefect import Task
from prefect.client.schemas.objects import StateDetails
from prefect.states import Completed, State
from prefect.utilities.annotations import opaque
from prefect_dask import DaskTaskRunner, PrefectDaskClient
from prefect_dask.task_runners import PrefectDaskFuture

# Others wait for these, which so go before the batch that a worker has waiting.
_URGENT = ("hash_inputs", "hash_files", "cut_videos", "count_pages")


class TaskFuture(PrefectDaskFuture[Any]):
    """Once the driver has its result, later tasks get that from the driver.

    Dask would otherwise keep it on a worker, and read the whole batch again if that worker died.
    """

    def __init__(self, task_run_id: uuid.UUID, wrapped_future: Any, upstream: list["TaskFuture"]) -> None:
        super().__init__(task_run_id, wrapped_future)
        self._upstream = upstream

    def wait(self, timeout: float | None = None) -> None:
        """Unlike Prefect's, it does not swallow the death of the workers."""
        if not self._final_state:
            self._final_state = self.wrapped_future.result(timeout)
            self.wrapped_future.release()

    def result(self, timeout: float | None = None, raise_on_failure: bool = True) -> Any:
        self.wait(timeout)
        # A task that never ran raises the error of the one that kept it from running.
        for future in self._upstream if self.state.is_pending() else ():
            future.result(timeout, raise_on_failure)
        self._upstream = []
        return super().result(timeout, raise_on_failure)

    def as_input(self) -> object:
        return self._final_state or self.wrapped_future


# What a task can wait for: a task on a worker, or one that ran on the driver.
Upstream = TaskFuture | State[Any]


# mypy cannot follow a subclass of it.
_PrefectsOpaque: Any = opaque


class _Opaque(_PrefectsOpaque):
    """Prefect's own gains a tuple around its value each time that it is pickled."""

    def __getnewargs__(self) -> tuple[Any]:
        return (self.value,)


class ClusterTaskRunner(DaskTaskRunner):
    """Its client is set once the flow runs, since the flow's parameters say which cluster it is."""

    @property
    def client(self) -> PrefectDaskClient:
        assert self._client, "tasks are submitted inside `context.start`"
        return self._client

    @client.setter
    def client(self, client: PrefectDaskClient) -> None:
        self._client = client

    def submit(  # type: ignore[override]
        self,
        task: Task[..., Any],
        parameters: dict[str, Any],
        wait_for: Iterable[Upstream] | None = None,
        dependencies: Any = None,
    ) -> TaskFuture:
        """A parameter may be a future or a list of them. Prefect is kept from searching any deeper."""
        upstream: list[TaskFuture] = []

        def handed_over(value: object) -> object:
            if isinstance(value, TaskFuture):
                upstream.append(value)
                value = value.as_input()
            return value if isinstance(value, Future) else _Opaque(value)

        def has_futures(value: object) -> bool:
            return isinstance(value, list) and any(isinstance(item, TaskFuture) for item in value)

        future = self.client.submit(
            task,
            # With a key of its own, Dask need not hash the arguments.
            key=f"{task.name}-{uuid.uuid4().hex}",
            priority=int(task.name in _URGENT),
            parameters={
                name: list(map(handed_over, value)) if has_futures(value) else handed_over(value)
                for name, value in parameters.items()
            },
            wait_for=[handed_over(_without_result(each)) for each in wait_for or ()],
            dependencies=dependencies,
            return_type="state",
        )
        return TaskFuture(future.task_run_id, future, upstream)


def on_driver(task: Task[..., Any], *arguments: object, wait_for: Iterable[Upstream] = ()) -> State[Any]:
    """Run a task in this process. Gives its state, once that is known to be no failure."""
    edges = [opaque(_without_result(each)) for each in wait_for]
    state = task(*map(opaque, arguments), wait_for=edges, return_state=True)
    result_of(state)
    return state


def result_of(state: State[Any]) -> Any:
    return state.result(_sync=True)  # type: ignore[call-overload]


def _without_result(upstream: Upstream) -> Upstream:
    """A task that only waits for a finished one need not be sent its result."""
    state = upstream.as_input() if isinstance(upstream, TaskFuture) else upstream
    if not isinstance(state, State) or not state.is_completed():
        return upstream
    return Completed(data=True, state_details=StateDetails(task_run_id=state.state_details.task_run_id))
