"""Named intermediates of reading one image, which a flow can store or picture without the science knowing."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

import numpy as np

Arrays = Mapping[str, np.ndarray]
# The one array of a fit that is no weight: rows of a step, its training loss and its held-out loss.
CURVE = "curve"


class Checkpoint(Protocol):
    """Where a long fit leaves its state, to go on from there after a crash."""

    def load(self) -> Arrays | None: ...

    def save(self, state: Arrays) -> None: ...


class Observer:
    """Sees the stages of one image. This base keeps nothing."""

    def stage(self, name: str, depends_on: object, compute: Callable[[], Arrays]) -> Arrays:
        return compute()

    def picture(self, name: str, draw: Callable[[], np.ndarray]) -> None:
        pass


_NOBODY = Observer()
_observer: ContextVar[Observer] = ContextVar("observer", default=_NOBODY)


@contextmanager
def observed_by(observer: Observer) -> Iterator[None]:
    token = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(token)


def stage(name: str, depends_on: object, compute: Callable[[], Arrays]) -> Arrays:
    """Compute an intermediate of one image, or take it from the store if `batch --keep` cached it.

    Parameters
    ----------
    name : str
        What `--keep` calls it.
    depends_on : object
        All that decides the result apart from the image: the stage's version, its parameters, the weights
        it uses, and the same for the stages before it.
    compute : callable
        Gives the named arrays.

    Returns
    -------
    mapping of str to ndarray

    Examples
    --------
    >>> stage("ramp", (1, 3), lambda: {"values": np.arange(3)})
    {'values': array([0, 1, 2])}
    """
    return _observer.get().stage(name, depends_on, compute)


def picture(name: str, draw: Callable[[], np.ndarray]) -> None:
    """Offer a grey or RGB uint8 picture of a stage. It is drawn only if a report asks."""
    _observer.get().picture(name, draw)
