"""What dictionary correction mends and harms, on the labelled words of the validation photos.

python benchmarks/correction.py --detector phase --reader bof
"""

import argparse
import os
import string
import time
from pathlib import Path

from shapely import Polygon

from textspot import Spotter
from textspot.datasets import open_dataset
from textspot.recognise.correction import Corrector


def plain(text):
    return text.strip(string.punctuation).lower()


def is_right(word, labels):
    found = Polygon(word.polygon).buffer(0)
    boxes = (Polygon(label.polygon) for label in labels if plain(label.text) == plain(word.text) != "")
    return any((box & found).area > 0.5 * (box | found).area for box in boxes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--detector", "--reader", "--model"):
        parser.add_argument(option)
    data = Path(os.environ["TEXTSPOT_DATA"])
    samples = open_dataset(data / "icdar2013/train", only=data / "held-out/validation.txt").samples
    spotter, corrector = Spotter(**vars(parser.parse_args()), correct=False), Corrector()
    started = time.process_time()
    print(f"{len(corrector.dictionary.alphabet)} letters, loaded in {time.process_time() - started:.2f} s")

    changes, seconds = [], 0.0
    for sample in samples:
        for word in spotter.read(sample.file.read()).words:
            started = time.process_time()
            corrected = corrector.correct(word)
            seconds += time.process_time() - started
            changes.append(
                (is_right(word, sample.labels), sum(is_right(w, sample.labels) for w in corrected))
            )
    print(f"{sum(not label.ignore for sample in samples for label in sample.labels)} labelled words")
    print(f"right before {sum(old for old, _ in changes)}, after {sum(new for _, new in changes)}")
    print(f"harmed {sum(new < old for old, new in changes)}; {1000 * seconds / len(changes):.2f} ms a word")


if __name__ == "__main__":
    main()
