"""The environment of the processes that do the work."""

import os
import sys
from pathlib import Path

# Each library would start a thread for every core, in every worker.
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def child_environment() -> dict[str, str]:
    """A child has one thread, and can import whatever this process can."""
    path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
    return {**os.environ, **dict.fromkeys(_THREADS, "1"), "PYTHONPATH": path}
