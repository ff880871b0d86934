"""Running the `textspot` command or a script, and what that cost."""

import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.megabytes:.0f} MB"


# On Linux a child's peak memory starts from its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys
code = subprocess.call([sys.executable, *sys.argv[2:]])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
open(sys.argv[1], "w").write(f"{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}")
sys.exit(code)
"""


def textspot(*arguments):
    return python("-m", "textspot", *arguments)


def python(*arguments):
    with tempfile.NamedTemporaryFile("r") as report:
        started = time.perf_counter()
        command = [sys.executable, "-c", _MEASURE, report.name, *map(str, arguments)]
        output = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
        return Cost(output, time.perf_counter() - started, *map(float, report.read().split()))
