"""How many threads this process's numeric libraries may use."""

import os

import cv2
from threadpoolctl import threadpool_limits

# One photo does not keep more busy.
_USEFUL_THREADS = 4
_limit: int | None = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def limit_threads(count: int) -> None:
    """Hold OpenCV and BLAS to `count` threads, and every network that is loaded from now on."""
    global _limit
    _limit = count
    cv2.setNumThreads(count)
    threadpool_limits(count)


def thread_count() -> int:
    return _limit or min(usable_cores(), _USEFUL_THREADS)
