"""One node of a training plan. The plan is data; the `train` flow runs each step as a task."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from textspot.stages import Arrays


@dataclass(frozen=True, eq=False)
class Step:
    """`function(**arguments)` gives named arrays, stored as one Zarr group under `stage`.

    An argument that is a step arrives as its arrays, and a list of steps as a sequence of them. Each
    array is read from the store when asked for, so a function can stream more than fits in memory.
    Other arguments must be plain data: they are hashed into the key, samples by their files' bytes.

    A `resumable` function also gets `checkpoint`, a `textspot.stages.Checkpoint`.
    """

    stage: str
    function: Callable[..., Arrays]
    arguments: Mapping[str, object]
    dimensions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    version: int | str = 1
    resumable: bool = False
