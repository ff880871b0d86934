"""Examples streamed from stored groups through a buffer of fixed size, however many there are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from textspot.stages import Arrays

# Its multiples spread more evenly than random numbers do, so any few slots mix the groups as they should.
_GOLDEN = (math.sqrt(5) - 1) / 2
_FIXED_SLOTS = 21


class Capacity(NamedTuple):
    """A slot holds up to `rows` examples of one group, and is filled anew after `draws` of them."""

    slots: int
    rows: int
    draws: int


class Batch(NamedTuple):
    """`arrays` are in the order of the bucket's names, and `groups` says where each row is from."""

    arrays: list[np.ndarray]
    groups: np.ndarray


class _Slot(NamedTuple):
    group: int
    buckets: list[list[np.ndarray]]


class ShuffleBuffer:
    """What it holds depends only on how many examples were drawn, so a resumed fit sees the same ones.

    Examples of one shape are a bucket. `buckets` names each one's arrays, the smallest first.
    """

    def __init__(
        self,
        groups: Sequence[Arrays],
        weights: Sequence[float] | np.ndarray,
        buckets: Sequence[Sequence[str]],
        capacity: Capacity,
        rank: int = 0,
        team_size: int = 1,
    ) -> None:
        self._groups, self._buckets, self._capacity = groups, buckets, capacity
        self._edges = np.append(0, np.cumsum(weights)) / np.sum(weights)
        self._rank, self._team_size = rank, team_size
        self._first = -1
        self._slots: dict[int, _Slot] = {}
        self._counts = np.zeros((0, len(buckets)), int)

    def seek(self, drawn: int) -> None:
        """`drawn` counts the whole team's examples."""
        first = drawn // (self._capacity.draws * self._team_size)
        if first == self._first:
            return
        self._first, wanted = first, range(first, first + self._capacity.slots)
        self._slots = {number: slot for number, slot in self._slots.items() if number in wanted}
        self._slots = {number: self._filled(number) for number in wanted}
        self._counts = np.array([_sizes(slot) for slot in self._slots.values()])

    def bucket_shares(self) -> np.ndarray:
        return self._shares().mean(0)

    def draw(self, rng: Generator, size: int, bucket: int = 0) -> Batch:
        shares, slots = self._shares()[:, bucket], list(self._slots.values())
        chosen = rng.choice(len(slots), size, p=shares / shares.sum())
        rows = rng.integers(self._counts[chosen, bucket])
        examples = [
            [array[row] for array in slots[slot].buckets[bucket]]
            for slot, row in zip(chosen, rows, strict=True)
        ]
        arrays = [np.stack(column) for column in zip(*examples, strict=True)]
        return Batch(arrays, np.array([slots[slot].group for slot in chosen]))

    def _shares(self) -> np.ndarray:
        return self._counts / self._counts.sum(1, keepdims=True)

    def _filled(self, number: int) -> _Slot:
        if number not in self._slots:
            place = (number * self._team_size + self._rank + 0.5) * _GOLDEN % 1
            group = int(self._edges.searchsorted(place, "right")) - 1
            start, end = self._edges[group : group + 2]
            whole = (
                slot
                for slot in self._slots.values()
                if slot.group == group and sum(_sizes(slot)) < self._capacity.rows
            )
            self._slots[number] = next(whole, None) or self._read(group, (place - start) / (end - start))
        return self._slots[number]

    def _read(self, number: int, offset: float) -> _Slot:
        """A run of the group's examples, in an order that is the same at every visit."""
        group = self._groups[number]
        sizes = [len(group[names[0]]) for names in self._buckets]
        order = np.random.default_rng(number).permutation(sum(sizes))
        kept = np.sort(np.roll(order, -int(offset * len(order)))[: self._capacity.rows])
        buckets = []
        for names, size, end in zip(self._buckets, sizes, np.cumsum(sizes), strict=True):
            rows = kept[(kept >= end - size) & (kept < end)] - (end - size)
            buckets.append([group[name][rows] for name in names] if len(rows) else [])
        return _Slot(number, buckets)


def fixed_sample(
    groups: Sequence[Arrays], buckets: Sequence[Sequence[str]], rows: int
) -> ShuffleBuffer | None:
    """A buffer that is filled once, with `rows` in a slot. None if there are no examples."""
    sizes = sizes_of(groups, buckets)
    if not sizes.sum():
        return None
    buffer = ShuffleBuffer(groups, np.sqrt(sizes), buckets, Capacity(_FIXED_SLOTS, rows, 1))
    buffer.seek(0)
    return buffer


def sizes_of(groups: Sequence[Arrays], buckets: Sequence[Sequence[str]]) -> np.ndarray:
    return np.array([sum(len(group[names[0]]) for names in buckets) for group in groups], int)


def mixed(rendered: np.ndarray, real: np.ndarray, views: int, draws: int, most: float) -> np.ndarray:
    """Each group's weight, from its size. A real example is shown about `views` times in `draws`.

    More would be learnt by heart. The real ones have at `most` that share.
    """
    share = min(real.sum() * views / max(draws, 1), most)
    return np.append((1 - share) * rendered / rendered.sum(), share * real / max(real.sum(), 1))


def balanced(sizes: np.ndarray, sources: Sequence[int]) -> np.ndarray:
    """Sizes of the same sum, by which each data set counts as the cube root of its own.

    Otherwise one large set would crowd out every other kind of image.
    """
    totals = np.bincount(np.array(sources, int), sizes).clip(1)
    weights = sizes * totals[list(sources)] ** (-2 / 3)
    return weights * sizes.sum() / max(weights.sum(), 1e-9)


def _sizes(slot: _Slot) -> list[int]:
    return [len(arrays[0]) if arrays else 0 for arrays in slot.buckets]
