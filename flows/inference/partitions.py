"""Taking the inputs of `batch` through hashing and reading, a partition at a time and many side by side.

The driver sees an input only if it must be read, and then only its key.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from textspot import video
from textspot.errors import TextspotError
from textspot.flows.inference import hashes
from textspot.flows.inference.backlog import Backlog, Order
from textspot.flows.inference.dispatch import load_results
from textspot.flows.inference.job import InferenceJob
from textspot.flows.inference.listing import Arguments
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import TaskFuture
from textspot.storage.keys import Hasher
from textspot.storage.store import HASHES
from textspot.tasks.documents import PAGING
from textspot.tasks.export import PartSpec
from textspot.tasks.hashing import SortedInputs, hash_inputs
from textspot.tasks.indexing import index_store
from textspot.tasks.inference import count_pages, cut_videos, sample_segments
from textspot.tasks.stage_cache.index import StageCacheIndex
from textspot.tasks.video import CUTTING, SAMPLING
from textspot.tasks.worker.items import Item

_MOST_PAGES = 16
_PARTITIONS_PER_SLOT = 2
_ATTEMPTS = 5


@dataclass(eq=False)
class Partition:
    """A run of inputs that becomes one part of the output. `pending` counts what it still waits for."""

    number: int
    pages: list[bytes]
    listed: list[TaskFuture]
    attempt: int = 1
    pending: int = 0
    hashed: list[Any] = field(default_factory=list)
    read: list[Any] = field(default_factory=list)
    segments: dict[str, list[bytes]] = field(default_factory=dict)
    stored: set[str] = field(default_factory=set)

    @property
    def spec(self) -> PartSpec:
        return PartSpec(self.number, self.segments, sorted(self.stored))


class PartitionReader:
    """Making one lists the inputs. `examples` names an image under False, and a video under True."""

    def __init__(self, run: RunContext, job: InferenceJob, arguments: Arguments) -> None:
        self._run, self._job, self._out = run, job, arguments.out
        self._kept = StageCacheIndex(run.store, run.borrows, run.repair)
        self._images = Backlog(run, job, self._kept)
        self._backlogs = [self._images]
        run.uses([HASHES])
        self._images.claim()
        self._index = self._submit_index()
        futures = arguments.list_all(run)
        listings = [future.result() for future in futures]
        self.examples = {kind: name for each in reversed(listings) for kind, name in each.examples.items()}
        if True in self.examples:
            video.require_av()
        run.check_workers(file for each in listings for file in each.samples)
        self._partitions = deque(_partitions(futures, run.cluster.slots))
        self.count = len(self._partitions)
        self._unhashed = sum(each.images + each.divided for each in listings)
        self._inputs_per_page = self._unhashed / max(sum(len(each.pages) for each in listings), 1)
        run.progress.expect_more(hashes.STAGE, self._unhashed)
        run.progress.expect_more(self._images.stage, sum(each.images for each in listings))
        self._shares: deque[tuple[Partition, bytes, TaskFuture]] = deque()
        # In pages; and in tasks, in flight and finished.
        self._being_hashed = self._hashing = self._hashed = 0
        self._finished: deque[Partition] = deque()

    def hashed_and_read(self) -> Iterator[Partition]:
        """Each partition as it is ready. It ends when no task is in flight, the caller's included."""
        cluster = self._run.cluster
        while self._partitions or self._shares or any(self._backlogs) or cluster.in_flight:
            while cluster.has_room and self._submit_next():
                pass
            cluster.collect()
            while self._finished:
                yield self._finished.popleft()
        for backlog in self._backlogs:
            backlog.check_for_a_bug()
        outcome = self._run.outcome
        for stage in sorted(set(self._job.keep) - outcome.stages.keys()) if outcome.computed else ():
            outcome.notes.append(f"Nothing was kept as {stage}: no input went through such a stage")

    def again(self, partition: Partition, lost: Sequence[str]) -> None:
        """Start a partition anew, since these groups were damaged, or merged by another run."""
        run = self._run
        if partition.attempt == _ATTEMPTS:
            raise TextspotError(f"{run.store.location}: {lost[0]} is damaged, and cannot be made again")
        for path in filter(run.store.has, lost):
            run.repair(path)
        for backlog in self._backlogs:
            backlog.forget(lost)
        for share in (future.result() for future in partition.hashed):
            run.outcome.stage(hashes.STAGE).reused -= (count := share.hashes.computed + share.hashes.reused)
            run.outcome.stage(self._images.stage).reused -= share.reused
            run.progress.expect_more(hashes.STAGE, count + share.hashes.failed)
            run.progress.expect_more(self._images.stage, share.images)
            self._unhashed += count + share.hashes.failed
        self._index = self._submit_index()
        anew = Partition(partition.number, partition.pages, partition.listed, partition.attempt + 1)
        anew.read = [future for future in partition.read if future.result().group not in lost]
        self._partitions.appendleft(anew)

    def _submit_index(self) -> Any:
        """Its result stays on the workers, which pass it to each other."""
        return index_store.submit(self._run.store, self._images.spec.prefix, self._job.keep)

    def _submit_next(self) -> bool:
        """Hashing keeps only two rounds of batches ahead of reading, which bounds the driver's memory."""
        queued, slots = sum(map(len, self._backlogs)), self._run.cluster.slots
        left = queued + self._unhashed
        ahead = queued + self._being_hashed * self._inputs_per_page
        # While nothing waits to be read, more and more workers hash. All at once, they would hold up the
        # first reading, which needs only one of them.
        is_early = self._hashing > 1 + self._hashed
        wants_more = not is_early and (not queued or ahead < 2 * slots * self._images.size.full_size(slots))
        if wants_more and self._shares:
            partition, share, future = self._shares.popleft()
            self._hash(partition, [share], [future], is_share=True)
        elif wants_more and self._partitions:
            partition = self._partitions.popleft()
            partition.pending += 1
            self._hash(partition, partition.pages, partition.listed, is_share=False)
        elif queued:
            next(filter(None, reversed(self._backlogs))).submit(left)
        else:
            return False
        return True

    def _hash(
        self, partition: Partition, pages: list[bytes], wait_for: list[TaskFuture], is_share: bool
    ) -> None:
        self._being_hashed += len(pages)
        self._hashing += 1
        arguments = self._run.store, pages, self._index, self._out, is_share
        future = hash_inputs.submit(*arguments, wait_for=wait_for)  # type: ignore[call-overload]
        self._run.cluster.watch(future, partial(self._sort_out, partition, len(pages)))

    def _sort_out(self, partition: Partition, pages: int, future: TaskFuture) -> None:
        found: SortedInputs = future.result()
        hashes.count_hashes(self._run, found.hashes)
        self._being_hashed -= pages
        self._hashing, self._hashed = self._hashing - 1, self._hashed + 1
        self._unhashed -= found.hashes.computed + found.hashes.reused + found.hashes.failed
        partition.hashed.append(future)
        partition.pending += len(found.shares) + bool(found.videos) + bool(found.documents)
        self._shares.extend((partition, share, future) for share in found.shares)
        if found.videos:
            self._cutting.look_up(
                found.videos, Order([future], partial(self._sample, partition, found.videos))
            )
        if found.documents:
            counted = Order([future], partial(self._read_pages, partition, found.documents))
            self._paging.look_up(found.documents, counted)
        self._images.add(
            found.todo, Order([future], partial(self._settle, partition)), found.images, found.reused
        )
        # The export takes this result, and has no use for these.
        found.shares, found.todo, found.videos, found.documents = [], [], [], []

    def _sample(self, partition: Partition, videos: list[Item], cut: Order) -> None:
        """A video that cannot be cut is sampled whole, which says what is wrong with it."""
        plans = load_results(self._run, self._cutting, videos, cut)
        if not plans:
            return self._cutting.look_up(videos, cut)
        segments = []
        for item in videos:
            place = item.key, item.file.location
            parts = [
                video.Segment(**each) for each in ([{}] if plans.error(*place) else plans.records(*place))
            ]
            own = [item._replace(key=Hasher().key((item.key, part)), part=part) for part in parts]
            partition.segments[item.file.location] = [segment.key for segment in own]
            segments += own
        self._sampling.look_up(segments, Order([*cut.read] or cut.wait_for, partial(self._settle, partition)))

    def _read_pages(self, partition: Partition, documents: list[Item], counted: Order) -> None:
        """A PDF whose pages cannot be counted is read whole, which says what is wrong with it."""
        counts = load_results(self._run, self._paging, documents, counted)
        if not counts:
            return self._paging.look_up(documents, counted)
        pages = []
        for item in documents:
            numbers = range(1, counts.records(item.key, item.file.location)[0].get("pages", 0) + 1)
            own = [item._replace(key=Hasher().key((item.key, page)), part=page) for page in numbers] or [item]
            partition.segments[item.file.location] = [page.key for page in own]
            pages += own
        self._images.look_up(
            pages, Order([*counted.read] or counted.wait_for, partial(self._settle, partition))
        )

    def _settle(self, partition: Partition, order: Order) -> None:
        partition.read += [future for future in order.read if future not in partition.read]
        partition.stored |= order.stored
        partition.pending -= 1
        if not partition.pending:
            self._finished.append(partition)

    @cached_property
    def _paging(self) -> Backlog:
        return self._backlog(method=PAGING, task=count_pages)

    @cached_property
    def _cutting(self) -> Backlog:
        return self._backlog(method=CUTTING, task=cut_videos)

    @cached_property
    def _sampling(self) -> Backlog:
        return self._backlog(method=SAMPLING, task=sample_segments)

    def _backlog(self, **changes: Any) -> Backlog:
        self._backlogs.append(Backlog(self._run, replace(self._job, keep=(), **changes), self._kept))
        return self._backlogs[-1]


def _partitions(listed: Sequence[TaskFuture], slots: int) -> Iterator[Partition]:
    """There is always one, so that an output without records still gets its header."""
    pages = [(page, future) for future in listed for page in future.result().pages]
    size = min(max(len(pages) // (_PARTITIONS_PER_SLOT * slots), 1), _MOST_PAGES)
    for number, start in enumerate(range(0, max(len(pages), 1), size)):
        own = pages[start : start + size]
        yield Partition(number, [page for page, _ in own], list({future for _, future in own}))
