"""Reading inputs into the store: take what is stored, and send the rest out in batches."""

import math
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from textspot.base import ImageReader
from textspot.errors import UsageError
from textspot.flows.inference.batch_size import Pace
from textspot.flows.inference.results import Results
from textspot.flows.runtime.cluster import Call
from textspot.flows.runtime.context import Run
from textspot.flows.runtime.reporting import shown
from textspot.plates import PlateSpotter
from textspot.spotter import Spotter
from textspot.storage.groups import Group
from textspot.storage.index import key_list, read_each
from textspot.storage.keys import Hasher, key_of
from textspot.tasks.inference import Order, Report, read_batch, stored_records
from textspot.tasks.stage_cache.groups import kept_series
from textspot.tasks.stage_cache.index import KeptIndex
from textspot.tasks.worker.items import Item, Method

TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Reading:
    """One way to read inputs. `keep` names the stages to store as well."""

    spotter: ImageReader
    method: Method = field(default_factory=Method)
    keep: Collection[str] = ()
    timeout: int = TIMEOUT_SECONDS

    def __post_init__(self) -> None:
        if self.timeout < 1:
            raise UsageError(f"--timeout must be at least 1 second, not {self.timeout}")


def read_items(run: Run, jobs: Sequence[tuple[Reading, Sequence[Item]]]) -> list[Results]:
    """The results of each job. Put the jobs of one spotter together, since a worker holds one at a time."""
    kept = KeptIndex(run.store, run.borrows, run.repair)
    paces: dict[tuple[str, int], Pace] = {}
    backlogs = []
    for reading, items in jobs:
        # A streamed item may be half a minute of video.
        fresh = Pace(first_size=1) if reading.method.streamed else Pace()
        pace = paces.setdefault((reading.method.stage, id(reading.spotter)), fresh)
        backlogs.append(_Backlog(run, reading, items, kept, pace))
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
            (backlog, items), report = done[0].about, done[1]
            backlog.take(items, report)
    return [backlog.results for backlog in backlogs]


class _Backlog:
    """The items of one reading that the store does not have."""

    def __init__(
        self, run: Run, reading: Reading, items: Sequence[Item], kept: KeptIndex, pace: Pace
    ) -> None:
        self._run, self._kept, self._pace = run, kept, pace
        self._order = _order(run, reading)
        self.stage = reading.method.stage
        self.results = Results(run.spool)
        # Equal files are read once.
        wanted = {item.key: item for item in items}
        self.total = len(wanted)
        if items:
            run.uses(
                [self._order.series, *(kept_series(stage, self._order.series) for stage in reading.keep)]
            )
            self._take_stored(wanted)
        self.items = deque(item for item in items if wanted.pop(item.key, None))

    def next_call(self, left: int) -> Call:
        slots = self._run.cluster.slots
        items = [self.items.popleft() for _ in range(min(self._pace.size(left, slots), len(self.items)))]
        stored = self._kept.groups_of([item.key for item in items])
        arguments = self._order, items, stored, self._pace.longest(slots)
        return Call(self.stage, read_batch, arguments, about=(self, items), after=self._run.hash_tasks)

    def take(self, items: Sequence[Item], report: Report) -> None:
        run = self._run
        self.items.extendleft(reversed(items[len(report.answers) :]))
        self._pace.note(len(report.answers), report.seconds)
        counts = run.outcome.stage(self.stage)
        for item, answer in zip(items, report.answers, strict=False):
            self.results.add(item.key, answer.records)
            self.results.computed.add(item.key)
            if answer.error is None:
                counts.computed += 1
            else:
                counts.failed += 1
                self.results.errors[item.key] = answer.error
                run.note_failure(item.file.location, answer.error)
        for stage in report.computed + report.reused:
            run.outcome.stage(stage).computed += report.computed[stage]
            run.outcome.stage(stage).reused += report.reused[stage]
        for path in report.damaged - self._kept.dropped:
            self._kept.dropped.add(path)
            run.repair(path)
        run.progress.advance(self.stage, len(report.answers))

    def _take_stored(self, wanted: dict[bytes, Item]) -> None:
        def read(group: Group) -> list[tuple[bytes, bytes]]:
            if not all(self._kept.has(group.attributes["kept"].get(stage)) for stage in self._order.keep):
                return []
            keys = key_list(group["key"])
            return list(zip(keys, stored_records(group), strict=True)) if wanted.keys() & keys else []

        store = self._run.store
        for _, rows in read_each(store, store.groups(self._order.series), read, self._run.repair):
            for key, records in rows:
                if wanted.pop(key, None):
                    self.results.add(key, records)


def _order(run: Run, reading: Reading) -> Order:
    spotter, method = reading.spotter, reading.method
    series = f"{method.stage}/{key_of((spotter.identity(), method.identity()))}"
    parts = spotter.spotter if isinstance(spotter, PlateSpotter) else spotter
    choices: dict[str, object] = {"detector": None, "reader": None}
    if isinstance(parts, Spotter):
        choices = {"detector": parts.detector_choice, "reader": parts.reader_choice}
    # A user's own detector may hand a built-in stage other pixels than the file's, as plates' close-ups do.
    own = [choice for choice in choices.values() if not isinstance(choice, str)]
    if parts is not spotter:
        own.append(spotter.identity())
    context = Hasher().key((type(spotter).__name__, method.identity(), own))
    attributes = {
        **shown({**choices, **method.options, "reads": type(spotter).__name__}),
        # Results with the same question differ only in the model and settings that answered it.
        "question": key_of((type(spotter).__name__, method.stage, method.options)),
    }
    if isinstance(parts, Spotter):
        digests = {part: parts.model.digest(part) for part in parts.model.files}
        attributes |= {"model": digests, "correct": parts.correct, "lexicon_words": len(parts.lexicon or ())}
    keep = frozenset(reading.keep)
    return Order(
        run.store, series, run.ship(spotter), method, attributes, keep, context, math.ceil(reading.timeout)
    )
