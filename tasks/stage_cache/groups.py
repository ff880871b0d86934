"""How a batch of kept stages lies in a group: flat arrays, with each input's shapes to cut them by."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from textspot.datasets.examples import pack, unpack
from textspot.stages import Arrays
from textspot.storage.groups import Group
from textspot.storage.index import KEY_DIMENSIONS, key_array, key_list
from textspot.storage.store import KEPT, Store

_GROUP_BYTES = 48 * 2**20


def kept_prefix(stage: str, results_prefix: str) -> str:
    return f"{stage}/{KEPT}{results_prefix.partition('/')[2]}"


class StageWriter:
    """Gathers one stage's rows, and writes a group whenever it has enough."""

    def __init__(self, store: Store, prefix: str, attributes: Mapping[str, Any]) -> None:
        self.paths: list[str] = []
        self._store, self._prefix, self._attributes = store, prefix, attributes
        self._rows: list[tuple[bytes, bytes, Arrays]] = []
        self._types: dict[str, tuple[np.dtype, int]] = {}
        self._bytes = 0

    def add(self, input_key: bytes, stage_key: bytes, arrays: Arrays) -> None:
        types = {name: (array.dtype, array.ndim) for name, array in arrays.items()}
        if self._bytes > _GROUP_BYTES or any(
            self._types.get(name, kind) != kind for name, kind in types.items()
        ):
            self.flush()
        self._rows.append((input_key, stage_key, arrays))
        self._types |= types
        self._bytes += sum(array.nbytes for array in arrays.values())

    def flush(self) -> None:
        if not self._rows:
            return
        input_keys, stage_keys, rows = zip(*self._rows, strict=True)
        keys = {"key": key_array(input_keys), "stage_key": key_array(stage_keys)}
        dimensions: dict[str, tuple[str, ...]] = dict.fromkeys(keys, KEY_DIMENSIONS)
        for name in self._types:
            dimensions |= {name: (f"{name}_value",), f"{name}_shape": ("input", f"{name}_axis")}
        group = self._store.write(self._prefix, {**pack(rows), **keys}, dimensions, self._attributes)
        self.paths.append(group.path)
        self._rows, self._types, self._bytes = [], {}, 0


def read_rows(group: Group) -> dict[bytes, Arrays]:
    keys = key_list(group["stage_key"])
    return dict(zip(keys, unpack(group) or [{}] * len(keys), strict=True))
