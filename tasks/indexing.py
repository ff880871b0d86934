"""Reading what the store knows, once for all workers, and keeping that quick."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from prefect import task

from textspot.storage import compaction, hashes
from textspot.storage.groups import Group
from textspot.storage.index import KeyIndex
from textspot.storage.journal import Journal
from textspot.storage.records import RecordIndex
from textspot.storage.store import Store
from textspot.tasks.stage_cache.index import StageCacheIndex
from textspot.tasks.worker.options import ON_WORKER, prepare_worker


@dataclass
class StoreIndex:
    """`failed` has the locations that failed before, and `damaged` the groups that were left out."""

    hashes: KeyIndex
    results: RecordIndex | None
    failed: set[str]
    damaged: list[str]


@task(**ON_WORKER)
def index_store(store: Store, prefix: str | None = None, keep: Collection[str] = ()) -> StoreIndex:
    """The files' hashes, and the results under `prefix`."""
    prepare_worker(store)
    damaged: list[str] = []
    kept = StageCacheIndex(store, lambda prefixes: None, damaged.append)
    results = index_results(store, prefix, keep, kept, damaged.append) if prefix else None
    failed = {failure.location for failure in Journal(store).failures()} if prefix else set()
    return StoreIndex(hashes.remembered(store, damaged.append), results, failed, damaged)


@task(**ON_WORKER)
def compact_store(store: Store, prefixes: Sequence[str], run: str, seconds: float) -> None:
    prepare_worker(store)
    compaction.compact(store, prefixes, run, seconds)


def index_results(
    store: Store, prefix: str, keep: Collection[str], kept: StageCacheIndex, on_damage: Callable[[str], None]
) -> RecordIndex:
    """A result counts only if the stages to `keep` are stored with it."""

    def counts(group: Group) -> bool:
        return all(kept.has(group.attributes["kept"].get(stage)) for stage in keep)

    return RecordIndex(store, prefix, counts, on_damage)
