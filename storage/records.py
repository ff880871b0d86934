"""Groups that hold JSON records for each input: the records end to end, and the offset after each."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from textspot.storage.groups import Group
from textspot.storage.index import KEY_DIMENSIONS, KeyIndex, key_array, key_list, read_prefix
from textspot.storage.store import Store

_DIMENSIONS = {"key": KEY_DIMENSIONS, "records": ("byte",), "ends": ("input",)}


def write_records(
    store: Store,
    prefix: str,
    records: Mapping[bytes, bytes],
    attributes: Mapping[str, Any],
    as_old_as: str | None = None,
) -> Group:
    arrays = {
        "key": key_array(records),
        "records": np.frombuffer(b"".join(records.values()), np.uint8),
        "ends": np.cumsum([len(each) for each in records.values()]),
    }
    return store.write(prefix, arrays, _DIMENSIONS, attributes, as_old_as=as_old_as)


def read_records(group: Group) -> dict[bytes, bytes]:
    """The JSON of each input's records, by its key."""
    content = group["records"].tobytes()
    records = (content[start:end] for start, end in pairwise([0, *group["ends"].tolist()]))
    return dict(zip(key_list(group["key"]), records, strict=True))


class RecordIndex:
    """Which group of a prefix holds each input's records, among those that `counts` lets count."""

    def __init__(
        self, store: Store, prefix: str, counts: Callable[[Group], bool], on_damage: Callable[[str], None]
    ) -> None:
        keys = read_prefix(store, prefix, lambda g: g["key"] if counts(g) else key_array(()), on_damage)
        self._paths = list(keys)
        self._index = KeyIndex(
            [(own, np.full(len(own), number, np.int32)) for number, own in enumerate(keys.values())]
        )

    def find(self, keys: Sequence[bytes]) -> list[str | None]:
        return [None if number is None else self._paths[number] for number in self._index.find(keys)]
