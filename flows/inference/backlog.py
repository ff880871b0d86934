"""The items of one job that the store lacks, on their way through the workers in batches."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from textspot.errors import TextspotError
from textspot.flows.inference.batch_size import AdaptiveBatchSize
from textspot.flows.inference.job import InferenceJob, batch_spec
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import TaskFuture, Upstream
from textspot.storage.records import RecordIndex
from textspot.tasks.indexing import index_results
from textspot.tasks.inference import Batch, BatchResult
from textspot.tasks.stage_cache.groups import kept_prefix
from textspot.tasks.stage_cache.index import StageCacheIndex
from textspot.tasks.worker.items import Item, Todo

# If this many inputs meet one bug before any is read, the others would too.
_FAILURES_TO_STOP = 32


@dataclass(eq=False)
class Order:
    """Items that are wanted together. Their records come to be in the groups `stored` and the tasks `read`.

    `then` is called when all are there.
    """

    wait_for: Sequence[Upstream]
    then: Callable[["Order"], object] = lambda order: None
    stored: set[str] = field(default_factory=set)
    read: dict[TaskFuture, None] = field(default_factory=dict)
    pending: int = 0


class Backlog:
    """Equal files are read once. The others stand by, in case that one changes or goes."""

    def __init__(
        self, run: RunContext, job: InferenceJob, kept: StageCacheIndex, size: AdaptiveBatchSize | None = None
    ) -> None:
        self.spec = batch_spec(run, job)
        self.stage = job.method.stage
        # A streamed item may be half a minute of video.
        self.size = size or (AdaptiveBatchSize(first_size=1) if job.method.streamed else AdaptiveBatchSize())
        self._run, self._task, self._kept = run, job.task, kept
        self._queue: deque[Todo] = deque()
        # For each key: the order that waits for it, and later the task that read it.
        self._owners: dict[bytes, Order | TaskFuture] = {}
        self._copies: dict[bytes, list[tuple[Todo, Order]]] = defaultdict(list)
        self._index: RecordIndex | None = None
        self._bugs: Counter[str] = Counter()
        self._has_worked = False

    def __len__(self) -> int:
        return len(self._queue)

    def claim(self) -> None:
        """Keep `prune` away from what the job reads and writes."""
        prefix = self.spec.prefix
        self._run.uses([prefix, *(kept_prefix(stage, prefix) for stage in self.spec.keep)])

    def look_up(self, items: Sequence[Item], order: Order) -> None:
        """Find items in the store from the driver, and add the rest."""
        if items and self._index is None:
            self.claim()
            spec = self.spec
            self._index = index_results(spec.store, spec.prefix, spec.keep, self._kept, self._run.repair)
        groups = self._index.find([item.key for item in items]) if self._index else []
        order.stored.update(filter(None, groups))
        reused = {item.key for item, group in zip(items, groups, strict=True) if group}
        self._run.progress.expect_more(self.stage, len(items))
        self.add(
            [(item.key, item) for item in items if item.key not in reused], order, len(items), len(reused)
        )

    def add(self, todo: Sequence[Todo], order: Order, total: int, reused: int) -> None:
        """`todo` is what the store lacks of `total` items. It has `reused` distinct ones."""
        for each in todo:
            owner = self._owners.get(each[0])
            if isinstance(owner, TaskFuture):
                order.read[owner] = None
                continue
            order.pending += 1
            if owner:
                self._copies[each[0]].append((each, order))
            else:
                self._owners[each[0]] = order
                self._queue.append(each)
        if total:
            self._run.outcome.stage(self.stage).reused += reused
        self._has_worked |= bool(reused)
        self._run.progress.advance(self.stage, total - order.pending)
        if not order.pending:
            order.then(order)

    def submit(self, left: int) -> None:
        """Send the next batch off. `left` is how many items the run may still have to read."""
        slots = self._run.cluster.slots
        items = [self._queue.popleft() for _ in range(min(self.size.size(left, slots), len(self)))]
        keys = [key for key, _ in items]
        orders = {owner for key in keys if isinstance(owner := self._owners[key], Order)}
        wait_for = {id(each): each for order in orders for each in order.wait_for}.values()
        batch = Batch(items, self._kept.groups_of(keys), self.size.longest(slots))
        future = self._task.submit(self.spec, batch, wait_for=list(wait_for))  # type: ignore[call-overload]
        self._run.cluster.watch(future, partial(self._take, keys))

    def forget(self, lost: Sequence[str]) -> None:
        """Have what these groups held read again, if it is asked for again."""
        self._index = None
        futures = {owner for owner in self._owners.values() if isinstance(owner, TaskFuture)}
        if gone := {future for future in futures if future.result().group in lost}:
            self._owners = {key: owner for key, owner in self._owners.items() if owner not in gone}

    def check_for_a_bug(self, fewest: int = 1) -> None:
        """Stop the run if no input has a result, and at least `fewest` have met the one same bug."""
        if not self._has_worked and len(self._bugs) == 1 and self._bugs.total() >= fewest:
            raise TextspotError(f"every input fails with the same bug: {min(self._bugs)}")

    def _take(self, keys: list[bytes], future: TaskFuture) -> None:
        result: BatchResult = future.result()
        unread, result.unread = result.unread, []
        self._queue.extendleft(reversed(unread))
        keys = keys[: len(keys) - len(unread)]
        self._count(len(keys), result)
        settled: Counter[Order] = Counter()
        for key in keys:
            owner, self._owners[key] = self._owners[key], future
            settled[owner] += 1  # type: ignore[index]
            if key in result.failures and result.failures[key][1].is_about_file:
                self._try_a_copy(key)
            elif key in self._copies:
                settled.update(order for _, order in self._copies.pop(key))
        self._run.progress.advance(self.stage, settled.total())
        self.check_for_a_bug(_FAILURES_TO_STOP)
        for order, count in settled.items():
            order.read[future] = None
            order.pending -= count
            if not order.pending:
                order.then(order)

    def _try_a_copy(self, key: bytes) -> None:
        del self._owners[key]
        if self._copies.get(key):
            copy, self._owners[key] = self._copies[key].pop()
            self._queue.append(copy)

    def _count(self, items: int, result: BatchResult) -> None:
        run = self._run
        self.size.note(items, result.seconds)
        counts = run.outcome.stage(self.stage)
        counts.computed += items - len(result.failures)
        counts.failed += len(result.failures)
        if result.group:
            self._has_worked = True
            run.grown.add(self.spec.prefix)
        for location, failure in result.failures.values():
            run.note_failure(location, str(failure.error), failure.bug)
            self._bugs.update([failure.bug.cause] if failure.bug else [])
        for stage in result.computed + result.reused:
            run.outcome.stage(stage).computed += result.computed[stage]
            run.outcome.stage(stage).reused += result.reused[stage]
        for path in result.damaged - self._kept.dropped:
            self._kept.dropped.add(path)
            run.repair(path)
