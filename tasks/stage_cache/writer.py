"""Writing the stages of one batch of inputs to the store."""

from collections.abc import Iterable, Mapping
from typing import Any

from textspot.storage.store import Store
from textspot.tasks.stage_cache.cache import Seen
from textspot.tasks.stage_cache.groups import KeptWriter, kept_series


class StageCacheWriter:
    def __init__(
        self, store: Store, results_series: str, stages: Iterable[str], attributes: Mapping[str, Any]
    ) -> None:
        self._writers = {
            stage: KeptWriter(store, kept_series(stage, results_series), attributes) for stage in stages
        }
        self._reused: dict[str, set[str]] = {stage: set() for stage in self._writers}

    def add(self, input_key: bytes, seen: Seen) -> None:
        for stage, key, arrays in seen.fresh:
            self._writers[stage].add(input_key, key, arrays)
        for stage in self._reused.keys() & seen.reused.keys():
            self._reused[stage] |= seen.reused[stage]

    def finish(self) -> dict[str, list[str]]:
        """For each stage that was asked for, the groups that hold it."""
        for writer in self._writers.values():
            writer.flush()
        return {
            stage: sorted({*self._reused[stage], *writer.paths}) for stage, writer in self._writers.items()
        }
