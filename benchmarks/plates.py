"""Both plate locators, and the three clusterings, judged by their first answer.

python -m benchmarks.plates          # the plates that may be tuned on
python -m benchmarks.plates --test   # those of held-out/test.txt
"""

import argparse
import os
import time
from pathlib import Path

from shapely import Polygon

from textspot import pixels
from textspot.datasets import open_dataset
from textspot.plates import PlateSpotter
from textspot.plates.clustering import CLUSTERINGS
from textspot.threads import limit_threads


def judge(spotter, sample):
    (label,), lines = sample.labels, spotter.read(pixels.load(sample.file.read())).lines
    if not lines:
        return False, False, False
    truth, found = Polygon(label.polygon), Polygon(lines[0].polygon)
    is_read = lines[0].text.replace("O", "0") == label.text.replace("O", "0")
    return truth.contains(found.centroid), (truth & found).area > 0.5 * (truth | found).area, is_read


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test", action="store_true")
    parser.add_argument("--model")
    arguments, data = parser.parse_args(), Path(os.environ["TEXTSPOT_DATA"])
    chosen = {"only" if arguments.test else "exclude": data / "held-out/test.txt"}
    samples = open_dataset(data / "plates", **chosen).samples
    limit_threads(1)
    print(f"{len(samples)} plates: centre on the plate, IoU > 0.5, read exactly (%); seconds a photo")
    for options in [{"locator": "text"}, *({"locator": "sift", "clustering": name} for name in CLUSTERINGS)]:
        spotter, started = PlateSpotter(model=arguments.model, **options), time.process_time()
        outcomes = [judge(spotter, sample) for sample in samples]
        shares = [f"{100 * sum(column) / len(samples):.1f}" for column in zip(*outcomes, strict=True)]
        print(*options.values(), *shares, f"{(time.process_time() - started) / len(samples):.2f}")


if __name__ == "__main__":
    main()
