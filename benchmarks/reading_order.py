"""The share of a rendered page's words that come out right and in order, level or tilted by up to 10°.

    python -m benchmarks.reading_order [KIND...] [--count N] [--seed N] [--fonts DIR] [--keep DIR]

That is the longest common subsequence of the words that were drawn and those that were read.
"""

import argparse
import random
from pathlib import Path

from PIL import Image
from rapidfuzz.distance import LCSseq

import textspot
from benchmarks import page_drawings
from benchmarks.hard_kinds import fonts_for
from textspot.threads import limit_threads


def page(rng, font_path):
    image, placed = page_drawings.page(rng, font_path)
    return image, " ".join(word for word, _ in placed)


KINDS = {"pages": page, "tables": page_drawings.report_table, "receipts": page_drawings.receipt}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--fonts", default="/usr/share/fonts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="save the pictures under 95%% here")
    options = parser.parse_args()
    limit_threads(1)
    spotter, fonts = textspot.Spotter(), fonts_for("text", options.fonts)
    print("| kind | words | % right and in order | worst picture |\n|---|--:|--:|--:|")
    for kind in options.kinds:
        rng, counts = random.Random(options.seed), []
        for number in range(options.count):
            image, text = KINDS[kind](rng, rng.choice(fonts))
            tilt = rng.uniform(-10, 10) * (number % 2)
            image = image.rotate(tilt, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
            scene = spotter.read(image)
            counts.append((LCSseq.similarity(text.split(), scene.text.split()), len(text.split())))
            if options.keep and counts[-1][0] < 0.95 * counts[-1][1]:
                scene.draw(image).save(options.keep / f"{kind}-{number}.png")
        right, words = map(sum, zip(*counts, strict=True))
        print(f"| {kind} | {words} | {100 * right / words:.1f} | {min(100 * a / b for a, b in counts):.1f} |")


if __name__ == "__main__":
    main()
