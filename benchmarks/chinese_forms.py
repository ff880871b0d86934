"""The F of each page's bag of characters on XFUND's Chinese forms, clean and under hard shadows.

    python -m benchmarks.chinese_forms $M/xfund-zh/test [--rapidocr] [--every N] [--model DIR]

Spaces are dropped, as in the labels, and full-width forms count as the plain ones.
"""

import argparse
import json
import time
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

import textspot
from benchmarks.peers import AlreadyRead, RapidOcr
from textspot import pixels
from textspot.datasets import degrade
from textspot.threads import limit_threads

# What is left of the light in the shadows.
LIGHT = {"clean": 1.0, "shadows": 0.1}


def pages(folder):
    (listing,) = folder.glob("*.json")
    for row in listing.read_text(encoding="utf-8").splitlines():
        name, labels = row.split("\t", 1)
        yield folder / name, "".join(label["transcription"] for label in json.loads(labels))


def bag(text):
    return Counter("".join(unicodedata.normalize("NFKC", text).split()))


def measure(spotter, samples, light):
    scores, seconds = [], 0.0
    for seed, (path, text) in enumerate(samples):
        image = degrade.shadows(pixels.load(path), (), light, seed)[0]
        started = time.process_time()
        found, wanted = bag(spotter.read(image).text), bag(text)
        seconds += time.process_time() - started
        scores.append(2 * (found & wanted).total() / (found.total() + wanted.total()))
    return 100 * np.mean(scores), 1000 * seconds / len(samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rapidocr", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="take every nth page")
    parser.add_argument("--model")
    options = parser.parse_args()
    limit_threads(1)
    if options.rapidocr:
        spotter = textspot.Spotter(RapidOcr(by_line=True), AlreadyRead(), correct=False)
    else:
        spotter = textspot.Spotter(model=options.model, lang="zh")
    samples = list(pages(options.folder))[:: options.every]
    print("| light | pages | F | ms a page |\n|---|--:|--:|--:|")
    for name, light in LIGHT.items():
        score, milliseconds = measure(spotter, samples, light)
        print(f"| {name} | {len(samples)} | {score:.1f} | {milliseconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
