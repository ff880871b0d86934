"""Running the `textspot` command or a script, and what that cost."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from typing import NamedTuple


class Cost(NamedTuple):
    """The CPU time is that of all its processes, and the memory the peak of the largest."""

    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.megabytes:.0f} MB"


# On Linux a child's peak memory starts from its parent's, so a small process stands between.
# It adopts a flow's workers (PR_SET_CHILD_SUBREAPER), which count only once they are waited for.
_MEASURE = """
import contextlib, ctypes, os, resource, subprocess, sys, time
ctypes.CDLL(None).prctl(36, 1)
started = time.perf_counter()
code = subprocess.call(sys.argv[2:])
seconds = time.perf_counter() - started
with contextlib.suppress(ChildProcessError):
    while os.wait():
        pass
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
open(sys.argv[1], "w").write(f"{seconds} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}")
sys.exit(code)
"""


def textspot(*arguments, **environment):
    return python("-m", "textspot", *arguments, **environment)


def python(*arguments, **environment):
    return run(sys.executable, *arguments, **environment)


def run(*arguments, **environment):
    with tempfile.NamedTemporaryFile("r") as report:
        command = [sys.executable, "-c", _MEASURE, report.name, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | environment)
        if done.returncode:
            sys.exit(done.stderr)
        return Cost(done.stdout, *map(float, report.read().split()))


@contextmanager
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def head(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")
