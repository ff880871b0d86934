"""One run of a flow: its store, its cluster and its Prefect flow run."""

import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from typing import IO, Any
from uuid import UUID

import httpx
from distributed import Client
from prefect import flow
from prefect.context import FlowRunContext
from prefect_dask import DaskTaskRunner

from textspot.errors import TextspotError, UsageError
from textspot.flows.runtime import preflight, reporting
from textspot.flows.runtime.access import Scheduler
from textspot.flows.runtime.cluster import Cluster
from textspot.flows.runtime.outcome import Outcome
from textspot.flows.runtime.progress import Progress
from textspot.flows.runtime.services import Services, services
from textspot.io.files import File, Location
from textspot.storage.journal import HEARTBEAT_SECONDS, Journal, RunNote
from textspot.storage.objects import StoreError
from textspot.storage.store import Store

_CONNECT_SECONDS = 15
_REPAIRS_ALLOWED = 5
# The body stays off the flow object, which Prefect pickles into every task.
_body: ContextVar[Callable[[], None]] = ContextVar("body")


class RunContext:
    """What the steps of one flow run share, and its bookkeeping in the outcome and the store's journal."""

    def __init__(
        self, name: str, store: Store, started: Services, client: Client, progress: Progress, stack: ExitStack
    ) -> None:
        self.name = name
        self.store = store
        self.journal = Journal(store)
        self.outcome = Outcome()
        self.cluster = Cluster(client, progress.say)
        self.progress = progress
        # The last few, which Prefect's graph shows as coming before the reading.
        self.hash_tasks: tuple[UUID, ...] = ()
        self._note = RunNote(name)
        self._saving = threading.Lock()
        self._failed_now: set[str] = set()
        self._services = started
        self._stack = stack
        self._repairs: Counter[str] = Counter()

    @cached_property
    def spool(self) -> IO[bytes]:
        """A temporary file for the run's records."""
        spool = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the run)
        # The raw file, since closing a buffer would try a failed write again.
        self._stack.callback(spool.raw.close)
        return spool

    def broadcast(self, spotter: object) -> str:
        """Send a spotter to the workers. Call it before `flow`, and they load it while the server starts."""
        return self.cluster.broadcast(spotter)

    def check_workers(self, files: Sequence[File] = ()) -> None:
        """Refuse a cluster whose workers cannot reach the server, the store or these inputs."""
        if self._services.workers is None:
            preflight.check_workers(self.cluster, self._services, self.store, files)

    def repair(self, path: str) -> None:
        """Drop a damaged group. The caller computes it again."""
        self._repairs[path] += 1
        if self._repairs[path] > _REPAIRS_ALLOWED + self.cluster.slots:
            raise TextspotError(f"{self.store.location}: {path} is damaged, and cannot be made again")
        if self._repairs[path] == 1:
            self.progress.say(f"{path} is damaged or gone from the store; what it held is computed again")
        self.store.drop(path)

    def uses(self, prefixes: Iterable[str]) -> None:
        """Say which prefixes this run needs, before it reads them, so that pruning leaves them alone."""
        if new := set(prefixes).difference(self._note.series):
            self._note.series = [*self._note.series, *sorted(new)]
            self._save_note()

    def borrows(self, prefixes: Sequence[str]) -> None:
        """As `uses`, but it does not count as a use once the run is over."""
        if prefixes:
            self._note.borrowed = [*self._note.borrowed, *prefixes]
            self._save_note()

    def count_input(self, name: str, location: str, *, computed: bool, error: str | None) -> None:
        """Count an input into the outcome, and bring the store's list of failures up to date."""
        if error is not None:
            self.outcome.failed += 1
            self.outcome.failures[name] = error
            self.note_failure(location, error)
            return
        if location in self._failed_before:
            self.journal.forget_failure(location)
        if computed:
            self.outcome.computed += 1
        else:
            self.outcome.reused += 1

    def note_failure(self, location: str, reason: str) -> None:
        if location not in self._failed_now:
            with suppress(StoreError):
                self.journal.record_failure(location, reason)
                self._failed_now.add(location)

    def flow(self, options: Mapping[str, Any], body: Callable[[], None]) -> Outcome:
        """Run `body` as the Prefect flow, which shows `options` as its parameters."""

        def reported() -> None:
            self._note.flow_run_id = reporting.flow_run_id()
            self._save_note()
            reporting.mark_crashed(self.journal)
            started = time.monotonic()
            try:
                body()
            except TextspotError as error:
                self.outcome.notes.append(f"The run stopped: {error}")
                reporting.leave_artifact(self.name, self.outcome)
                raise
            finally:
                self.outcome.seconds = round(time.monotonic() - started, 2)
                self.progress.close()
            reporting.leave_artifact(self.name, self.outcome)
            if self._services.server.is_own or self._services.workers:
                self.cluster.client.run(reporting.flush, on_error="ignore")

        scheduler = self._services.scheduler
        runner: Any = DaskTaskRunner(address=scheduler.address, client_kwargs=scheduler.client_options())
        token = _body.set(reported)
        try:
            with self._noted():
                named = flow(
                    name=self.name, task_runner=runner, validate_parameters=False, persist_result=False
                )
                named(_run_body)(reporting.shown(options))
        except (httpx.HTTPError, RuntimeError) as error:
            if not isinstance(error, httpx.HTTPError) and not isinstance(error.__cause__, httpx.HTTPError):
                raise
            server = self._services.server.home
            raise TextspotError(
                f"{server}: the Prefect server failed; the work done is in the store"
            ) from error
        finally:
            _body.reset(token)
            if self._services.server.is_own:
                reporting.flush()
        return self.outcome

    @cached_property
    def _failed_before(self) -> set[str]:
        return {failure.location for failure in self.journal.failures()}

    @contextmanager
    def _noted(self) -> Iterator[None]:
        """Keep the run's note fresh while the block runs, and say there how it ended."""
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(HEARTBEAT_SECONDS):
                with suppress(StoreError):
                    self._save_note()

        threading.Thread(target=beat, daemon=True).start()
        state = "failed"
        try:
            yield
            state = "completed"
        finally:
            ended.set()
            counts = {name: getattr(self.outcome, name) for name in ("computed", "reused", "failed")}
            self._note.state, self._note.counts = state, counts
            # The store may be out of reach, and that must not hold up Ctrl-C.
            reporting.briefly(self._save_note)

    def _save_note(self) -> None:
        with self._saving:
            self.journal.save(self._note)


