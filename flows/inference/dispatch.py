"""Reading inputs into the store: take what is stored, and send the rest out in batches."""

import math
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from textspot.base import ImageReader
from textspot.errors import UsageError
from textspot.flows.inference.batch_size import AdaptiveBatchSize
from textspot.flows.inference.results import Results
from textspot.flows.runtime.cluster import Call
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.reporting import shown
from textspot.plates import PlateSpotter
from textspot.protocols import is_versioned
from textspot.spotter import Spotter
from textspot.storage.groups import Group
from textspot.storage.index import key_list, read_each
from textspot.storage.keys import Hasher, key_of
from textspot.tasks.inference import BatchResult, BatchSpec, read_batch, stored_records
from textspot.tasks.stage_cache.groups import kept_prefix
from textspot.tasks.stage_cache.index import StageCacheIndex
from textspot.tasks.worker.items import Item, Method

TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class InferenceJob:
    """One way to read inputs. `keep` names the stages to store as well."""

    spotter: ImageReader
    method: Method = field(default_factory=Method)
    keep: Collection[str] = ()
    timeout: int = TIMEOUT_SECONDS

    def __post_init__(self) -> None:
        if self.timeout < 1:
            raise UsageError(f"--timeout must be at least 1 second, not {self.timeout}")


def read_items(run: RunContext, jobs: Sequence[tuple[InferenceJob, Sequence[Item]]]) -> list[Results]:
    """The results of each job. Put the jobs of one spotter together, since a worker holds one at a time."""
    kept = StageCacheIndex(run.store, run.borrows, run.repair)
    batch_sizes: dict[tuple[str, int], AdaptiveBatchSize] = {}
    backlogs = []
    for job, items in jobs:
        # A streamed item may be half a minute of video.
        fresh = AdaptiveBatchSize(first_size=1) if job.method.streamed else AdaptiveBatchSize()
        batch_size = batch_sizes.setdefault((job.method.stage, id(job.spotter)), fresh)
        backlogs.append(_Backlog(run, job, items, kept, batch_size))
    for stage in dict.fromkeys(backlog.stage for backlog in backlogs):
        own = [backlog for backlog in backlogs if backlog.stage == stage]
        total, left = sum(backlog.total for backlog in own), sum(len(backlog.items) for backlog in own)
        if total:
            run.outcome.stage(stage).reused += total - left
        if left:
            run.progress.expect(stage, total, total - left)
    cluster = run.cluster
    while any(backlog.items for backlog in backlogs) or cluster.in_flight:
        for backlog in backlogs:
            while backlog.items and cluster.in_flight < 2 * cluster.slots:
                cluster.submit(backlog.next_call(sum(len(each.items) for each in backlogs)))
        if done := cluster.collect():
            (backlog, items), result = done[0].about, done[1]
            backlog.take(items, result)
    return [backlog.results for backlog in backlogs]


