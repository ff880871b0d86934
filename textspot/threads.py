"""Threads: how many this process may use, and mapping work over them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# One photo does not keep more busy.
_USEFUL_THREADS = 4
_limit: int | None = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
