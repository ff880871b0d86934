"""One photo from a new process. The first run has empty caches, as after installing.

python -m benchmarks.cold $TEXTSPOT_DATA
"""

import sys
import tempfile
from pathlib import Path

from benchmarks import processes


def main(data):
    photo, ours = data / "icdar2013/test/img_1.jpg", ("-m", "textspot")
    commands = {
        "`textspot read`": (*ours, "read", photo),
        "with `phase` and `bof`": (*ours, "read", photo, "--detector", "phase", "--reader", "bof"),
        "RapidOCR": ("-m", "benchmarks.rapidocr_alone", photo),
        "`textspot --help`": (*ours, "--help"),
    }
    processes.head("command", "first run, s", "median of 5 more, s", "CPU s", "peak MB")
    with processes.one_core():
        for name, command in commands.items():
            with tempfile.TemporaryDirectory() as empty:
                caches = {"XDG_CACHE_HOME": empty, "NUMBA_CACHE_DIR": empty}
                first, *rest = (processes.python(*command, **caches) for _ in range(6))
            median = sorted(rest, key=lambda cost: cost.seconds)[2]
            times = first.seconds, median.seconds, median.cpu_seconds
            processes.row(name, *(f"{seconds:.2f}" for seconds in times), round(median.megabytes))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