@contextmanager
def start(
    name: str, store: Location | None = None, workers: int | None = None, scheduler: str | None = None
) -> Iterator[RunContext]:
    """Open the store and reach the cluster. The Prefect server may still be starting."""
    opened = Store.open(store)
    with ExitStack() as stack:
        # Called from a flow of the user's, this one is a subflow on the same server.
        parent = FlowRunContext.get()
        api_url = str(parent.client.api_url) if parent else None
        started = stack.enter_context(services(workers, scheduler, api_url))
        stack.enter_context(reporting.reporting_to(started.server))
        stack.enter_context(reporting.quiet_libraries())
        progress = Progress()
        stack.callback(progress.close)
        if not started.server.is_own:
            preflight.check_server(started.server)
        client = stack.enter_context(_connect(started.scheduler))
        dashboard = started.scheduler.dashboard or client.dashboard_link
        progress.say(f"Prefect: {started.server.link()}  Dask: {dashboard}")
        run = RunContext(name, opened, started, client, progress, stack)
        stack.callback(reporting.briefly, run.cluster.clear_plugins)
        yield run


def _run_body(options: dict[str, Any]) -> None:
    _body.get()()


def _connect(scheduler: Scheduler) -> Client:
    address = scheduler.address
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, **scheduler.client_options())
    except (OSError, ValueError) as error:
        raise UsageError(f"{address}: no Dask scheduler answers there") from error
