"""CPU time and peak memory of `--detector phase --reader bof`, decoding included.

python benchmarks/phase_cost.py $TEXTSPOT_DATA/icdar2013/test [--every N]
"""

import argparse
import resource
import time

import cv2
import numpy as np

from textspot import Spotter, pixels
from textspot.datasets import open_dataset
from textspot.threads import limit_threads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument(
        "--every", type=int, default=1, help="time only every Nth photo, and the largest file"
    )
    options = parser.parse_args()
    limit_threads(1)
    spotter, samples = Spotter("phase", "bof"), open_dataset(options.dataset).samples
    largest = max((sample.file.read() for sample in samples), key=len)
    spotter.read(largest)
    seconds = {"as published": [], "at 1024×768": []}
    for sample in samples[:: options.every]:
        published = sample.file.read()
        resized = cv2.resize(pixels.load(published)[..., ::-1], (1024, 768), interpolation=cv2.INTER_AREA)
        for times, content in zip(
            seconds.values(), (published, cv2.imencode(".jpg", resized)[1].tobytes()), strict=True
        ):
            start = time.process_time()
            spotter.read(content)
            times.append(time.process_time() - start)
    for name, times in seconds.items():
        print(f"{name}: {np.mean(times):.3f} s a photo, at most {max(times):.3f} s, over {len(times)} photos")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
