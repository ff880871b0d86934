"""Reading a batch of inputs on a worker, and storing their records as one group."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from textspot.errors import InputError, TextspotError
from textspot.io import files
from textspot.storage.fingerprints import CHANGED
from textspot.storage.groups import Group
from textspot.storage.index import KEY_DIMENSIONS, key_array
from textspot.storage.keys import key_of_bytes
from textspot.storage.store import Store
from textspot.tasks.hashing import hash_batch
from textspot.tasks.stage_cache.cache import StageCacheSettings, StageCacheStats
from textspot.tasks.stage_cache.writer import StageCacheWriter
from textspot.tasks.worker import model_plugin
from textspot.tasks.worker.items import Item, ItemResult, Method, read_item
from textspot.tasks.worker.sandbox import Died, Sandbox

# The sandbox may also be killed for reasons of its own, such as another process's hunger for memory.
_ATTEMPTS = 3
_DIMENSIONS = {"key": KEY_DIMENSIONS, "records": ("byte",), "ends": ("input",)}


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


@dataclass
class BatchResult:
    """`items` are for the first items of the batch: it stops early if they take long."""

    items: list[ItemResult] = field(default_factory=list)
    seconds: float = 0.0
    computed: Counter[str] = field(default_factory=Counter)
    reused: Counter[str] = field(default_factory=Counter)
    damaged: set[str] = field(default_factory=set)

    def count(self, stats: StageCacheStats) -> None:
        self.computed.update(stats.computed)
        self.reused.update(stats.reused.keys() - stats.computed)
        self.damaged |= stats.damaged


def read_batch(
    spec: BatchSpec,
    items: Sequence[Item],
    stored: Mapping[bytes, Mapping[str, Sequence[str]]],
    seconds: float,
) -> BatchResult:
    """`stored` has the groups that hold each item's kept stages. No item is begun after `seconds`."""
    spec.store.check_seen()
    result = BatchResult()
    kept = StageCacheWriter(spec.store, spec.prefix, spec.keep, spec.attributes)
    with model_plugin.borrowed_sandbox() as sandbox:
        _load(sandbox, spec)
        started = time.monotonic()
        for item in items:
            caching = None
            if spec.keep or item.key in stored:
                context = key_of_bytes(spec.context + item.key)
                caching = StageCacheSettings(
                    spec.store.location, context, spec.keep, stored.get(item.key, {})
                )
            item_result = _read(sandbox, spec, item, caching)
            if item_result.stats:
                kept.add(item.key, item_result.stats)
                result.count(item_result.stats)
            if item_result.error == CHANGED:
                _hash_again(spec.store, item)
            result.items.append(item_result._replace(stats=None))
            result.seconds = time.monotonic() - started
            if result.seconds > seconds:
                break
    read = {item.key: a.records for item, a in zip(items, result.items, strict=False) if a.error is None}
    if read:
        arrays = {
            "key": key_array(read),
            "records": np.frombuffer(b"".join(read.values()), np.uint8),
            "ends": np.cumsum([len(records) for records in read.values()]),
        }
        spec.store.write(spec.prefix, arrays, _DIMENSIONS, {**spec.attributes, "kept": kept.finish()})
    return result


def stored_records(group: Group) -> list[bytes]:
    """The JSON of each input's records, in the order of the group's keys."""
    content = group["records"].tobytes()
    return [content[start:end] for start, end in pairwise([0, *group["ends"].tolist()])]


def _load(sandbox: Sandbox, spec: BatchSpec) -> None:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            return sandbox.load(model_plugin.contents(spec.plugin))
        except Died as death:
            if attempt == _ATTEMPTS:
                raise TextspotError(f"a worker crashes on loading the model ({death})") from death


def _read(sandbox: Sandbox, spec: BatchSpec, item: Item, caching: StageCacheSettings | None) -> ItemResult:
    for _ in range(_ATTEMPTS):
        _load(sandbox, spec)
        try:
            return sandbox.call(read_item, spec.method, item, caching, spec.timeout)
        except Died as death:
            if death.timed_out:
                return ItemResult.failure(f"reading it took more than {spec.timeout} s (see --timeout)")
            cause = f"reading it crashed the worker ({death})"
    return ItemResult.failure(cause)


def _hash_again(store: Store, item: Item) -> None:
    """If it changed and kept its fingerprint, the store would otherwise go on believing the old hash."""
    with suppress(InputError):
        fresh = [files.locate(source.file.location) for source in item.sources]
        hash_batch(store, [(file, file.fingerprint()) for file in fresh])
