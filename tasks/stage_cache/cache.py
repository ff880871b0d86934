"""The stages of reading an image that `--keep` stores: taken from the store, or gathered for it."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from textspot.stages import Arrays, Observer
from textspot.storage.keys import Hasher


@dataclass(frozen=True)
class StageCacheSettings:
    """`context` is the key of what decides the pixels that a stage sees. `stored` names, for each stage,
    the groups that hold this input.
    """

    store: str
    context: bytes
    keep: Collection[str]
    stored: Mapping[str, Sequence[str]]


@dataclass
class StageCacheStats:
    """What happened to one input's stages. `fresh` has the stage, key and arrays of each one to keep."""

    computed: set[str] = field(default_factory=set)
    reused: dict[str, set[str]] = field(default_factory=dict)
    fresh: list[tuple[str, bytes, Arrays]] = field(default_factory=list)
    damaged: set[str] = field(default_factory=set)


class StageCache(Observer):
    def __init__(self, caching: StageCacheSettings) -> None:
        self.stats = StageCacheStats()
        self._settings = caching
        self._visits: Counter[bytes] = Counter()

    def stage(self, name: str, depends_on: object, compute: Callable[[], Arrays]) -> Arrays:
        if name not in self._settings.keep and name not in self._settings.stored:
            return compute()
        config_hash = Hasher().key((name, depends_on))
        # Each page of a file comes through the same stages.
        self._visits[config_hash] += 1
        key = Hasher().key((self._settings.context, config_hash, self._visits[config_hash]))
        for path in self._settings.stored.get(name, ()):
            rows = _rows(self._settings.store, path)
            if rows is None:
                self.stats.damaged.add(path)
            elif key in rows:
                self.stats.reused.setdefault(name, set()).add(path)
                return {array: values.copy() for array, values in rows[key].items()}
        arrays = compute()
        self.stats.computed.add(name)
        if name in self._settings.keep:
            self.stats.fresh.append((name, key, {array: values.copy() for array, values in arrays.items()}))
        return arrays


@lru_cache(maxsize=4)
def _rows(location: str, path: str) -> dict[bytes, Arrays] | None:
    # Imported here, since most runs keep nothing and Zarr takes a third of a second.
    from textspot.storage.groups import DamagedGroup
    from textspot.storage.store import Store
    from textspot.tasks.stage_cache.groups import read_rows

    try:
        return read_rows(Store(location).group(path))
    except DamagedGroup:
        return None
