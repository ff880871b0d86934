"""Each detector's CPU time on the validation photos at 1024×768, and its score on them in hue alone.

python -m benchmarks.detectors $TEXTSPOT_DATA
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np

from textspot import Spotter, metrics, pixels
from textspot.datasets import open_dataset
from textspot.detect.colour.isoluminant import isoluminant
from textspot.parts import DETECTORS
from textspot.threads import limit_threads


def main(data: Path) -> None:
    limit_threads(1)
    samples = open_dataset(data / "icdar2013/train", only=data / "held-out/validation.txt").samples
    photos = [pixels.load(sample.file.read()) for sample in samples]
    resized = [cv2.resize(photo, (1024, 768), interpolation=cv2.INTER_AREA) for photo in photos]
    for name in (name for name, part in DETECTORS.items() if part.weights):
        spotter, seconds = Spotter(name, "net"), []
        for photo in [resized[0], *resized]:
            started = time.process_time()
            spotter.detector.detect(photo)
            seconds.append(time.process_time() - started)
        rng = np.random.default_rng(0)
        scenes = (spotter.read(isoluminant(rng, photo)) for photo in photos)
        score = metrics.score("deteval", zip((sample.labels for sample in samples), scenes, strict=True))
        times = f"median {1000 * np.median(seconds[1:]):.0f} ms, slowest {1000 * max(seconds[1:]):.0f} ms"
        print(f"{name:12} {times}; DetEval F in hue alone {100 * score.hmean:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
