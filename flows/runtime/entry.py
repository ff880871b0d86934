"""From a Prefect flow to its documented function, which also starts a server if none is configured."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import httpx
from prefect import Flow
from prefect.context import SettingsContext
from prefect.utilities.annotations import opaque

from textspot import __version__
from textspot.errors import TextspotError
from textspot.flows.runtime import preflight, reporting
from textspot.flows.runtime.access import Server
from textspot.flows.runtime.outcome import Outcome
from textspot.flows.runtime.services import services
from textspot.flows.runtime.task_runner import ClusterTaskRunner

P = ParamSpec("P")
R = TypeVar("R")

FLOW_OPTIONS: dict[str, Any] = {
    "version": __version__,
    "task_runner": ClusterTaskRunner(),
    "persist_result": False,
    # The flows check their own, name the option that is wrong, and take objects of the user's.
    "validate_parameters": False,
}
_LAST_CALL_SECONDS = 10


@dataclass
class _Call:
    """What a call must know even if Prefect's engine, having lost its server, cannot return it."""

    settings: SettingsContext
    end: Any = None
    is_server_lost: bool = False


_call: ContextVar[_Call | None] = ContextVar("call", default=None)


def with_services(flow: Flow[P, R]) -> Callable[P, R]:
    """The flow as a plain function. Its signature and docstring are the flow's."""
    # Prefect would send its server every attribute of a user's object, secrets included.
    flow.serialize_parameters = reporting.shown  # type: ignore[assignment, method-assign]

    @wraps(flow.fn)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        given = inspect.signature(flow.fn).bind(*arguments, **keywords).arguments
        with services(given.get("workers"), given.get("scheduler")) as started, reporting.quiet_libraries():
            server = started.server
            if not server.is_own:
                preflight.check_server(server)
            with reporting.reporting_to(server) as settings:
                token = _call.set(this := _Call(settings))
                try:
                    # Prefect would search a list of a million paths for futures.
                    return flow(**{name: opaque(value) for name, value in given.items()})  # type: ignore[call-overload]
                except (httpx.HTTPError, RuntimeError) as error:
                    if not any(isinstance(each, httpx.HTTPError) for each in (error, error.__cause__)):
                        raise
                    this.is_server_lost = True
                    return _without_server(server, this.end, error)
                finally:
                    _call.reset(token)
                    if this.is_server_lost:
                        reporting.give_up_on_server()
                    elif server.is_own:
                        reporting.flush()

    call.__name__ = call.__qualname__ = flow.name
    return call


def note_end(end: Outcome | BaseException) -> None:
    if call := _call.get():
        call.end = end


def server_is_lost(server: Server) -> bool:
    """If it is, Prefect's engine is kept from retrying each of its last calls for a minute."""
    if server.is_own or not preflight.server_fault(reporting.reporting_to(server), _LAST_CALL_SECONDS):
        return False
    if call := _call.get():
        call.is_server_lost = True
        call.settings.settings.client.max_retries = 0
    return True


def _without_server(server: Server, end: Any, error: Exception) -> Any:
    if isinstance(end, BaseException) and not isinstance(end, httpx.HTTPError):
        raise end from None
    if not isinstance(end, Outcome):
        raise TextspotError(
            f"{server.home}: the Prefect server failed; the work done is in the store"
        ) from error
    end.notes.append(f"{server.home}: the Prefect server is gone, and does not know that the run finished")
    return end
