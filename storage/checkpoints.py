"""The state of a long fit, kept in the store."""

from collections.abc import Mapping

import numpy as np

from textspot.storage.groups import DamagedGroup
from textspot.storage.store import Store


class StoredCheckpoint:
    """The newest whole group of a series. The one before it goes only when the new one is there."""

    def __init__(self, store: Store, series: str) -> None:
        self._store = store
        self._series = series

    def load(self) -> dict[str, np.ndarray] | None:
        for group in reversed(self._store.groups(self._series)):
            try:
                return dict(group)
            except DamagedGroup:
                self._store.drop(group.path)
        return None

    def save(self, state: Mapping[str, np.ndarray]) -> None:
        older = self._store.groups(self._series)
        self._store.write(self._series, state)
        for group in older:
            self._store.drop(group.path)

    def clear(self) -> None:
        # Group by group: another run may be writing its own into this series.
        for group in self._store.groups(self._series):
            self._store.drop(group.path)
