"""Reading photos and plates from Python, the command and the flow, on one core, start-up included.

python -m benchmarks.interfaces $TEXTSPOT_DATA

Each runs on one photo and on a whole test set. RapidOCR's accuracy is in the section `accuracy`.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import processes
from textspot import Scene, metrics
from textspot.datasets import open_dataset


class Feature(NamedTuple):
    """How each interface asks for it."""

    expression: str
    command: str
    flow_options: str


_THESIS = "--detector phase --reader bof"
TEXT = {
    "default": Feature("textspot.Spotter()", "read", ""),
    "`phase`, `bof`": Feature("textspot.Spotter('phase', 'bof')", f"read {_THESIS}", _THESIS),
}
PLATES = {"plates": Feature("textspot.plates.PlateSpotter()", "plates", "--plates")}
SETS = {
    "icdar2013/test": (TEXT, "end-to-end"),
    "msra-td500/test": (TEXT, "td500"),
    "plates": (PLATES, "plate-accuracy"),
}
_PROGRAM = """
import json, sys, textspot, textspot.plates
spotter = {}
for path in sys.argv[1:]:
    print(json.dumps(spotter.read(path).to_record()))
"""


def from_python(feature, paths):
    return processes.python("-c", _PROGRAM.format(feature.expression), *paths)


def from_command(feature, paths):
    return processes.textspot(*feature.command.split(), *paths, "--format", "jsonl")


def from_flow(feature, paths):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "results.jsonl")
        places = "--out", out, "--store", Path(scratch, "store")
        cost = processes.textspot("batch", *paths, *feature.flow_options.split(), *places)
        return cost._replace(output=out.read_text(encoding="utf-8"))


INTERFACES = {"Python": from_python, "command": from_command, "`batch`": from_flow}


def measure(name, samples, features, protocol):
    paths = [sample.file.location for sample in samples]

    def report(system, interface, run, peer=None):
        # The first run lets numba compile and Prefect make its database, once for each installation.
        _, one, whole = run(paths[:1]), run(paths[:1]), run(paths)
        accuracy = ""
        if interface:
            scenes = (Scene.from_record(json.loads(line)) for line in whole.output.splitlines())
            score = metrics.score(protocol, zip((sample.labels for sample in samples), scenes, strict=True))
            accuracy = f"{100 * score.hmean:.1f}"
        processes.row(
            *(name, system, interface, f"{one.seconds:.1f}", f"{whole.seconds:.1f}"),
            round(1000 * whole.cpu_seconds / len(paths)),
            f"{peer.cpu_seconds / whole.cpu_seconds:.1f}" if peer else "",
            *(round(whole.megabytes), accuracy),
        )
        return whole

    peer = None
    if features is TEXT:
        peer = report("RapidOCR", "", lambda some: processes.python("-m", "benchmarks.rapidocr_alone", *some))
    for system, feature in features.items():
        for interface, run in INTERFACES.items():
            report(system, interface, partial(run, feature), peer)


def main(data):
    processes.head(
        *("set", "system", "through", "one photo, s", "the set, s"),
        *("CPU ms a photo", "× RapidOCR", "peak MB", "score"),
    )
    with processes.one_core():
        for name, (features, protocol) in SETS.items():
            held_out = [data / "held-out/test.txt"] if features is PLATES else []
            measure(name, open_dataset(data / name, only=held_out).samples, features, protocol)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
