"""One run of a flow: its store, its cluster and its Prefect flow run."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from functools import cached_property

import httpx
from prefect import get_run_logger
from prefect.context import FlowRunContext
from prefect_dask import PrefectDaskClient

from textspot.errors import InputError, TextspotError, UsageError
from textspot.flows.runtime import entry, preflight, reporting
from textspot.flows.runtime.access import Scheduler
from textspot.flows.runtime.cluster import Cluster
from textspot.flows.runtime.outcome import Outcome
from textspot.flows.runtime.progress import Progress
from textspot.flows.runtime.services import Services, services
from textspot.flows.runtime.task_runner import ClusterTaskRunner, TaskFuture, Upstream
from textspot.io.files import File, Location
from textspot.io.inputs import PassedOver
from textspot.io.text import one_line
from textspot.storage.fingerprints import HashedFile
from textspot.storage.journal import HEARTBEAT_SECONDS, Journal, RunNote
from textspot.storage.objects import StoreError
from textspot.storage.store import Store
from textspot.tasks.indexing import compact_store
from textspot.tasks.results import Spool, spooling
from textspot.tasks.worker.items import Bug

_CONNECT_SECONDS = 15
_REPAIRS_ALLOWED = 5
_PROGRESS_SECONDS = 5
_MOST_FAILURES_LOGGED, _MOST_BUGS_SHOWN = 100, 10
# Compaction may take this share of a run's time, and at least these seconds.
_COMPACTION_SHARE, _COMPACTION_SECONDS = 0.01, 2.0


class RunContext:
    """What the steps of one flow run share, and its bookkeeping in the outcome and the store's journal."""

    def __init__(
        self,
        name: str,
        store: Store,
        started: Services,
        cluster: Cluster,
        progress: Progress,
        stack: ExitStack,
    ) -> None:
        self.name = name
        self.store = store
        self.journal = Journal(store)
        self.outcome = Outcome()
        self.cluster = cluster
        self.progress = progress
        # What `hash_all` has found, by location, with the task that found it.
        self.hashed: dict[str, tuple[HashedFile | InputError, TaskFuture]] = {}
        # The prefixes to which the run has added batches.
        self.grown: set[str] = set()
        self._note = RunNote(name, flow_run_id=reporting.flow_run_id())
        self._saving = threading.Lock()
        self._failed_now: set[str] = set()
        self._bugs: set[str] = set()
        self._services = started
        self._stack = stack
        self._repairs: Counter[str] = Counter()

    @property
    def id(self) -> str:
        """Its name in the store's journal."""
        return self._note.name

    @property
    def is_local(self) -> bool:
        return self._services.workers is not None

    @cached_property
    def spool(self) -> Spool:
        return self._stack.enter_context(spooling())

    def broadcast(self, spotter: object) -> str:
        """Send a spotter to the workers, which begin to load it."""
        return self.cluster.broadcast(spotter)

    def check_workers(self, files: Iterable[File] = ()) -> None:
        """Refuse a cluster whose workers cannot reach the server, the store or these inputs."""
        if not self.is_local:
            preflight.check_workers(self.cluster, self._services, self.store, list(files))

    def warn(self, message: str) -> None:
        """Say it on standard error and in Prefect's log."""
        self.progress.say(message)
        get_run_logger().warning("%s", message)

    def repair(self, path: str) -> None:
        """Drop a damaged group. The caller computes it again."""
        self._repairs[path] += 1
        if self._repairs[path] > _REPAIRS_ALLOWED + self.cluster.slots:
            raise TextspotError(f"{self.store.location}: {path} is damaged, and cannot be made again")
        # One that is gone was merged or pruned by another process.
        if self.store.has(path):
            self.warn(f"{path} is damaged in the store; what it held is computed again")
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

    def note_passed_over(self, passed_over: PassedOver) -> None:
        self.outcome.passed_over = passed_over.counts()
        if passed_over:
            self.outcome.notes.append(str(passed_over).capitalize())

    def note_failure(self, location: str, reason: str, bug: Bug | None = None) -> None:
        """Put a failure into the store's list, and into Prefect's log while the run goes on."""
        if bug and bug.cause not in self._bugs and len(self._bugs) < _MOST_BUGS_SHOWN:
            self._bugs.add(bug.cause)
            message = f"{one_line(location)} met a bug:\n{bug.traceback}"
            self.progress.say(message)
            get_run_logger().error("%s", message)
        if location not in self._failed_now:
            if len(self._failed_now) < _MOST_FAILURES_LOGGED:
                get_run_logger().warning("%s", one_line(f"{location}: {reason}"))
            with suppress(StoreError):
                self.journal.record_failure(location, reason)
                self._failed_now.add(location)

    def compact(self, wait_for: Sequence[Upstream] = ()) -> None:
        """Merge the small groups that this run and earlier ones wrote. A failure loses nothing."""
        seconds = max(_COMPACTION_SECONDS, _COMPACTION_SHARE * (time.time() - self._note.started))
        arguments = self.store, sorted(self.grown), self.id, seconds
        self.cluster.watch(compact_store.submit(*arguments, wait_for=wait_for))  # type: ignore[call-overload]
        try:
            self.cluster.collect_all()
        except TextspotError as error:
            self.warn(f"The store was not compacted: {error}")

    @contextmanager
    def _reported(self) -> Iterator[None]:
        """Show the block's progress in Prefect, and leave its outcome there."""
        bars, started = reporting.ProgressArtifacts(), time.monotonic()
        try:
            with _repeating(lambda: bars.show(self.progress.stages()), _PROGRESS_SECONDS):
                yield
        except BaseException as error:
            entry.note_end(error)
            if isinstance(error, TextspotError):
                self.outcome.notes.append(f"The run stopped: {error}")
                self._report(bars, started)
            else:
                entry.server_is_lost(self._services.server)
            raise
        entry.note_end(self.outcome)
        self._report(bars, started)

    def _report(self, bars: reporting.ProgressArtifacts, started: float) -> None:
        self.outcome.seconds = round(time.monotonic() - started, 2)
        self.progress.close()
        if entry.server_is_lost(self._services.server):
            return
        with suppress(httpx.HTTPError):
            if bars:
                bars.show(self.progress.stages())
            reporting.leave_artifact(self.name, self.outcome)
        if self.is_local or self._services.server.is_own:
            with suppress(Exception):  # the scheduler may be gone
                self.cluster.client.run(reporting.flush, on_error="ignore")

    @cached_property
    def _failed_before(self) -> set[str]:
        return {failure.location for failure in self.journal.failures()}

    @contextmanager
    def _noted(self) -> Iterator[None]:
        """Keep the run's note fresh while the block runs, and say there how it ended."""
        self._save_note()
        reporting.mark_crashed(self.journal)
        state = "failed"
        try:
            with _repeating(self._save_note, HEARTBEAT_SECONDS):
                yield
            state = "completed"
        finally:
            counts = {name: getattr(self.outcome, name) for name in ("computed", "reused", "failed")}
            self._note.state, self._note.counts = state, counts
            # The store may be out of reach, and that must not hold up Ctrl-C.
            reporting.briefly(self._save_note)

    def _save_note(self) -> None:
        with self._saving:
            self.journal.save(self._note)


