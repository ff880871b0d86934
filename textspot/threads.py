"""Threads: how many this process may use, and mapping work over them."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# One photo does not keep more busy.
_USEFUL_THREADS = 4
_MEMBERSHIPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_limit: int | None = None


def usable_cores() -> int:
    """Those that the process may run on, or fewer if its container has a smaller CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *map(math.ceil, _cpu_quotas())])


def _cpu_quotas() -> Iterator[float]:
    """In cores, for each of the process's control groups and those above them. Only Linux has any."""
    try:
        memberships = [line.split(":", 2) for line in _MEMBERSHIPS.read_text().splitlines()]
    except OSError:
        return
    for _, controllers, group in memberships:
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 1 names the controllers, and has a file for the quota and one for its period.
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        path = Path(group.lstrip("/"))
        for folder in (_CGROUPS / controllers / each for each in (path, *path.parents)):
            with suppress(OSError, ValueError):  # no such group here, or the quota is "max"
                quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                if quota > 0:
                    yield quota / period


def limit_threads(count: int) -> None:
    """Hold OpenCV and BLAS to `count` threads, and every network that is loaded from now on."""
    # Imported here, so that a command can count the cores before it loads anything heavy.
    import cv2
    from threadpoolctl import threadpool_limits

    global _limit
    _limit = count
    cv2.setNumThreads(count)
    threadpool_limits(count)


def thread_count() -> int:
    return _limit or min(usable_cores(), _USEFUL_THREADS)


def map_in_order(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """A thread pool's `map`, with a bounded number of items in hand."""
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 3 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
