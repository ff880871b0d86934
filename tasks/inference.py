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
from textspot.storage.groups import Group
from textspot.storage.index import KEY_DIMENSIONS, key_array
from textspot.storage.keys import key_of_bytes
from textspot.storage.store import Store
from textspot.tasks.hashing import hash_batch, stamp_key
from textspot.tasks.stage_cache.cache import Keeping, Seen
from textspot.tasks.stage_cache.writer import StageCacheWriter
from textspot.tasks.worker import model_plugin
from textspot.tasks.worker.items import CHANGED, Answer, Item, Method, read_item
from textspot.tasks.worker.sandbox import Died, Sandbox

# The sandbox may also be killed for reasons of its own, such as another process's hunger for memory.
_ATTEMPTS = 3
_DIMENSIONS = {"key": KEY_DIMENSIONS, "records": ("byte",), "ends": ("input",)}


@dataclass(frozen=True)
class Order:
    """All that the batches of one reading share. `context` is as in `Keeping`, less the input."""

    store: Store
    series: str
    parcel: str
    method: Method
    attributes: Mapping[str, Any]
    keep: frozenset[str]
    context: bytes
    timeout: int


@dataclass
class Report:
    """`answers` are for the first items of the batch: it stops early if they take long."""

    answers: list[Answer] = field(default_factory=list)
    seconds: float = 0.0
    computed: Counter[str] = field(default_factory=Counter)
    reused: Counter[str] = field(default_factory=Counter)
    damaged: set[str] = field(default_factory=set)

    def count(self, seen: Seen) -> None:
        self.computed.update(seen.computed)
        self.reused.update(seen.reused.keys() - seen.computed)
        self.damaged |= seen.damaged


def read_batch(
    order: Order, items: Sequence[Item], stored: Mapping[bytes, Mapping[str, Sequence[str]]], seconds: float
) -> Report:
    """`stored` has the groups that hold each item's kept stages. No item is begun after `seconds`."""
    order.store.check_seen()
    report = Report()
    kept = StageCacheWriter(order.store, order.series, order.keep, order.attributes)
    with model_plugin.borrowed_sandbox() as sandbox:
        _load(sandbox, order)
        started = time.monotonic()
        for item in items:
            keeping = None
            if order.keep or item.key in stored:
                context = key_of_bytes(order.context + item.key)
                keeping = Keeping(order.store.location, context, order.keep, stored.get(item.key, {}))
            answer = _read(sandbox, order, item, keeping)
            if answer.seen:
                kept.add(item.key, answer.seen)
                report.count(answer.seen)
            if answer.error == CHANGED:
                _hash_again(order.store, item)
            report.answers.append(answer._replace(seen=None))
            report.seconds = time.monotonic() - started
            if report.seconds > seconds:
                break
    read = {item.key: a.records for item, a in zip(items, report.answers, strict=False) if a.error is None}
    if read:
        arrays = {
            "key": key_array(read),
            "records": np.frombuffer(b"".join(read.values()), np.uint8),
            "ends": np.cumsum([len(records) for records in read.values()]),
        }
        order.store.write(order.series, arrays, _DIMENSIONS, {**order.attributes, "kept": kept.finish()})
    return report


def stored_records(group: Group) -> list[bytes]:
    """The JSON of each input's records, in the order of the group's keys."""
    content = group["records"].tobytes()
    return [content[start:end] for start, end in pairwise([0, *group["ends"].tolist()])]


def _load(sandbox: Sandbox, order: Order) -> None:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            return sandbox.load(model_plugin.contents(order.parcel))
        except Died as death:
            if attempt == _ATTEMPTS:
                raise TextspotError(f"a worker crashes on loading the model ({death})") from death


def _read(sandbox: Sandbox, order: Order, item: Item, keeping: Keeping | None) -> Answer:
    for _ in range(_ATTEMPTS):
        _load(sandbox, order)
        try:
            return sandbox.call(read_item, order.method, item, keeping, order.timeout)
        except Died as death:
            if death.timed_out:
                return Answer.failure(f"reading it took more than {order.timeout} s (see --timeout)")
            cause = f"reading it crashed the worker ({death})"
    return Answer.failure(cause)


def _hash_again(store: Store, item: Item) -> None:
    """If it changed and kept its size and time, the store would otherwise go on believing the old hash."""
    with suppress(InputError):
        hash_batch(store, [item.file], [stamp_key(item.file)[0]])
