"""Writing the stages of one batch of inputs to the store."""

from collections.abc import Iterable, Mapping
from typing import Any

from textspot.storage.store import Store
from textspot.tasks.stage_cache.cache import StageCacheStats
from textspot.tasks.stage_cache.groups import StageWriter, kept_prefix


class StageCacheWriter:
    def __init__(
        self, store: Store, results_prefix: str, stages: Iterable[str], attributes: Mapping[str, Any]
    ) -> None:
        self._writers = {
            stage: StageWriter(store, kept_prefix(stage, results_prefix), attributes) for stage in stages
        }
        self._reused: dict[str, set[str]] = {stage: set() for stage in self._writers}

    def add(self, input_key: bytes, stats: StageCacheStats) -> None:
        for stage, key, arrays in stats.fresh:
            self._writers[stage].add(input_key, key, arrays)
        for stage in self._reused.keys() & stats.reused.keys():
            self._reused[stage] |= stats.reused[stage]

    def finish(self) -> dict[str, list[str]]:
        """For each stage that was asked for, the groups that hold it."""
        for writer in self._writers.values():
            writer.flush()
        return {
            stage: sorted({*self._reused[stage], *writer.paths}) for stage, writer in self._writers.items()
        }
