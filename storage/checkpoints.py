"""The state of a long fit, kept in the store."""

from collections.abc import Mapping

import numpy as np

from textspot.storage.groups import DamagedGroup
from textspot.storage.store import Store


class StoredCheckpoint:
    """The newest whole group of a prefix. The one before it goes only when the new one is there."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._store = store
        self._prefix = prefix

    def load(self) -> dict[str, np.ndarray] | None:
        for group in reversed(self._store.groups(self._prefix)):
            try:
                return dict(group)
            except DamagedGroup:
                self._store.drop(group.path)
        return None

    def save(self, state: Mapping[str, np.ndarray]) -> None:
        older = self._store.groups(self._prefix)
        self._store.write(self._prefix, state)
        for group in older:
            self._store.drop(group.path)

    def clear(self) -> None:
        # Group by group: another run may be writing its own into this prefix.
        for group in self._store.groups(self._prefix):
            self._store.drop(group.path)