@contextmanager
def start(
    store: Location | None = None, workers: int | None = None, scheduler: str | None = None
) -> Iterator[RunContext]:
    """Inside a flow: open the store, and have the flow's tasks run on the cluster, a local one if need be."""
    running = FlowRunContext.get()
    assert running and running.flow and isinstance(running.task_runner, ClusterTaskRunner)
    # Prefect sends them along with every task.
    running.parameters = reporting.shown(running.parameters)
    opened = Store.open(store)
    with ExitStack() as stack:
        started = stack.enter_context(services(workers, scheduler))
        stack.enter_context(reporting.reporting_to(started.server))
        progress = Progress()
        stack.callback(progress.close)
        running.task_runner.client = client = stack.enter_context(_connect(started.scheduler))
        dashboard = started.scheduler.dashboard or client.dashboard_link
        page = started.server.link(f"/runs/flow-run/{reporting.flow_run_id()}")
        progress.say(f"Prefect: {page}  Dask: {dashboard}")
        run = RunContext(running.flow.name, opened, started, Cluster(client, progress.say), progress, stack)
        stack.callback(reporting.briefly, run.cluster.clear_plugins)
        with run._noted(), run._reported():
            yield run


def _connect(scheduler: Scheduler) -> PrefectDaskClient:
    address, options = scheduler.address, scheduler.client_options()
    try:
        return PrefectDaskClient(address, timeout=_CONNECT_SECONDS, set_as_default=False, **options)
    except (OSError, ValueError) as error:
        raise UsageError(f"{address}: no Dask scheduler answers there") from error


@contextmanager
def _repeating(chore: Callable[[], object], seconds: float) -> Iterator[None]:
    """In a thread, so that a store or a server that does not answer holds up no work."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            # httpx raises `RuntimeError` if the run ends, and closes its client, between two tries.
            with suppress(StoreError, httpx.HTTPError, RuntimeError):
                chore()

    threading.Thread(target=copy_context().run, args=[repeat], daemon=True).start()
    try:
        yield
    finally:
        ended.set()
