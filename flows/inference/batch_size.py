"""How many inputs go into a task."""

import math
import sys

# A task costs about a twentieth of a second, and a kill loses the tasks that were running.
_SECONDS = 8.0
# Past this many workers batches grow, as the root of their number: one driver and one server see every task.
_FEW_SLOTS = 4
# The last batches take this share of a full one's time.
_SHORTEST = 0.1
_LARGEST_SIZE = 4096


class AdaptiveBatchSize:
    """Sizes batches by how long the inputs have taken so far. Until it knows, they hold `first_size`."""

    def __init__(self, first_size: int = 8) -> None:
        self._first_size = first_size
        self._items = 0.0
        self._seconds = 0.0

    def note(self, items: int, seconds: float) -> None:
        self._items = self._items / 2 + items
        self._seconds = self._seconds / 2 + seconds

    def size(self, left: int, slots: int) -> int:
        """The last batches shrink, so that the workers finish together."""
        if not self._seconds:
            return min(self._first_size, math.ceil(left / slots))
        per_second = self._items / self._seconds
        share = max(left / (3 * slots), _SHORTEST * _aim(slots) * per_second)
        # A few quick inputs say little about the next thousand.
        return math.ceil(min(_aim(slots) * per_second, share, 16 * self._items, _LARGEST_SIZE))

    def full_size(self, slots: int) -> int:
        """The size while the end is far."""
        return self.size(sys.maxsize, slots)

    def longest(self, slots: int) -> float:
        """After this many seconds a worker stores what it has, and hands the rest back."""
        return 2 * _aim(slots)


def _aim(slots: int) -> float:
    return _SECONDS * max(math.sqrt(slots / _FEW_SLOTS), 1)
