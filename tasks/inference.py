"""Reading a batch of inputs on a worker, and storing their records as one group."""

import time
from collections import Counter, deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from prefect import task

from textspot.errors import InputError, TextspotError
from textspot.io import files
from textspot.storage.fingerprints import CHANGED
from textspot.storage.keys import key_of_bytes
from textspot.storage.records import write_records
from textspot.storage.store import Store
from textspot.tasks.hashing import hash_anew
from textspot.tasks.stage_cache.cache import StageCacheSettings, StageCacheStats
from textspot.tasks.stage_cache.writer import StageCacheWriter
from textspot.tasks.worker import model_plugin
from textspot.tasks.worker.items import Item, ItemResult, Method, Todo, item_of, read_in_turn
from textspot.tasks.worker.options import ON_WORKER, prepare_worker
from textspot.tasks.worker.sandbox import ATTEMPTS, Died, Sandbox


@dataclass(frozen=True)
class BatchSpec:
    """All that the batches of one reading share. `context` is as in `StageCacheSettings`, less the input."""

    store: Store
    prefix: str
    plugin: str
    method: Method
    attributes: Mapping[str, Any]
    keep: frozenset[str]
    context: bytes
    timeout: int


@dataclass(frozen=True)
class Batch:
    """`kept` has the groups that hold each item's kept stages. No item is begun after `seconds`."""

    items: Sequence[Todo]
    kept: Mapping[bytes, Mapping[str, Sequence[str]]]
    seconds: float


@dataclass
class BatchResult:
    """`group` holds the records of the items that were read, and `failures` the others, with their locations.

    `unread` are the last items, if the batch took long.
    """

    group: str | None = None
    failures: dict[bytes, tuple[str, ItemResult]] = field(default_factory=dict)
    unread: list[Todo] = field(default_factory=list)
    seconds: float = 0.0
    computed: Counter[str] = field(default_factory=Counter)
    reused: Counter[str] = field(default_factory=Counter)
    damaged: set[str] = field(default_factory=set)

    def count(self, stats: StageCacheStats) -> None:
        self.computed.update(stats.computed)
        self.reused.update(stats.reused.keys() - stats.computed)
        self.damaged |= stats.damaged


@task(**ON_WORKER)
def read_images(spec: BatchSpec, batch: Batch) -> BatchResult:
    return read_batch(spec, batch)


@task(**ON_WORKER)
def decode_images(spec: BatchSpec, batch: Batch) -> BatchResult:
    return read_batch(spec, batch)


@task(**ON_WORKER)
def label_images(spec: BatchSpec, batch: Batch) -> BatchResult:
    return read_batch(spec, batch)


@task(**ON_WORKER)
def tally_images(spec: BatchSpec, batch: Batch) -> BatchResult:
    return read_batch(spec, batch)


@task(**ON_WORKER)
def picture_images(spec: BatchSpec, batch: Batch) -> BatchResult:
    return read_batch(spec, batch)


@task(**ON_WORKER)
def count_pages(spec: BatchSpec, batch: Batch) -> BatchResult:
    return read_batch(spec, batch)


@task(**ON_WORKER)
def cut_videos(spec: BatchSpec, batch: Batch) -> BatchResult:
    return read_batch(spec, batch)


@task(**ON_WORKER)
def sample_segments(spec: BatchSpec, batch: Batch) -> BatchResult:
    return read_batch(spec, batch)


def read_batch(spec: BatchSpec, batch: Batch) -> BatchResult:
    """Have the sandbox apply the spec's method to each item."""
    prepare_worker(spec.store)
    result = BatchResult()
    records: dict[bytes, bytes] = {}
    kept = StageCacheWriter(spec.store, spec.prefix, spec.keep, spec.attributes)
    with model_plugin.borrowed_sandbox() as sandbox:
        _load(sandbox, spec)
        started = time.monotonic()
        with closing(_read(sandbox, spec, batch)) as item_results:
            for item_result, todo in zip(item_results, batch.items, strict=False):
                if item_result.stats:
                    kept.add(todo[0], item_result.stats)
                    result.count(item_result.stats)
                if item_result.error == CHANGED:
                    _hash_again(spec.store, item_of(todo))
                if item_result.error is None:
                    records[todo[0]] = item_result.records
                else:
                    result.failures[todo[0]] = item_of(todo).file.location, item_result._replace(stats=None)
    result.seconds = time.monotonic() - started
    result.unread = list(batch.items[len(records) + len(result.failures) :])
    if records:
        attributes = {**spec.attributes, "kept": kept.finish()}
        result.group = write_records(spec.store, spec.prefix, records, attributes).path
    return result


def _load(sandbox: Sandbox, spec: BatchSpec) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            return sandbox.load(model_plugin.contents(spec.plugin))
        except Died as death:
            if attempt == ATTEMPTS:
                raise TextspotError(f"a worker crashes on loading the model ({death})") from death


def _read(sandbox: Sandbox, spec: BatchSpec, batch: Batch) -> Generator[ItemResult, None, None]:
    """The result of each item in turn. If the sandbox dies, a new one goes on from the item that it had."""
    left = deque((todo, _caching(spec, batch, todo[0])) for todo in batch.items)
    deadline, deaths = time.monotonic() + batch.seconds, 0
    while True:
        _load(sandbox, spec)
        seconds = deadline - time.monotonic()
        try:
            with closing(
                sandbox.stream(read_in_turn, spec.method, list(left), spec.timeout, seconds)
            ) as results:
                for result in results:
                    left.popleft()
                    deaths = 0
                    yield result
            return
        except Died as death:
            deaths += 1
            if left and (death.timed_out or deaths == ATTEMPTS):
                left.popleft()
                deaths = 0
                slow = f"reading it took more than {spec.timeout} s (see --timeout)"
                yield ItemResult.failure(
                    slow if death.timed_out else f"reading it crashed the worker ({death})"
                )
        if not left or (not deaths and time.monotonic() > deadline):
            return


def _caching(spec: BatchSpec, batch: Batch, key: bytes) -> StageCacheSettings | None:
    if not spec.keep and key not in batch.kept:
        return None
    context = key_of_bytes(spec.context + key)
    return StageCacheSettings(spec.store.location, context, spec.keep, batch.kept.get(key, {}))


def _hash_again(store: Store, item: Item) -> None:
    """If it changed and kept its fingerprint, the store would otherwise go on believing the old hash."""
    with suppress(InputError):
        fresh = [files.locate(source.file.location) for source in item.sources]
        hash_anew(store, [(file, file.fingerprint()) for file in fresh])
