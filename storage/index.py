"""Finding one input among the groups of a prefix, each of which holds a batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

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
