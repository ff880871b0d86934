"""xarray Datasets in the store, each under the hash of its own values."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from textspot.storage.groups import DamagedGroup
from textspot.storage.keys import key_of
from textspot.storage.store import Store

if TYPE_CHECKING:
    import xarray


def table_prefix(stage: str, table: "xarray.Dataset") -> str:
    return f"{stage}/{key_of(_arrays(table))}"


def store_table(store: Store, prefix: str, table: "xarray.Dataset", on_damage: Callable[[str], None]) -> str:
    """The path of a group that holds `table`, which an earlier run may have written."""
    for group in store.groups(prefix):
        try:
            dict(group)
        except DamagedGroup as damage:
            on_damage(damage.path)
        else:
            return group.path
    dimensions = {str(name): tuple(map(str, variable.dims)) for name, variable in table.variables.items()}
    return store.write(prefix, _arrays(table), dimensions, table.attrs).path


def _arrays(table: "xarray.Dataset") -> dict[str, np.ndarray]:
    return {str(name): variable.values for name, variable in table.variables.items()}
