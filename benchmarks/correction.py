"""What dictionary correction mends and harms, on the labelled words of the validation photos.

python -m benchmarks.correction
"""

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
    data, corrector = Path(os.environ["TEXTSPOT_DATA"]), Corrector()
    samples = open_dataset(data / "icdar2013/train", only=data / "held-out/validation.txt").samples
    started = time.process_time()
    print(f"{len(corrector.dictionary.alphabet)} letters, loaded in {time.process_time() - started:.2f} s")
    print(f"{sum(not label.ignore for sample in samples for label in sample.labels)} labelled words")
    for parts in (("net", "net"), ("phase", "bof")):
        print(*parts, end=": ")
        judge(Spotter(*parts, correct=False), corrector, samples)


def judge(spotter, corrector, samples):
    changes, seconds = [], 0.0
    for sample in samples:
        for word in spotter.read(sample.file.read()).words:
            started = time.process_time()
            corrected = corrector.correct(word)
            seconds += time.process_time() - started
            changes.append(
                (is_right(word, sample.labels), sum(is_right(w, sample.labels) for w in corrected))
            )
    print(f"right before {sum(old for old, _ in changes)}, after {sum(new for _, new in changes)}")
    print(f"harmed {sum(new < old for old, new in changes)}; {1000 * seconds / len(changes):.2f} ms a word")


if __name__ == "__main__":
    main()
