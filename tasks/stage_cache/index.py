"""Which groups hold the stages that earlier runs kept."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from textspot.storage.groups import Group
from textspot.storage.index import key_list, read_each
from textspot.storage.store import KEPT, Store


class StageCacheIndex:
    """It is read only when a run has something to compute, or to keep."""

    def __init__(
        self, store: Store, on_use: Callable[[Sequence[str]], None], on_damage: Callable[[str], None]
    ) -> None:
        self._store, self._on_use, self._on_damage = store, on_use, on_damage
        self.dropped: set[str] = set()

    def has(self, paths: Sequence[str] | None) -> bool:
        return paths is not None and all(path in self._groups for path in paths)

    def groups_of(self, keys: Iterable[bytes]) -> dict[bytes, dict[str, list[str]]]:
        """For each of these inputs that has any, the groups of each stage, newest first."""
        found: dict[bytes, dict[str, list[str]]] = {}
        for key in keys:
            for path in reversed(self._paths.get(key, ())):
                if path not in self.dropped:
                    found.setdefault(key, {}).setdefault(path.partition("/")[0], []).append(path)
        return found

    @cached_property
    def _groups(self) -> dict[str, Group]:
        store = self._store
        stages = [stage for stage in store.objects.folders() if not stage.startswith("train-")]
        prefixes = (prefix for stage in stages for prefix in store.objects.folders(stage))
        kept = [prefix for prefix in prefixes if prefix.partition("/")[2].startswith(KEPT)]
        self._on_use(kept)
        return {group.path: group for prefix in kept for group in store.groups(prefix)}

    @cached_property
    def _paths(self) -> dict[bytes, list[str]]:
        paths = defaultdict(list)
        groups = sorted(self._groups.values(), key=lambda group: group.path.rpartition("/")[2])
        for group, keys in read_each(self._store, groups, lambda g: g["key"], self._on_damage):
            for key in set(key_list(keys)):
                paths[key].append(group.path)
        return paths
