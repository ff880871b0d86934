"""Every kind of image: accuracy, time, what the scores are worth, and what correction does.

    python -m benchmarks.image_kinds SET... [--rapidocr] [--every N] [--effort NAME] [--model DIR] [--crops]
                                     [--detector NAME] [--reader NAME] [--lang CODES]

`--crops` cuts each word out as an upright box and reads it with `cropped=True`.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

import textspot
from benchmarks.peers import AlreadyRead, RapidOcr
from textspot import metrics
from textspot.datasets import open_dataset
from textspot.threads import limit_threads


def crop_errors(spotter, samples):
    pairs = []
    for sample in samples:
        photo = sample.pixels()
        for label in sample.labels:
            (left, top), (right, bottom) = np.array(
                [np.min(label.polygon, 0), np.max(label.polygon, 0)], int
            ).clip(0)
            crop = photo[top : bottom + 1, left : right + 1]
            if label.text and not label.ignore and crop.size:
                pairs.append(([replace(label, polygon=())], spotter.read(crop, cropped=True)))
    return f"{len(pairs)} words, {100 - 100 * metrics.score('word-accuracy', pairs).recall:.1f}% wrong"


def row(spotter, kind, samples):
    protocol, started = "bag-of-words" if kind == "lines" else "read", time.process_time()
    found = [(sample.labels, spotter.read(sample.pixels()).words) for sample in samples]
    milliseconds = 1000 * (time.process_time() - started) / len(samples)
    whole = metrics.score(protocol, found)
    raw = metrics.score(
        protocol, [(labels, [replace(w, text=w.raw) for w in words]) for labels, words in found]
    )
    sure = metrics.score(protocol, [(labels, [w for w in words if w.score > 0.9]) for labels, words in found])
    shares = whole.hmean, raw.hmean, sure.precision, sure.recall / whole.recall
    return " | ".join([str(len(samples)), *(f"{100 * share:.1f}" for share in shares), f"{milliseconds:.0f}"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--rapidocr", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="take every nth image")
    parser.add_argument("--effort", default="normal")
    for name in ("--model", "--detector", "--reader", "--lang"):
        parser.add_argument(name)
    parser.add_argument("--crops", action="store_true")
    options = parser.parse_args()
    limit_threads(1)
    if options.rapidocr:
        spotter = textspot.Spotter(RapidOcr(), AlreadyRead(), correct=False)
    else:
        spotter = textspot.Spotter(
            options.detector, options.reader, options.model, effort=options.effort, lang=options.lang
        )
    if not options.crops:
        print(
            "| set | images | F | F uncorrected | % right over 0.9 | % of the right over 0.9 | ms |\n"
            + "|---" * 7
            + "|"
        )
    for location in options.sets:
        dataset = open_dataset(location)
        samples = dataset.samples[:: options.every]
        figures = crop_errors(spotter, samples) if options.crops else row(spotter, dataset.kind, samples)
        print(f"| {location} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
