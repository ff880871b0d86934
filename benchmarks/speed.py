"""Every speed figure, each beside its peer in the same run. Linux, two idle cores.

    pip install -e ".[bench,video]"
    python benchmarks/speed.py $TEXTSPOT_DATA [SECTION...]

With no section it runs them all, which takes about an hour.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import processes

HERE = Path(__file__).parent
PHOTO = "icdar2013/test/img_1.jpg"
SYSTEMS = {"textspot": [], "phase + bof": ["--detector", "phase", "--reader", "bof"]}
SETS = {"icdar2013/test": "end-to-end", "msra-td500/test": "td500"}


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


def photos(data, scratch):
    """`textspot read` on whole test sets, start-up included. The peers' accuracy is in accuracy.py."""
    print(
        "| set | system | wall s | CPU ms a photo | × RapidOCR | peak MB | F |\n|---|---|---|---|---|---|---|"
    )
    for name, protocol in SETS.items():
        paths = sorted(path for path in (data / name).iterdir() if path.suffix.lower() == ".jpg")
        costs, scores = {}, {"RapidOCR": ""}
        with one_core():
            costs["RapidOCR"] = processes.python(HERE / "rapidocr_alone.py", *paths)
            for system, choice in SYSTEMS.items():
                # Lets numba compile, once for each installation.
                processes.textspot("read", paths[0], *choice)
                costs[system] = processes.textspot("read", *paths, "--format", "jsonl", *choice)
                (scratch / "results.jsonl").write_text(costs[system].output, encoding="utf-8")
                scoring = "score", data / name, scratch / "results.jsonl", "--protocol", protocol, "--json"
                scores[system] = f"{100 * json.loads(processes.textspot(*scoring).output)['hmean']:.1f}"
        for system, cost in costs.items():
            pace, ratio = cost.cpu_seconds / len(paths), costs["RapidOCR"].cpu_seconds / cost.cpu_seconds
            row(
                name,
                system,
                f"{cost.seconds:.1f}",
                round(1000 * pace),
                f"{ratio:.1f}",
                round(cost.megabytes),
                scores[system],
            )


def cold(data, scratch):
    """One photo from a new process; the first run has an empty cache folder, as after installing."""
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    commands = {
        "textspot read": ("-m", "textspot", "read", data / PHOTO),
        "RapidOCR": (HERE / "rapidocr_alone.py", data / PHOTO),
        "textspot --help": ("-m", "textspot", "--help"),
    }
    print("| command | first run, s | median of 5 more, s | CPU s | peak MB |\n|---|---|---|---|---|")
    with one_core():
        for name, command in commands.items():
            first, *rest = (processes.python(*command) for _ in range(6))
            median = sorted(rest, key=lambda cost: cost.seconds)[2]
            times = first.seconds, median.seconds, median.cpu_seconds
            row(name, *(f"{seconds:.2f}" for seconds in times), round(median.megabytes))
    del os.environ["XDG_CACHE_HOME"]


def script(*arguments):
    def run(data, scratch):
        filled = [argument.format(data=data, scratch=scratch) for argument in arguments]
        subprocess.run(
            [sys.executable, *filled],
            cwd=HERE.parent,
            check=True,
            env={**os.environ, "TEXTSPOT_DATA": str(data)},
        )

    return run


SECTIONS = {
    "photos": photos,
    "cold": cold,
    "large": script("benchmarks/large_inputs.py", "--many"),
    "congruency": script("benchmarks/congruency.py", "{data}/" + PHOTO),
    "luift": script("benchmarks/luift.py", "{data}"),
    "stroke-width": script("benchmarks/stroke_width.py", "{data}"),
    "detectors": script("benchmarks/detectors.py", "{data}"),
    "plates": script("benchmarks/plates.py", "--test"),
    "video": script("benchmarks/video.py", "{scratch}", "--batch", "--long"),
    "scoring": script("benchmarks/scoring.py"),
    "flows": script("-m", "benchmarks.flow_scaling", "{scratch}"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    options = parser.parse_args()
    for name in options.sections or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            SECTIONS[name](options.data.resolve(), Path(scratch))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