class _Backlog:
    """The items of one reading that the store does not have."""

    def __init__(
        self,
        run: RunContext,
        job: InferenceJob,
        items: Sequence[Item],
        kept: StageCacheIndex,
        batch_size: AdaptiveBatchSize,
    ) -> None:
        self._run, self._kept, self._batch_size = run, kept, batch_size
        self._spec = _spec(run, job)
        self.stage = job.method.stage
        self.results = Results(run.spool)
        wanted = {item.key: item for item in items}
        self.total = len(wanted)
        if items:
            run.uses([self._spec.prefix, *(kept_prefix(stage, self._spec.prefix) for stage in job.keep)])
            self._take_stored(wanted)
        # Equal files are read once. The others stand by, in case that one changes or goes.
        self.items: deque[Item] = deque()
        self._copies: dict[bytes, list[Item]] = defaultdict(list)
        first = set(wanted)
        for item in items:
            if item.key in first:
                first.remove(item.key)
                self.items.append(item)
            elif item.key in wanted:
                self._copies[item.key].append(item)

    def next_call(self, left: int) -> Call:
        slots = self._run.cluster.slots
        items = [
            self.items.popleft() for _ in range(min(self._batch_size.size(left, slots), len(self.items)))
        ]
        stored = self._kept.groups_of([item.key for item in items])
        arguments = self._spec, items, stored, self._batch_size.longest(slots)
        return Call(self.stage, read_batch, arguments, about=(self, items), after=self._run.hash_tasks)

    def take(self, items: Sequence[Item], result: BatchResult) -> None:
        run = self._run
        self.items.extendleft(reversed(items[len(result.items) :]))
        self._batch_size.note(len(result.items), result.seconds)
        counts = run.outcome.stage(self.stage)
        finished = len(result.items)
        for item, item_result in zip(items, result.items, strict=False):
            self.results.computed.add(item.key)
            if item_result.error is None:
                counts.computed += 1
            else:
                counts.failed += 1
                run.note_failure(item.file.location, item_result.error)
            if item_result.error is not None and item_result.is_about_file:
                self.results.file_errors[item.key, item.file.location] = item_result.error
                if copies := self._copies.get(item.key):
                    self.items.append(copies.pop())
                    finished -= 1
                continue
            self.results.add(item.key, item_result.records)
            if item_result.error is not None:
                self.results.errors[item.key] = item_result.error
        for stage in result.computed + result.reused:
            run.outcome.stage(stage).computed += result.computed[stage]
            run.outcome.stage(stage).reused += result.reused[stage]
        for path in result.damaged - self._kept.dropped:
            self._kept.dropped.add(path)
            run.repair(path)
        run.progress.advance(self.stage, finished)

    def _take_stored(self, wanted: dict[bytes, Item]) -> None:
        def read(group: Group) -> list[tuple[bytes, bytes]]:
            if not all(self._kept.has(group.attributes["kept"].get(stage)) for stage in self._spec.keep):
                return []
            keys = key_list(group["key"])
            return list(zip(keys, stored_records(group), strict=True)) if wanted.keys() & keys else []

        store = self._run.store
        for _, rows in read_each(store, store.groups(self._spec.prefix), read, self._run.repair):
            for key, records in rows:
                if wanted.pop(key, None):
                    self.results.add(key, records)


def _spec(run: RunContext, job: InferenceJob) -> BatchSpec:
    spotter, method = job.spotter, job.method
    prefix = f"{method.stage}/{key_of((spotter.identity(), method.identity()))}"
    parts = spotter.spotter if isinstance(spotter, PlateSpotter) else spotter
    choices: dict[str, object] = {"detector": None, "reader": None}
    if isinstance(parts, Spotter):
        choices = {"detector": parts.detector_choice, "reader": parts.reader_choice}
    # A user's own detector may hand a built-in stage other pixels than the file's, as plates' close-ups do.
    own = [choice for choice in choices.values() if not isinstance(choice, str | None)]
    is_built_in = not own and parts is spotter
    context = Hasher().key((type(spotter).__name__, method.identity(), is_built_in or spotter.identity()))
    for part in own:
        note = f"{type(part).__name__} has no `version` attribute, so its results are never reused"
        if not is_versioned(part) and note not in run.outcome.notes:
            run.outcome.notes.append(note)
    attributes = {
        **shown({**choices, **method.options, "reads": type(spotter).__name__}),
        # Results with the same question differ only in the model and settings that answered it.
        "question": key_of((type(spotter).__name__, method.stage, method.options)),
    }
    if isinstance(parts, Spotter):
        digests = {part: parts.model.digest(part) for part in parts.model.files}
        attributes |= {"model": digests, "correct": parts.correct, "lexicon_words": len(parts.lexicon or ())}
    keep = frozenset(job.keep)
    return BatchSpec(
        run.store, prefix, run.broadcast(spotter), method, attributes, keep, context, math.ceil(job.timeout)
    )
