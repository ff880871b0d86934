"""Running one step of a plan on a worker."""

from collections.abc import Callable, Mapping
from typing import Any

from textspot.stages import Arrays
from textspot.storage.checkpoints import StoredCheckpoint
from textspot.storage.store import Store


def run_step(
    store: Store,
    prefix: str,
    function: Callable[..., Arrays],
    arguments: Mapping[str, object],
    dimensions: Mapping[str, tuple[str, ...]],
    attributes: Mapping[str, Any],
    checkpoint_prefix: str | None,
) -> str:
    """Compute and store a step, and give its group's path."""
    store.check_seen()
    if checkpoint_prefix is None:
        return store.write(prefix, function(**arguments), dimensions, attributes).path
    checkpoint = StoredCheckpoint(store, checkpoint_prefix)
    path = store.write(prefix, function(**arguments, checkpoint=checkpoint), dimensions, attributes).path
    checkpoint.clear()
    return path
