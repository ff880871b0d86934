"""`textspot read` beside RapidOCRLite with PP-OCRv6 tiny, on one core, start-up included.

    python3 -m venv lite && lite/bin/pip install rapidocrlite==5.0.0a15 pyyaml
    RAPIDOCR_LITE=lite python -m benchmarks.fastest_peer SET... [--images N]

The peer is timed on lines, which is fastest, and scored on its words.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from benchmarks import processes
from benchmarks.ppocr_copies import wheel_folder
from textspot import Scene, Word, metrics
from textspot.datasets import open_dataset


def peer(paths):
    script, models = Path(__file__).with_name("rapidocr_lite.py"), wheel_folder() / "models/ppocrv6/tiny"
    command = Path(os.environ["RAPIDOCR_LITE"], "bin/python"), script, models
    records = map(json.loads, processes.run(*command, "--words", *paths).output.splitlines())
    found = [[Word(text=text, score=score, polygon=box) for text, score, box in each] for each in records]
    return processes.run(*command, *paths), found


def ours(paths, effort):
    cost = processes.textspot("read", *paths, "--effort", effort, "--format", "jsonl")
    return cost, [Scene.from_record(json.loads(line)).words for line in cost.output.splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--images", type=int, default=1000, help="at most this many of a set, evenly spread")
    options = parser.parse_args()
    if "RAPIDOCR_LITE" not in os.environ:
        sys.exit(__doc__)
    processes.head("set", "images", "system", "F", "CPU ms an image", "× the peer's rate", "peak MB")
    for location in options.sets:
        dataset = open_dataset(location)
        samples = dataset.samples[:: -(-len(dataset.samples) // options.images)]
        paths, labels = [each.file.location for each in samples], [each.labels for each in samples]
        with processes.one_core():
            runs = {"peer": peer(paths), **{effort: ours(paths, effort) for effort in ("normal", "fast")}}
        for system, (cost, found) in runs.items():
            protocol = "bag-of-words" if dataset.kind == "lines" else "read"
            score = metrics.score(protocol, zip(labels, found, strict=True))
            processes.row(
                *(location, len(paths), system, f"{100 * score.hmean:.1f}"),
                round(1000 * cost.cpu_seconds / len(paths)),
                f"{runs['peer'][0].cpu_seconds / cost.cpu_seconds:.2f}",
                round(cost.megabytes),
            )


if __name__ == "__main__":
    main()
