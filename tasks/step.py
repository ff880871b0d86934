"""One node of a training plan. The plan is data; the `train` flow runs each step as a task."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, is_dataclass
from typing import Any

from textspot.datasets.labels import Sample
from textspot.datasets.synthetic.fonts import Font
from textspot.stages import Arrays


@dataclass(frozen=True, eq=False)
class Step:
    """`function(**arguments)` gives named arrays, stored as one Zarr group under `stage`.

    An argument that is a step arrives as its arrays, and a list of steps as a sequence of them. Each
    array is read from the store when asked for, so a function can stream more than fits in memory.
    Other arguments must be plain data: they are hashed into the key, samples by their files' bytes.

    A `resumable` function also gets `checkpoint`, a `textspot.stages.Checkpoint`.

    With a `team_size` over 1, it may run on up to that many workers at once. Each call then gets `team`, a
    `torch.distributed.ProcessGroup`, and the arrays of the first member are kept.
    """

    stage: str
    function: Callable[..., Arrays]
    arguments: Mapping[str, object]
    dimensions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    version: int | str = 1
    resumable: bool = False
    team_size: int = 1


def find(value: object, kind: type) -> Iterator[Any]:
    """Every `kind` in nested arguments, without looking inside steps."""
    if isinstance(value, kind):
        yield value
    elif isinstance(value, Mapping):
        yield from find(list(value.values()), kind)
    elif isinstance(value, list | tuple):
        for item in value:
            # There may be thousands of these in every step.
            if not isinstance(item, Font | str):
                yield from find(item, kind)
    elif kind is Sample and is_dataclass(value) and not isinstance(value, Step):
        yield from find(vars(value), kind)


def substitute(value: Any, kind: type, replacement: Callable[[Any], object]) -> Any:
    """Nested arguments with each `kind` replaced."""
    if isinstance(value, kind):
        return replacement(value)
    if type(value) is dict:
        return {name: substitute(item, kind, replacement) for name, item in value.items()}
    if type(value) in (list, tuple) and any(find(value, kind)):
        return type(value)(substitute(item, kind, replacement) for item in value)
    return value
