"""Finding one input among the groups of a prefix, each of which holds a batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from textspot.storage.groups import DamagedGroup, Group
from textspot.storage.keys import KEY_BYTES
from textspot.storage.store import Store
from textspot.threads import map_in_order

T = TypeVar("T")

KEY_DIMENSIONS = ("input", "key_byte")
_REQUESTS_AT_ONCE = 16


def key_array(keys: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(keys), np.uint8).reshape(-1, KEY_BYTES)


def key_list(array: np.ndarray) -> list[bytes]:
    content = array.tobytes()
    return [content[start : start + KEY_BYTES] for start in range(0, len(content), KEY_BYTES)]


class KeyIndex:
    """Values by key, in two sorted arrays, so that a million load in a second and travel in one piece.

    `parts` are pairs of keys and their values. Of equal keys the last counts.
    """

    def __init__(self, parts: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
        keys = _sortable(np.concatenate([key_array(()), *(keys for keys, _ in parts)]))
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order]
        self._values = np.concatenate([values for _, values in parts])[order] if parts else np.empty(0)

    def find(self, keys: Sequence[bytes]) -> list[Any]:
        """Each key's value, or None."""
        if not len(self._keys):
            return [None] * len(keys)
        wanted = _sortable(key_array(keys))
        rows = np.searchsorted(self._keys, wanted, side="right") - 1
        hits = (self._keys[rows] == wanted).tolist()
        return [value if hit else None for value, hit in zip(self._values[rows].tolist(), hits, strict=True)]


def _sortable(keys: np.ndarray) -> np.ndarray:
    return keys.view(f"S{KEY_BYTES}").ravel()


def read_prefix(
    store: Store, prefix: str, read: Callable[[Group], T], on_damage: Callable[[str], None]
) -> dict[str, T]:
    """`read` of each group by its path, oldest first. One that is merged away meanwhile is followed."""
    found: dict[str, T] = {}
    tried: set[str] = set()
    while groups := [group for group in store.groups(prefix) if group.path not in tried]:
        tried.update(group.path for group in groups)
        lost: list[str] = []
        found |= {group.path: value for group, value in read_each(store, groups, read, lost.append)}
        damaged = list(filter(store.has, lost))
        for path in damaged:
            on_damage(path)
        if damaged == lost:
            break
    return dict(sorted(found.items()))


def read_each(
    store: Store, groups: Sequence[Group], read: Callable[[Group], T], on_damage: Callable[[str], None]
) -> Iterator[tuple[Group, T]]:
    """`read` of each group, in order, leaving out the damaged. A bucket is asked for several at once."""

    def attempt(group: Group) -> T | DamagedGroup:
        try:
            # A group of its own, so that the list does not gather every group's attributes.
            return read(store.group(group.path))
        except DamagedGroup as damage:
            return damage

    threads = 1 if store.objects.is_local else _REQUESTS_AT_ONCE
    for group, found in zip(groups, map_in_order(attempt, groups, threads), strict=True):
        if isinstance(found, DamagedGroup):
            on_damage(found.path)
        else:
            yield group, found
